import type { OnProgress, Progress } from "../../core/report.ts";
import { clip } from "../../core/text.ts";
import { inertTerminal, oneLine } from "../../report/inert.ts";
import type { Output } from "./output-stream.ts";
import { describeProgress, formatDuration } from "./progress-text.ts";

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
  if (progress.kind === "download") return `download ${progress.name}`;
  return progress.kind === "note" ? `note ${progress.message}` : progress.kind;
}
