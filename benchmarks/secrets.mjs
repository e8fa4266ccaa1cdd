// Masks real history and prints every changed line that gets a mask, to be judged by reading it.
//   node benchmarks/secrets.mjs [--commits 100] [--skip 0] REPOSITORY…
import { execFileSync, spawnSync } from "node:child_process";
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

if (positionals.length === 0) throw new Error("Name a git repository: node benchmarks/secrets.mjs REPOSITORY…");

const outdir = mkdtempSync(join(tmpdir(), "reticle-secrets-"));
process.on("exit", () => rmSync(outdir, { recursive: true, force: true }));
const entryPoints = {
  redact: "src/code/secrets/redact.ts",
  parse: "src/code/diff/parse.ts",
  checks: "src/review/checks/run.ts",
};
await bundle({ entryPoints, outdir });
const modules = Object.keys(entryPoints).map((name) => import(pathToFileURL(join(outdir, `${name}.js`)).href));
const { redactDiffs, parseDiff, runChecks } = Object.assign({}, ...(await Promise.all(modules)));

const total = { commits: 0, changedLines: 0, maskedLines: 0, findings: 0, maskingCpuMs: 0 };
for (const folder of positionals) await maskHistory(folder);
console.table([total]);

async function maskHistory(cwd) {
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

async function cpuMs(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}
