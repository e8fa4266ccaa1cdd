import type { Change, FileDiff } from "../core/change.ts";
import type { Forge } from "../ports/forge.ts";
import { shortHash } from "../core/text.ts";
import type { PullRequestContext } from "./job.ts";
import { narrowFile } from "../code/diff/narrow.ts";
import type { Checkpoint } from "./stored-format.ts";

/** What this run reads. */
export interface Scope {
  files: FileDiff[];
  /** The commit reviewed last, when `files` is only what is new or pending. */
  since: string | null;
  /** From the checkpoint's head to this one, where the forge can tell. */
  pushed: FileDiff[] | undefined;
}

export async function decideScope(subject: PullRequestContext, checkpoint: Checkpoint | undefined): Promise<Scope> {
  const { forge, pullRequest, contents } = subject;
  const pushed = checkpoint && (await changesBetween(forge, checkpoint.head, pullRequest.head));
  const everything: Scope = { files: contents.files, since: null, pushed };
  if (!checkpoint || !pushed || mustStartOver(subject, checkpoint)) return everything;

  const upstream = await changesBetween(forge, checkpoint.base, contents.mergeBase);
  if (!upstream) return everything;

  const [pushedByPath, upstreamByPath] = [byPath(pushed), byPath(upstream)];
  const pending = new Set(checkpoint.pending.map(({ path }) => path));
  const files = contents.files.flatMap((file) =>
    pending.has(file.path)
      ? [file]
      : (narrowFile(file, pushedByPath.get(file.path), upstreamByPath.get(file.oldPath ?? file.path)) ?? []),
  );
  return { files, since: checkpoint.head, pushed };
}

export function changeOf(
  { pullRequest, contents }: PullRequestContext,
  { files, since }: Omit<Scope, "pushed">,
): Change {
  const { number, head, title, description } = pullRequest;
  const { mergeBase: base, commitMessages } = contents;
  const label = `pull request ${number} at ${head.slice(0, 7)}`;
  return { base, head, since, label, title, description, commitMessages, files, warnings: [] };
}

/** Under other values, a file or a candidate that was left out might not be. */
export function hashFilters({ settings, verify }: PullRequestContext): string {
  const { pathFilters, profile, thorough, suppressAdvisory } = settings;
  const { confidenceThreshold, categoryThresholds, pathThresholds } = settings;
  const thresholds = [confidenceThreshold, categoryThresholds, pathThresholds];
  return shortHash(JSON.stringify([pathFilters, profile, thorough, suppressAdvisory, thresholds, verify]));
}

export function byPath<File extends { path: string }>(files: File[]): Map<string, File> {
  return new Map(files.map((file) => [file.path, file]));
}

function mustStartOver(subject: PullRequestContext, checkpoint: Checkpoint): boolean {
  const { pullRequest, trigger } = subject;
  return (
    trigger.kind === "ready" ||
    (checkpoint.draft && !pullRequest.draft) ||
    checkpoint.baseBranch !== pullRequest.baseBranch ||
    checkpoint.filters !== hashFilters(subject) ||
    checkpoint.overflow === "everything"
  );
}

async function changesBetween(forge: Forge, from: string, to: string): Promise<FileDiff[] | undefined> {
  if (from === to) return [];
  const comparison = await forge.compare(from, to);
  return comparison.kind === "ahead" ? comparison.files : undefined;
}
