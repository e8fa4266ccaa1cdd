// Runs the built-in checks over real history and prints every finding, to be judged by reading it.
//   node benchmarks/checks.mjs [--commits 150] REPOSITORY…
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { bundle } from "../scripts/bundle.mjs";

const { values, positionals } = parseArgs({
  options: { commits: { type: "string", default: "150" } },
  allowPositionals: true,
});
if (positionals.length === 0) {
  console.error("Name at least one git repository: node benchmarks/checks.mjs [--commits 150] REPOSITORY…");
  process.exit(2);
}

const outdir = mkdtempSync(join(tmpdir(), "reticle-checks-"));
process.on("exit", () => rmSync(outdir, { recursive: true, force: true }));
await bundle({ entryPoints: { checks: "src/review/checks/run.ts", commits: "src/adapters/git/commits.ts" }, outdir });
const load = (name) => import(pathToFileURL(join(outdir, `${name}.js`)).href);
const { runChecks } = await load("checks");
const { diffCommits, openCommits } = await load("commits");

const rows = {};
for (const folder of positionals) rows[folder] = await measure({ cwd: resolve(folder), env: process.env });
console.table(rows);

/** Every changed file is checked, even those that a review would leave out as generated or vendored. */
async function measure(repository) {
  const args = ["rev-list", "--first-parent", "--parents", `--max-count=${values.commits}`, "HEAD"];
  const history = execFileSync("git", args, { cwd: repository.cwd, encoding: "utf8" }).trim().split("\n");
  const row = { commits: 0, files: 0, findings: 0 };
  for (const [head, base] of history.map((line) => line.split(" "))) {
    if (base === undefined) continue;
    const files = await diffCommits(repository, base, head);
    const source = openCommits(repository, { base, head, trusted: base });
    const findings = await runChecks({ files, wholeDiff: files, source }).finally(() => source.close());
    for (const { ruleId, path, startLine, title } of findings) {
      console.log(`${repository.cwd} ${head.slice(0, 10)} ${ruleId} ${path}:${startLine} ${JSON.stringify(title)}`);
    }
    row.commits++;
    row.files += files.length;
    row.findings += findings.length;
  }
  return row;
}
