// Measures the bundle against its speed targets, as ratios to what the same machine needs for the bare minimum.
//   npm run bench:speed -- [--only WORD] [REPOSITORY…]     real commits come from these repositories, else from this one
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { bundle, PACKAGE_ENTRIES, ROOT } from "../scripts/bundle.mjs";
import { measure, median, medians, peakMegabytes } from "./speed/measure.mjs";
import { startSilentModel } from "./speed/model.mjs";
import { generateRepository, git, recentCommits } from "./speed/repositories.mjs";

const { values, positionals } = parseArgs({
  options: { only: { type: "string", default: "" } },
  allowPositionals: true,
});
const realRepositories = (positionals.length > 0 ? positionals : [ROOT]).map((folder) => resolve(folder));

const scratch = mkdtempSync(join(tmpdir(), "reticle-speed-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
await bundle({ entryPoints: PACKAGE_ENTRIES, outdir: join(scratch, "dist") });
const model = await startSilentModel();

const env = { PATH: process.env.PATH, HOME: scratch };
const BARE_NODE = [process.execPath, "-e", "0"];
const LAST_COMMIT = ["--base", "main~1", "--head", "main"];
const reticle = (...args) => [process.execPath, join(scratch, "dist/cli.js"), ...args];
const cpuOf =
  (command, cwd = scratch) =>
  async () =>
    (await measure(command, { cwd, env })).cpuMs;
const wallOf =
  (command, cwd = scratch) =>
  async () =>
    (await measure(command, { cwd, env })).wallMs;
const generate = (name, shape) => generateRepository(join(scratch, name), shape);
const reviewOf = ({ base, head }) => reticle("review", "--base", base, "--head", head, ...model.flags);

const rows = {};
function record(name, measured, limit, from) {
  rows[name] = { measured: Number(measured.toFixed(2)), limit, held: measured <= limit, from };
}
const milliseconds = (...times) => `${times.map(Math.round).join(" ms / ")} ms`;

for (const benchmark of [start, largePlan, passes, realCommits, lookups]) {
  if (benchmark.name.includes(values.only)) await benchmark();
}
console.table(rows);
console.log(
  `Node ${process.version}, ${cpus().length} cores (${cpus()[0].model}), load average ${loadavg()[1].toFixed(1)}`,
);
process.exitCode = Object.values(rows).every(({ held }) => held) ? 0 : 1;

async function start() {
  const cwd = generate("small", { files: 2, functions: 12, changedFunctions: 2 });
  const firstRequest = async () => {
    model.requests = [];
    const { startedAt } = await measure(reticle("review", ...LAST_COMMIT, ...model.flags), { cwd, env });
    return model.requests[0].at - startedAt;
  };
  const { bare, version, request } = await medians(31, {
    bare: wallOf(BARE_NODE),
    version: wallOf(reticle("--version")),
    request: firstRequest,
  });
  record("--version ÷ node -e 0, time", version / bare, 1.3, milliseconds(version, bare));
  record("First request ÷ node -e 0, time", request / bare, 10, milliseconds(request, bare));
}

async function largePlan() {
  const shape = { functions: 16, changedFunctions: 9 };
  const [large, huge] = [2000, 20_000].map((files) => generate(`plan-${files}`, { ...shape, files }));
  const plan = reticle("plan", ...LAST_COMMIT, "--provider", "anthropic", "--format", "json");
  const diff = ["git", "diff", "main~1", "main"];
  const megabytes = (git(large, diff.slice(1)).length / 1e6).toFixed(1);

  const cpu = await medians(9, { plan: cpuOf(plan, large), git: cpuOf(diff, large), bare: cpuOf(BARE_NODE) });
  record(
    `plan of ${megabytes} MB ÷ (git diff + node -e 0), CPU`,
    cpu.plan / (cpu.git + cpu.bare),
    3,
    milliseconds(cpu.plan, cpu.git + cpu.bare),
  );
  record("That plan's memory, MB", await peakMegabytes(plan, { cwd: large, env }), 300, "");
  const wall = await medians(3, { large: wallOf(plan, large), huge: wallOf(plan, huge) });
  record("Ten times that change ÷ that change, time", wall.huge / wall.large, 12, milliseconds(wall.huge, wall.large));
}

async function passes() {
  const cwd = generate("passes", { files: 8, functions: 12, changedFunctions: 12 });
  const config = join(scratch, "passes.yaml");
  writeFileSync(config, "maxChunkTokens: 2000\nreviewConcurrency: 3\n");
  Object.assign(model, { requests: [], delayMs: 2000 });
  const wallMs = await wallOf(reticle("review", ...LAST_COMMIT, "--config", config, ...model.flags), cwd)();
  const criticalMs = (1 + Math.ceil((model.requests.length - 1) / 3)) * model.delayMs;
  record(
    `${model.requests.length} passes ÷ their critical path, time`,
    wallMs / criticalMs,
    1.15,
    milliseconds(wallMs, criticalMs),
  );
  model.delayMs = 0;
}

async function realCommits() {
  const shares = [];
  for (const commit of realRepositories.flatMap((folder) => recentCommits(folder, 12))) {
    model.requests = [];
    await measure(reviewOf(commit), { cwd: commit.folder, env });
    const sent = model.requests.map(({ user }) => user.replace(/<(guidelines-\w+)>[^]*?<\/\1>/g, "")).join("");
    const diffBytes = Buffer.byteLength(git(commit.folder, ["diff", commit.base, commit.head]));
    shares.push(Buffer.byteLength(sent) / (8192 + 1.6 * diffBytes));
  }
  record(
    "Finder's request ÷ (8 KB + 1.6 × diff), worst",
    Math.max(...shares),
    1,
    `${shares.length} commits, median ${median(shares).toFixed(2)}`,
  );

  const distance = ({ files }) => Math.abs(files - 30);
  const ratios = [];
  for (const folder of realRepositories) {
    const [commit] = recentCommits(folder, 1000).sort((a, b) => distance(a) - distance(b));
    const { review, bare } = await medians(5, { review: cpuOf(reviewOf(commit), folder), bare: cpuOf(BARE_NODE) });
    ratios.push({ ratio: review / bare, from: `${commit.files} files, ${milliseconds(review, bare)}` });
  }
  const [worst] = ratios.sort((a, b) => b.ratio - a.ratio);
  record("Review of about 30 files ÷ node -e 0, CPU, worst", worst.ratio, 40, worst.from);
}

async function lookups() {
  const cwd = generate("lookups", { files: 20_000, functions: 8, changedFunctions: 0 });
  const outdir = join(scratch, "parts");
  await bundle({
    entryPoints: {
      commits: "src/adapters/git/commits.ts",
      codebase: "src/code/context/codebase.ts",
      lookups: "src/code/context/lookups.ts",
    },
    outdir,
  });
  const load = (name) => import(pathToFileURL(join(outdir, `${name}.js`)).href);
  const [{ openCommits }, { createCodebase }, { answerLookup }] = await Promise.all(
    ["commits", "codebase", "lookups"].map(load),
  );
  const head = git(cwd, ["rev-parse", "main"]).trim();

  for (const [kind, query] of [
    ["definition", "total777x3"],
    ["references", "reduce"],
  ]) {
    const lookup = async () => {
      const source = openCommits({ cwd, env }, { base: head, head, trusted: head });
      const codebase = createCodebase(source, []);
      const startedAt = performance.now();
      const { excerpts } = await answerLookup(
        codebase,
        { kind, query },
        { nearPath: "packages/p1/src/module1.ts", maxBytes: 6000 },
      );
      const elapsedMs = performance.now() - startedAt;
      codebase.close();
      await source.close();
      if (excerpts.length === 0) throw new Error(`The lookup of ${query} found nothing.`);
      return elapsedMs;
    };
    const times = await medians(7, { lookup, grep: wallOf(["git", "grep", "-nwF", query, head], cwd) });
    record(
      `${kind} in 20,000 files ÷ git grep, time`,
      times.lookup / times.grep,
      2,
      milliseconds(times.lookup, times.grep),
    );
  }
}
