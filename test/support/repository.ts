import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that is removed when the running test ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "reticle-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Built from nothing, so that no key, proxy or git setting of the machine reaches a test. */
export function cleanEnvironment(extra = {}, home = scratchFolder()) {
  return {
    PATH: process.env.PATH,
    HOME: home,
    XDG_CACHE_HOME: join(home, "cache"),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "Test",
    GIT_AUTHOR_EMAIL: "test@example.com",
    GIT_COMMITTER_NAME: "Test",
    GIT_COMMITTER_EMAIL: "test@example.com",
    ...extra,
  };
}

/** A real git repository on `main`, with `files` as its first commit if given. */
export function createRepository(files?, root = scratchFolder(), env = cleanEnvironment()) {
  const git = (...args) =>
    execFileSync("git", args, { cwd: root, env, encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" }).trimEnd();

  /** A null content deletes the file, and `{ linkTo }` makes a symlink. */
  const write = (contents) => {
    for (const [path, content] of Object.entries<any>(contents)) {
      const file = join(root, path);
      if (content === null) {
        rmSync(file);
      } else {
        mkdirSync(dirname(file), { recursive: true });
        if (content.linkTo) symlinkSync(content.linkTo, file);
        else writeFileSync(file, content);
      }
    }
  };

  const commit = (contents = {}, message = "Change") => {
    write(contents);
    git("add", "--all");
    git("commit", "--quiet", "--allow-empty", "--message", message);
    return git("rev-parse", "HEAD");
  };

  git("init", "--quiet", "--initial-branch=main");
  if (files) commit(files, "Start");
  return { root, env, git, write, commit };
}
