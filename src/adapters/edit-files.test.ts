import { chmodSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRepository, scratchFolder } from "../../test/support/repository.ts";
import { patchOf, placeEdits } from "../code/edits.ts";
import { readForEditing, writeEdits } from "./edit-files.ts";

const ODD = "é [x].txt";

async function prepare() {
  const repository = createRepository({
    "run.sh": "a\r\nb",
    [ODD]: Buffer.from("é\nc\n", "latin1"),
    ".gitignore": ".env",
  });
  const { root, env } = repository;
  chmodSync(join(root, "run.sh"), 0o755);
  repository.commit();
  const read = (path) => readForEditing({ cwd: root, env }, path);
  const edits = [
    { path: "new/deep/file", quote: "", replacement: "new\n" },
    { path: "./run.sh", quote: "b", replacement: "B" },
    { path: ODD, quote: "c", replacement: "C" },
  ];
  return { ...repository, read, files: (await placeEdits(edits, read)).files };
}

test("writes what its patch says, and keeps the mode", async () => {
  const { root, git, files } = await prepare();
  const patch = join(scratchFolder(), "patch");
  writeFileSync(patch, patchOf(files));
  writeEdits(root, files);
  expect(readFileSync(join(root, "run.sh"), "utf8")).toBe("a\r\nB");
  expect(statSync(join(root, "run.sh")).mode & 0o777).toBe(0o755);
  git("apply", "--reverse", patch);
  expect(git("status", "--porcelain")).toBe("");
});

test("writes nothing if the last file was changed meanwhile", async () => {
  const { root, git, commit, files } = await prepare();
  commit({ [ODD]: "mine\n" });
  expect(() => writeEdits(root, files)).toThrow("changed meanwhile");
  expect(git("status", "--porcelain") + git("clean", "-nd")).toBe("");
});

test("undoes the files already written if a later one fails", async () => {
  const { root, git, files } = await prepare();
  const clash = ["x", "x/y"].map((path) => ({ path, before: undefined, after: Buffer.from("") }));
  expect(() => writeEdits(root, [...files, ...clash])).toThrow("No file was changed");
  expect(git("status", "--porcelain") + git("clean", "-nd")).toBe("");
});

test("touches only the repository's own files", async () => {
  const { root, read } = await prepare();
  const outside = scratchFolder();
  symlinkSync(outside, join(root, "out"));
  symlinkSync(join(outside, "file"), join(root, "link"));
  for (const path of ["../file", join(outside, "file"), "out/file", "link", ".git/hooks/pre-commit", "a/.GIT/x"]) {
    await expect(read(path)).rejects.toMatchObject({ code: "usage" });
    expect(() => writeEdits(root, [{ path, before: undefined, after: Buffer.from("") }])).toThrow("Cannot write");
  }
  await expect(read(".env")).rejects.toThrow("git ignores it");
});
