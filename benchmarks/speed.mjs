// Measures the bundle against its speed targets, as ratios to what the same machine needs for something else.
//   npm run bench:speed -- [--against CLI] [--large BASE..HEAD] [--only WORD] [REPOSITORY…]
// CLI is the cli.js of another build. Real commits come from the repositories, else from this one. BASE..HEAD is a large
// change in the first of them; without it, one is generated.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundle, PACKAGE_ENTRIES, ROOT } from "../scripts/bundle.mjs";
import { reviewAsAgent } from "./speed/agent.mjs";
import { measure, measureWithMemory, medians } from "./speed/measure.mjs";
import { startSilentModel } from "./speed/model.mjs";
import { commitOfAbout, generateRepository, git } from "./speed/repositories.mjs";

const { values, positionals } = parseArgs({
  options: { against: { type: "string" }, large: { type: "string" }, only: { type: "string", default: "" } },
  allowPositionals: true,
});
const repositories = (positionals.length > 0 ? positionals : [ROOT]).map((folder) => resolve(folder));

const scratch = mkdtempSync(join(tmpdir(), "reticle-speed-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
await bundle({ entryPoints: PACKAGE_ENTRIES, outdir: join(scratch, "dist") });
const model = await startSilentModel();

const LAST_COMMIT = ["--base", "main~1", "--head", "main"];
const reticle = (...args) => [process.execPath, join(scratch, "dist/cli.js"), ...args];
const generate = (name, shape) => generateRepository(join(scratch, name), shape);

/** With a home folder of its own, and so with every cache empty. */
function coldAt(cwd) {
  const home = mkdtempSync(join(scratch, "home-"));
  return { cwd, env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, XDG_CACHE_HOME: home } };
}

function configFlags(yaml) {
  writeFileSync(join(scratch, "settings.yaml"), yaml);
  return ["--config", join(scratch, "settings.yaml")];
}

const rows = {};
function record(name, measured, limit, from = "") {
  rows[name] = { measured: Number(measured.toFixed(2)), limit, held: measured <= limit, from };
}
function recordRatio(name, ms, otherMs, limit) {
  record(name, ms / otherMs, limit, `${Math.round(ms)} ms / ${Math.round(otherMs)} ms`);
}

for (const benchmark of [start, thirtyFiles, largeReview, largePlan, passes]) {
  if (benchmark.name.includes(values.only)) await benchmark();
}
console.table(rows);
console.log(
  `Node ${process.version}, ${cpus().length} cores (${cpus()[0].model}), load average ${loadavg()[1].toFixed(1)}`,
);
process.exitCode = Object.values(rows).every(({ held }) => held) ? 0 : 1;

async function start() {
  const place = coldAt(scratch);
  const { bare, version } = await medians(51, {
    bare: () => measure([process.execPath, "-e", "0"], place),
    version: () => measure(reticle("--version"), place),
  });
  recordRatio("--version ÷ node -e 0, time", version.wallMs, bare.wallMs, 1.3);
}

/** A review with empty caches; the same again with only the model's replies forgotten; and the other build's. */
function reviewTrials(cwd, change, run = measure) {
  const args = ["review", ...change, ...model.flags];
  let place;
  return {
    cold: () => run(reticle(...args), (place = coldAt(cwd))),
    warm() {
      rmSync(join(place.env.XDG_CACHE_HOME, "reticle/replies"), { recursive: true });
      return run(reticle(...args), place);
    },
    other: values.against && (() => run([process.execPath, resolve(values.against), ...args], coldAt(cwd))),
  };
}

async function thirtyFiles() {
  for (const folder of repositories) {
    const { head, files } = commitOfAbout(30, folder);
    const name = `${basename(folder)} ${head}, ${files} files:`;
    const change = ["--base", `${head}~1`, "--head", head];
    // An agent's tasks are written into the repository.
    const cwd = mkdtempSync(join(scratch, "clone-"));
    git(cwd, ["clone", "--quiet", "--shared", "--no-checkout", folder, "."]);

    const asAgent = reticle("review", ...change, "--provider", "agent", "--format", "json");
    const { plan, other, round, ...reviews } = await medians(5, {
      plan: () => measure(reticle("plan", ...change, ...model.flags), coldAt(cwd)),
      ...reviewTrials(cwd, change),
      async round() {
        const [, ...further] = await reviewAsAgent(asAgent, coldAt(cwd));
        return { wallMs: further.reduce((sum, { wallMs }) => sum + wallMs, 0) / further.length };
      },
    });
    for (const [state, { wallMs, cpuMs }] of Object.entries(reviews)) {
      recordRatio(`${name} ${state} review ÷ plan, time`, wallMs, plan.wallMs, 2);
      if (other) recordRatio(`${name} ${state} review ÷ the other build's, CPU`, cpuMs, other.cpuMs, 1 / 2);
    }
    recordRatio(`${name} an agent's further round ÷ plan, time`, round.wallMs, plan.wallMs, 1.5);
  }
}

async function largeReview() {
  const [base, head] = (values.large ?? "main~1..main").split("..");
  const cwd = values.large ? repositories[0] : generate("large", { files: 1700, functions: 16, changedFunctions: 3 });
  const change = ["--base", base, "--head", head, ...configFlags("maxChunks: 100\n")];
  const { other, ...reviews } = await medians(1, reviewTrials(cwd, change, measureWithMemory));
  for (const [state, { cpuMs, megabytes }] of Object.entries(reviews)) {
    if (other) recordRatio(`Large change: ${state} review ÷ the other build's, CPU`, cpuMs, other.cpuMs, 0.33);
    record(
      `Large change: ${state} review's memory, MB`,
      megabytes,
      300,
      other && `other: ${Math.round(other.megabytes)}`,
    );
  }
}

async function largePlan() {
  const plan = reticle("plan", ...LAST_COMMIT, "--provider", "anthropic", "--format", "json");
  const trial = (files) => {
    const cwd = generate(`plan-${files}`, { functions: 16, changedFunctions: 9, files });
    return () => measureWithMemory(plan, coldAt(cwd));
  };
  const { large, huge } = await medians(3, { large: trial(2000), huge: trial(20_000) });
  record("plan of 2,000 files: memory, MB", large.megabytes, 300);
  recordRatio("plan of 20,000 files ÷ that of 2,000, time", huge.wallMs, large.wallMs, 12);
}

async function passes() {
  const cwd = generate("passes", { files: 8, functions: 12, changedFunctions: 12 });
  const config = configFlags("maxChunkTokens: 2000\nreviewConcurrency: 3\n");
  Object.assign(model, { requests: 0, delayMs: 2000 });
  const { wallMs } = await measure(reticle("review", ...LAST_COMMIT, ...config, ...model.flags), coldAt(cwd));
  const criticalMs = (1 + Math.ceil((model.requests - 1) / 3)) * model.delayMs;
  recordRatio(`${model.requests} passes ÷ their critical path, time`, wallMs, criticalMs, 1.15);
  model.delayMs = 0;
}
