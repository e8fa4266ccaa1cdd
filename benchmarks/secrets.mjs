// Masks real history and prints every changed line that gets a mask, to be judged by reading it. Without repositories, it
// measures how the cost grows with the number of secrets and of suggestions.
//   node benchmarks/secrets.mjs [--commits 100] [--skip 0] REPOSITORY…
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { bundle } from "../scripts/bundle.mjs";

const { values, positionals } = parseArgs({
  options: { commits: { type: "string", default: "100" }, skip: { type: "string", default: "0" } },
  allowPositionals: true,
});

const outdir = mkdtempSync(join(tmpdir(), "reticle-secrets-"));
process.on("exit", () => rmSync(outdir, { recursive: true, force: true }));
const entryPoints = {
  redact: "src/code/secrets/redact.ts",
  parse: "src/code/diff/parse.ts",
  checks: "src/review/checks/run.ts",
  codebase: "src/code/context/codebase.ts",
  suggestion: "src/code/context/suggestion.ts",
};
await bundle({ entryPoints, outdir });
const modules = Object.keys(entryPoints).map((name) => import(pathToFileURL(join(outdir, `${name}.js`)).href));
const { redactDiffs, parseDiff, runChecks, createCodebase, trySuggestion } = Object.assign(
  {},
  ...(await Promise.all(modules)),
);

const NO_FILES = { read: async () => undefined };

if (positionals.length > 0) {
  const total = { commits: 0, changedLines: 0, maskedLines: 0, findings: 0, maskingCpuMs: 0 };
  for (const folder of positionals) await maskHistory(folder, total);
  console.table([total]);
} else {
  console.table({ secrets: await growth(reviewSecrets, 1000), suggestions: await growth(trySuggestions, 100) });
}

async function maskHistory(cwd, total) {
  const args = [
    "log",
    "-p",
    "--no-merges",
    "--format=%x00%H",
    `--max-count=${values.commits}`,
    `--skip=${values.skip}`,
  ];
  const log = execFileSync("git", args, { cwd, encoding: "utf8", maxBuffer: 2 ** 29 });
  for (const entry of log.split(/^\0/m).slice(1)) {
    const [commit, patch] = [entry.slice(0, entry.indexOf("\n")), entry.slice(entry.indexOf("\n"))];
    const read = async (path, revision) => {
      const name = `${commit}${revision === "base" ? "^" : ""}:${path}`;
      return spawnSync("git", ["show", name], { cwd, encoding: "utf8", maxBuffer: 2 ** 29 }).stdout;
    };
    total.commits++;
    const files = patch.trim() ? parseDiff(patch.trimStart()) : [];
    let masked;
    total.maskingCpuMs += await cpuMs(async () => (masked = await redactDiffs(files, { read })));
    for (const { path, title } of await runChecks({ files: [], secretsOnly: files, wholeDiff: files })) {
      total.findings++;
      console.log(`${path}\tFINDING ${title}`);
    }
    for (const [index, file] of files.entries()) {
      const [before, after] = [file, masked[index]].map(({ hunks }) => hunks.flatMap(({ body }) => body.split("\n")));
      total.changedLines += file.additions + file.deletions;
      for (const [row, line] of before.entries()) {
        if (line === after[row] || line[0] === " ") continue;
        total.maskedLines++;
        const from = Math.max(1, after[row].indexOf("[REDACTED") - 60);
        console.log(`${file.path}\t${line.slice(from, from + 130).trim()}`);
      }
    }
  }
}

async function reviewSecrets(count) {
  const random = (index) => createHash("sha256").update(String(index)).digest("hex").slice(0, 36);
  const lines = Array.from({ length: count }, (_, index) => `+token = "ghp_${random(index)}"\n`);
  const files = parseDiff(`--- /dev/null\n+++ b/dump.py\n@@ -0,0 +1,${count} @@\n${lines.join("")}`);
  await redactDiffs(files, NO_FILES);
  await runChecks({ files, wholeDiff: files, source: NO_FILES });
}

/** The file grows with the suggestions: one class, with a method for each. */
async function trySuggestions(count) {
  const method = (index) => `  m${index}(a) {\n${"    use(a);\n".repeat(7)}  }\n\n`;
  const text = `class A {\n${Array.from({ length: count }, (_, index) => method(index)).join("")}}\n`;
  const codebase = createCodebase({ read: async () => text }, []);
  for (let line = 3; line < count * 10; line += 10) {
    const place = { path: "a.js", side: "RIGHT", startLine: line, endLine: line, snippet: "    use(a);" };
    if ((await trySuggestion(codebase, place, "    use(b);")) === null) throw new Error("A good fix was withheld.");
  }
}

async function growth(work, count) {
  await work(count);
  const [smallMs, largeMs] = [await cpuMs(() => work(count)), await cpuMs(() => work(10 * count))];
  return { count, smallMs, tenTimesMs: largeMs, ratio: Number((largeMs / smallMs).toFixed(1)) };
}

async function cpuMs(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}
