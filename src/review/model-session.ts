import pMap, { type pMapSkip } from "p-map";
import { createCodebase, type Codebase } from "../code/context/codebase.ts";
import { redactDiffs, redactingSource, redactText } from "../code/secrets/redact.ts";
import type { Change, FileDiff } from "../core/change.ts";
import { ReticleError } from "../core/error.ts";
import type { OnProgress, Step } from "../core/report.ts";
import { plural } from "../core/text.ts";
import type { Memo } from "../ports/memo.ts";
import type { Embedder, ModelProfiles, Models, Reply } from "../ports/model.ts";
import type { Source } from "../ports/source.ts";
import { limitOf, type Settings } from "../settings/settings.ts";
import type { Task, TaskInput } from "./task.ts";
import { collectTasks, skipIfWaiting } from "./waiting-tasks.ts";

/** Finding stops this far into the time, so that what it found can still be verified. */
const FINDING_SHARE = 0.8;
const MAX_TIMER_MS = 2 ** 31 - 1;
/** Verdicts are small calls, and the author waits for each wave of them. */
const CONCURRENT_VERDICTS = 16;

/**
 * The only way to a model. All the code that it offers is masked, and every call is under the deadline and the cap.
 * When a request is left for the caller to answer, `ask` rejects with `TasksWaiting`. So do `each`, once all its items
 * have asked, and `close`: a step that catches it cannot make the run look finished.
 */
export interface ModelSession extends Pick<Models, "usage" | "warnings" | "keyWanted" | "close"> {
  settings: Settings;
  profiles: ModelProfiles;
  /** Its `files` are the reviewable ones of the whole diff. */
  change: Change;
  source: Source;
  codebase: Codebase;
  /** Parts of the diff, masked. */
  mask(files: FileDiff[]): Promise<FileDiff[]>;

  /** A failure is a value. */
  ask<T>(task: Task<T>, input: TaskInput): Promise<Reply<T>>;
  embedder: Embedder | undefined;
  /** Does one step for each item, as many at once as the settings allow, and shows the progress. */
  each<Item, Result>(step: Step, items: Item[], run: (item: Item) => Promise<Result>): Promise<Result[]>;
  onProgress: OnProgress;
  /** Fires at the deadline, and on an interruption. */
  signal: AbortSignal;
  isStopped(task: Task<unknown>): boolean;
  /** Why work was stopped early, if it was. */
  whyStopped(): string | undefined;
}

interface Options {
  head: string;
  source: Source;
  outlines?: Memo;
  settings: Settings;
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

export async function openModelSession(
  models: Models,
  change: Change,
  kept: FileDiff[],
  options: Options,
): Promise<ModelSession> {
  const { head, settings, onProgress = () => {} } = options;
  const { profiles, embedder } = models;
  const masked = await maskChange(change, kept, options).catch(async (error: unknown) => {
    await models.close();
    throw options.signal?.aborted ? new ReticleError("interrupted", "Interrupted before the review began.") : error;
  });
  const maskedFiles = new Map(kept.map((file, index) => [file, masked.files[index]]));
  const source = redactingSource(options.source, change.files);
  const codebase = createCodebase(source, masked.files, { outlines: options.outlines, memo: models.memoFor?.(head) });
  const deadline = startDeadline(settings.deadlineMinutes, options.signal);
  const signalFor = ({ stopsEarly }: Task<unknown>): AbortSignal => (stopsEarly ? deadline.early : deadline.final);
  const waiting = collectTasks(change, profiles, settings);

  return {
    settings,
    profiles,
    change: masked,
    source,
    codebase,
    async mask(files) {
      const some: FileDiff[] = [];
      for (const file of files) {
        const known = maskedFiles.get(file);
        some.push(...(known ? [known] : await redactDiffs([file], options.source)));
      }
      return some;
    },
    async ask(task, input) {
      const { role, system, output: outputTokens } = task;
      const texts = { shared: input.shared || undefined, prefix: input.prefix || undefined };
      const request = { ...input, ...texts, system, head, outputTokens, signal: signalFor(task) };
      return waiting.watch(task.format().then((format) => models[role].ask({ ...request, format })));
    },
    embedder: embedder && { embed: (texts) => embedder.embed(texts, deadline.early) },
    async each(step, items, run) {
      let done = 0;
      const show = (): void => onProgress({ kind: "step", step, done, total: items.length });
      if (items.length > 0) show();
      const counted = (item: (typeof items)[number]): Promise<Awaited<ReturnType<typeof run>> | typeof pMapSkip> =>
        Promise.resolve(run(item))
          .catch(skipIfWaiting)
          .finally(() => {
            done++;
            show();
          });
      const results = await pMap(items, counted, { concurrency: concurrencyOf(step, profiles, settings) });
      waiting.stopIfAny();
      return results;
    },
    onProgress,
    signal: deadline.final,
    isStopped: (task) => signalFor(task).aborted,
    whyStopped: () => deadline.explain(),
    usage: () => models.usage(),
    warnings: () => models.warnings(),
    keyWanted: () => models.keyWanted(),
    async close() {
      deadline.clear();
      codebase.close();
      await models.close();
      waiting.stopIfAny();
    },
  };
}

function concurrencyOf(step: Step, { review }: ModelProfiles, settings: Settings): number {
  if (review.small) return 1;
  return step === "verify"
    ? (settings.reviewConcurrency ?? CONCURRENT_VERDICTS)
    : limitOf(settings, "reviewConcurrency");
}

async function maskChange(change: Change, kept: FileDiff[], { source, signal }: Options): Promise<Change> {
  const { base, head, since, label, warnings } = change;
  const [files, title, description, commitMessages] = await Promise.all([
    redactDiffs(kept, source, signal),
    redactText(change.title),
    redactText(change.description),
    Promise.all(change.commitMessages.map((message) => redactText(message))),
  ]);
  const issues = await pMap(change.issues ?? [], async (issue) => ({ ...issue, text: await redactText(issue.text) }));
  const focus = change.focus && (await redactText(change.focus));
  return { base, head, since, label, warnings, title, description, commitMessages, issues, focus, files };
}

interface Deadline {
  early: AbortSignal;
  final: AbortSignal;
  explain(): string | undefined;
  clear(): void;
}

function startDeadline(minutes: number | undefined, outer: AbortSignal | undefined): Deadline {
  const timers: NodeJS.Timeout[] = [];
  const after = (share: number): AbortSignal => {
    const controller = new AbortController();
    if (minutes !== undefined) {
      timers.push(setTimeout(() => controller.abort(), Math.min(MAX_TIMER_MS, minutes * share * 60_000)));
    }
    return outer ? AbortSignal.any([outer, controller.signal]) : controller.signal;
  };
  const early = after(FINDING_SHARE);
  return {
    early,
    final: after(1),
    explain() {
      if (outer?.aborted) return "The review was interrupted. Run it again to finish it.";
      if (!early.aborted) return undefined;
      return `The review ran out of its ${plural(minutes ?? 0, "minute")}. Raise deadlineMinutes, or run it again.`;
    },
    clear: () => timers.forEach(clearTimeout),
  };
}
