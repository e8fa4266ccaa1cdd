import { appendFile } from "node:fs/promises";
import { messageOf } from "../../core/error.ts";
import type { Environment } from "../../settings/settings.ts";
import { inertTerminal } from "../../report/inert.ts";

export interface AnnotationPlace {
  title?: string;
  file?: string;
  startLine?: number;
  endLine?: number;
}

export type Level = "error" | "warning" | "notice";

/** The part of `@actions/core` that we use. */
interface Runner extends Record<Level, (message: string, place?: AnnotationPlace) => void> {
  info(message: string): void;
  setOutput(name: string, value: string): void;
}

/** The step in which the Action runs. */
export interface Step {
  env: Environment;
  cwd: string;
  runner: Runner;
  /** Fires when the job is cancelled. */
  signal?: AbortSignal;
}

/** GitHub drops a larger summary whole. */
const MAX_JOB_SUMMARY_BYTES = 1024 * 1024;
const CUT_NOTE = "**The end of this report was left out: a job summary holds 1 MiB. The log has all of it.**\n\n";

/** The runner obeys what it reads in the log, so all text reaches the log through these two. */
export function log({ runner }: Step, text: string): void {
  runner.info(inertTerminal(text));
}

export function annotate({ runner }: Step, level: Level, text: string, place: AnnotationPlace = {}): void {
  const { title = "reticle", file } = place;
  runner[level](inertTerminal(text), { ...place, title: inertTerminal(title), file: file && inertTerminal(file) });
}

export async function writeJobSummary(step: Step, markdown: string): Promise<void> {
  const path = step.env.GITHUB_STEP_SUMMARY;
  if (!path) return;
  await appendFile(path, fitJobSummary(markdown)).catch((error: unknown) =>
    annotate(step, "warning", `The job summary could not be written: ${messageOf(error)}`),
  );
}

function fitJobSummary(markdown: string): string {
  const bytes = Buffer.from(markdown);
  if (bytes.length <= MAX_JOB_SUMMARY_BYTES) return markdown;
  // The note goes first, where no unclosed fence or fold can swallow it.
  const kept = bytes.subarray(0, bytes.lastIndexOf("\n", MAX_JOB_SUMMARY_BYTES - CUT_NOTE.length - 1) + 1);
  return CUT_NOTE + kept.toString();
}
