// Measures what ten times as much of each input costs the bundle, and how long Ctrl-C takes to end it.
//   npm run bench:scaling -- [--only WORD] [--rounds N]
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { bundle, PACKAGE_ENTRIES } from "../scripts/bundle.mjs";
import { measure, median } from "./speed/measure.mjs";
import { startSilentModel } from "./speed/model.mjs";
import { git } from "./speed/repositories.mjs";

const MAX_RATIO = 12;
const MAX_STOP_MS = 1000;
/** When Ctrl-C is pressed, as shares of a whole run. */
const MOMENTS = [0.3, 0.6];

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const lines = (count, make) => `${times(count, make).join("\n")}\n`;
const statement = (index) => `export const total${index} = price${index} * count${index};`;
const manyFiles = Object.fromEntries(times(500, (index) => [`src/p${index % 20}/m${index}.ts`, lines(1, statement)]));
const glob = (index) => [`lib${index}/**/*.ts`, `*.x${index}`, `src/*/g${index}_*.ts`][index % 3];
const token = (index) =>
  `ghp_${createHash("sha512").update(`${index}`).digest("base64").replace(/\W/g, "").slice(0, 36)}`;
const finding = (index) => ({
  path: "src/totals.ts",
  side: "RIGHT",
  startLine: index + 1,
  endLine: index + 1,
  quote: statement(index),
  title: `total${index} leaves out tax${index}`,
  message: `Add tax${index}.`,
  rule: `tax-${index}`,
  category: "correctness",
  severity: "medium",
  confidence: 0.9,
  suggestion: statement(index).replace(";", ` + tax${index};`),
  evidence: [],
  lookups: [],
});

/** For each input: the smaller count, and the base's files, the change and the model's findings for a count. */
const INPUTS = {
  globs: [900, (count) => ({ settings: { pathFilters: times(count, (n) => `!${glob(n)}`) }, change: manyFiles })],
  ".gitattributes lines": [
    1000,
    (count) => ({
      base: { ".gitattributes": lines(count, (n) => `${glob(n)} linguist-generated`) },
      change: manyFiles,
    }),
  ],
  learnings: [
    500,
    (count) => ({
      base: {
        ".reticle/learnings.json": JSON.stringify({
          suppress: times(count, (n) => ({ phrase: `habit ${n}`, path: glob(n) })),
        }),
      },
      change: { "src/totals.ts": lines(20, statement) },
      findings: times(20, finding),
    }),
  ],
  secrets: [
    1000,
    (count) => ({ change: { "src/dump.sql": lines(count, (n) => `INSERT INTO t VALUES ('${token(n)}');`) } }),
  ],
  suggestions: [
    20,
    (count) => ({ change: { "src/totals.ts": lines(count * 5, statement) }, findings: times(count, finding) }),
  ],
};

const { values } = parseArgs({
  options: { only: { type: "string", default: "" }, rounds: { type: "string", default: "3" } },
});
const scratch = mkdtempSync(join(tmpdir(), "reticle-scaling-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
await bundle({ entryPoints: PACKAGE_ENTRIES, outdir: join(scratch, "dist") });
const model = await startSilentModel();
const command = [
  process.execPath,
  join(scratch, "dist/cli.js"),
  "review",
  "--uncommitted",
  "--no-verify",
  "--no-cache",
  ...model.flags,
];

const rows = {};
for (const [name, [count, make]] of Object.entries(INPUTS)) {
  if (!name.includes(values.only)) continue;
  const small = await run(make(count));
  const input = make(count * 10);
  const large = await run(input);
  const waits = [];
  for (const moment of MOMENTS) waits.push(await interrupt(input, large.wallMs * moment));
  const [ratio, stopMs] = [large.cpuMs / small.cpuMs, Math.round(Math.max(...waits))];
  rows[name] = {
    counts: [count, count * 10].join(" / "),
    "CPU, ms": `${Math.round(small.cpuMs)} / ${Math.round(large.cpuMs)}`,
    ratio: Number(ratio.toFixed(1)),
    "Ctrl-C, ms": stopMs,
    held: ratio <= MAX_RATIO && stopMs <= MAX_STOP_MS,
  };
  console.error(name, JSON.stringify(rows[name]));
}
console.table(rows);
console.log(
  `Node ${process.version}, ${cpus().length} cores (${cpus()[0].model}), load average ${loadavg()[0].toFixed(1)}`,
);
process.exitCode = Object.values(rows).every(({ held }) => held) ? 0 : 1;

/** A new repository for each run, so that none remembers the findings of another. */
function prepare({ settings, base, change, findings = [] }) {
  const cwd = mkdtempSync(join(scratch, "repository-"));
  const write = (files) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
  };
  git(cwd, ["init", "--quiet", "--initial-branch=main"]);
  write({ ".reticle.yaml": JSON.stringify({ ranking: "severity", ...settings }), ...base });
  git(cwd, ["add", "--all"]);
  git(cwd, ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "--quiet", "--message=Start"]);
  write(change);
  Object.assign(model, { findings, requests: 0 });
  return { cwd, env: { PATH: process.env.PATH, HOME: scratch } };
}

async function run(input) {
  const samples = [];
  for (let round = 0; round < Number(values.rounds); round++) {
    samples.push(await measure(command, prepare(input)));
    if (model.requests === 0) throw new Error("The review never reached the model.");
  }
  return { cpuMs: median(samples.map(({ cpuMs }) => cpuMs)), wallMs: median(samples.map(({ wallMs }) => wallMs)) };
}

/** Milliseconds from Ctrl-C to the end of the process. A run that ends too soon is tried again with an earlier one. */
async function interrupt(input, afterMs) {
  const child = spawn(command[0], command.slice(1), { ...prepare(input), stdio: "ignore" });
  const ended = once(child, "exit");
  await sleep(afterMs);
  const pressedAt = performance.now();
  if (!child.kill("SIGINT")) return interrupt(input, afterMs / 2);
  await ended;
  return performance.now() - pressedAt;
}
