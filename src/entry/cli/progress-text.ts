import type { Plan, Progress } from "../../core/report.ts";
import { formatUsd, plural } from "../../core/text.ts";

const BAR_CELLS = 16;
const STEP_NAMES = { summarise: "Summarising", find: "Looking for bugs", verify: "Checking candidates" };

/** One line, with what matters most first, since a narrow terminal cuts the end. */
export function describeProgress(progress: Progress): string {
  switch (progress.kind) {
    case "planned":
      return describePlan(progress.plan);
    case "step":
      return `${STEP_NAMES[progress.step]}: ${progress.done} of ${progress.total} done`;
    case "download":
      return `Downloading ${describeAmount(progress.receivedBytes, progress.totalBytes)}: ${progress.name}`;
    case "local-model": {
      const { phase, tokensPerSecond, secondsLeft } = progress;
      const speed = `${phase} ${tokensPerSecond.toFixed(tokensPerSecond < 10 ? 1 : 0)} tokens/s`;
      return secondsLeft === null ? `Model ${speed}` : `Model ${speed}, about ${formatDuration(secondsLeft)} left`;
    }
    case "note":
      return progress.message;
  }
}

function describePlan({ passes, models, estimate }: Plan): string {
  const files = new Set(passes.flatMap((pass) => pass.files)).size;
  const model = models ? ` with ${models.review} (${models.provider})` : "";
  const cost = estimate.costUsd ? `, for about ${formatUsd(estimate.costUsd)}` : "";
  return `Reviewing ${plural(files, "file")} in ${plural(passes.length, "pass", "passes")}${model}${cost}`;
}

function describeAmount(receivedBytes: number, totalBytes: number | null): string {
  if (!totalBytes) return formatBytes(receivedBytes);
  const share = Math.min(1, receivedBytes / totalBytes);
  const bar = "#".repeat(Math.floor(share * BAR_CELLS)).padEnd(BAR_CELLS, "-");
  return `${Math.floor(share * 100)}% of ${formatBytes(totalBytes)} [${bar}]`;
}

export function formatBytes(bytes: number): string {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.ceil(bytes / 1e6)} MB`;
}

export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}m ${String(whole % 60).padStart(2, "0")}s`;
}
