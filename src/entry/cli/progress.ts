import type { OnProgress, Plan, Progress } from "../../core/report.ts";
import { clip, formatUsd, plural } from "../../core/text.ts";
import { inertTerminal, oneLine } from "../../report/inert.ts";
import type { Output } from "./output-stream.ts";

export interface ProgressDisplay {
  show: OnProgress;
  /** Clears the way for other output. The next `show` starts it again. */
  hide(): void;
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const PLAIN_INTERVAL_MS = 30_000;
const DEFAULT_COLUMNS = 80;
const CLEAR_LINE = "\r\x1b[2K";
const NO_WRAP = "\x1b[?7l";
const WRAP = "\x1b[?7h";
const BAR_CELLS = 16;
const STEP_NAMES = {
  summarise: "Summarising",
  find: "Looking for bugs",
  verify: "Checking candidates",
  rank: "Ranking",
  reproduce: "Writing and running tests",
  retest: "Running earlier tests",
  fix: "Preparing fixes",
};
const STOPPING = "Stopping with what is finished. Press Ctrl-C again to quit at once.";

/** One line that is redrawn on a terminal; a few plain lines in a log. */
export function openProgress(output: Output, signal: AbortSignal): ProgressDisplay {
  const display = output.canRedraw ? liveDisplay(output) : plainDisplay(output);
  if (output.isTerminal) signal.addEventListener("abort", () => display.show({ kind: "note", message: STOPPING }));
  return display;
}

function lineFor(progress: Progress): string {
  const text = describeProgress(progress);
  return inertTerminal(progress.kind === "note" ? text : oneLine(text));
}

function liveDisplay(output: Output): ProgressDisplay {
  const startedAt = Date.now();
  let status = "";
  let step = "";
  let timer: NodeJS.Timeout | undefined;

  const draw = (): void => {
    const elapsedMs = Date.now() - startedAt;
    const frame = SPINNER.charAt(Math.floor(elapsedMs / FRAME_MS) % SPINNER.length);
    const text = clip(`${formatDuration(elapsedMs / 1000)}  ${status}`, (output.columns() ?? DEFAULT_COLUMNS) - 3);
    // Wide characters could still overflow, and a wrapped line cannot be drawn again.
    output.write(`${CLEAR_LINE}${NO_WRAP}${output.colors.cyan(frame)} ${text}${WRAP}`);
  };

  return {
    show(progress) {
      const line = lineFor(progress);
      if (progress.kind === "note" || progress.kind === "planned") {
        const isNews = progress.kind === "note" || progress.plan.passes.length > 0;
        if (isNews) output.write(`${CLEAR_LINE}${output.colors.dim(line)}\n`);
        return;
      }
      if (progress.kind === "step") step = line;
      status = progress.kind === "local-model" && step ? `${line} · ${step}` : line;
      if (timer) return;
      timer = setInterval(draw, FRAME_MS).unref();
      draw();
    },
    hide() {
      if (timer) output.write(CLEAR_LINE);
      clearInterval(timer);
      timer = undefined;
    },
  };
}

function plainDisplay(output: Output): ProgressDisplay {
  const shownAt = new Map<string, number>();
  // Held back until work starts, so that a refusal is the only line.
  let plan = "";

  return {
    show(progress) {
      if (progress.kind === "planned") {
        plan = `${lineFor(progress)}\n`;
        return;
      }
      const topic = topicOf(progress);
      if (Date.now() - (shownAt.get(topic) ?? -Infinity) < PLAIN_INTERVAL_MS) return;
      shownAt.set(topic, Date.now());
      output.write(`${plan}${lineFor(progress)}\n`);
      plan = "";
    },
    hide() {},
  };
}

/** A log gets each topic when it first comes up, and then now and again. */
function topicOf(progress: Progress): string {
  if (progress.kind === "step") return progress.step;
  if (progress.kind === "pull-requests") return progress.read === undefined ? "listing" : "reading";
  if (progress.kind === "download") return `download ${progress.name}`;
  return progress.kind === "note" ? `note ${progress.message}` : progress.kind;
}

/** One line, with what matters most first, since a narrow terminal cuts the end. */
export function describeProgress(progress: Progress): string {
  switch (progress.kind) {
    case "planned":
      return describePlan(progress.plan);
    case "step":
      // In a log the first line may be the only one, where "0 done" would read as a failure.
      if (progress.done === 0) return `${STEP_NAMES[progress.step]} (${progress.total})`;
      return `${STEP_NAMES[progress.step]}: ${progress.done} of ${progress.total} done`;
    case "download":
      return `Downloading ${describeAmount(progress.receivedBytes, progress.totalBytes)}: ${progress.name}`;
    case "local-model": {
      const { phase, tokensPerSecond, secondsLeft } = progress;
      const speed = `${phase} ${tokensPerSecond.toFixed(tokensPerSecond < 10 ? 1 : 0)} tokens/s`;
      return secondsLeft === null ? `Model ${speed}` : `Model ${speed}, about ${formatDuration(secondsLeft)} left`;
    }
    case "pull-requests":
      return progress.read === undefined
        ? `Listing pull requests: ${progress.listed} so far`
        : `Reading pull requests: ${progress.read} of ${progress.listed} done`;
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

function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}m ${String(whole % 60).padStart(2, "0")}s`;
}
