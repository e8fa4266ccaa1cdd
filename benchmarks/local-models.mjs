// Reviews one change with the embedded provider, and prints the report with the speed and memory that it took.
//   npm run build && node benchmarks/local-models.mjs MODEL REPOSITORY BASE HEAD
import { review } from "../dist/index.js";

const [model, cwd, base, head] = process.argv.slice(2);
if (head === undefined) throw new Error("Usage: node benchmarks/local-models.mjs MODEL REPOSITORY BASE HEAD");

const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

// Time goes to the phase that reports next. CPU time, unlike the clock, does not depend on what else is running.
const spent = { other: 0, reading: 0, writing: 0 };
let accounted = 0;
function onProgress(event) {
  const now = cpuSeconds();
  spent[event.kind === "local-model" ? event.phase : "other"] += now - accounted;
  accounted = now;
}

const settings = { provider: "embedded", models: { review: model }, timeoutSeconds: 3600 };
const report = await review({ cwd, base, head, settings, download: true, cache: false, onProgress });

const { inputTokens, cachedInputTokens, outputTokens } = report.usage;
const measured = {
  wallSeconds: process.uptime(),
  cpuSeconds: cpuSeconds(),
  readTokensPerCpuSecond: (inputTokens - cachedInputTokens) / spent.reading,
  writtenTokensPerCpuSecond: outputTokens / spent.writing,
  peakMemoryGb: process.resourceUsage().maxRSS / 1e6,
};
console.log(JSON.stringify({ measured, report }, null, 2));
