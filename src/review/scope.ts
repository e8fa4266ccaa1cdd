import { narrowFile } from "../code/diff/narrow.ts";
import type { Change, FileDiff } from "../core/change.ts";
import { shortHash } from "../core/text.ts";
import type { VersionStep } from "../findings/follow.ts";
import type { LastReview } from "../findings/memory.ts";
import { foldersAbove } from "../settings/folders.ts";
import { hashLearning } from "../settings/learnings.ts";
import { readingKey } from "../settings/settings.ts";
import type { ChangeUnderReview, Session } from "./session.ts";

/** What this run reads. */
export interface Scope {
  files: FileDiff[];
  /** The commit reviewed last, when `files` is only what is new or was never read. */
  since: string | null;
  step: VersionStep;
}

export async function decideScope(
  change: ChangeUnderReview,
  last: LastReview | undefined,
  session: Session,
): Promise<Scope> {
  const between = async (from: string | null, to: string | null): Promise<FileDiff[] | undefined> => {
    if (!change.compare || from === null || to === null) return undefined;
    return from === to ? [] : change.compare(from, to);
  };
  const pushed = last && (await between(last.head, change.head));
  const step = { from: last?.head, head: session.head, pushed, baseMoved: last?.base !== change.base };
  const upstream = last && pushed && !mustStartOver(last, session) ? await between(last.base, change.base) : undefined;
  if (!last || !pushed || !upstream) return { files: change.files, since: null, step };

  const [pushedByPath, upstreamByPath] = [byPath(pushed), byPath(upstream)];
  const pending = byPath(last.pending);
  const isNewlyIncluded = findNewlyIncluded(last, session);
  const folders = hashFolders(session);
  const hasOtherRules = (path: string): boolean =>
    foldersAbove([path]).some((folder) => folders?.[pathKey(folder)] !== last.folders?.[pathKey(folder)]);
  const files = change.files.flatMap((file) =>
    pending.has(file.path) || isNewlyIncluded(file.path) || hasOtherRules(file.path)
      ? [file]
      : (narrowFile(file, pushedByPath.get(file.path), upstreamByPath.get(file.oldPath ?? file.path)) ?? []),
  );
  return { files, since: last.head, step };
}

/** The scope, with the whole diff of these files. */
export function widen(scope: Scope, { files }: Change, paths: Set<string>): Scope {
  const inScope = byPath(scope.files);
  return { ...scope, files: files.flatMap((file) => (paths.has(file.path) ? file : (inScope.get(file.path) ?? []))) };
}

function mustStartOver(last: LastReview, session: Session): boolean {
  const learnings = new Set(session.learnings.map(hashLearning));
  return (
    session.readAll === true ||
    last.settingsHash !== hashSettings(session) ||
    last.overflow === "everything" ||
    !last.suppressedBy.every((hash) => learnings.has(hash))
  );
}

/** Tells the files that the last review excluded, and that today's rules no longer do. */
export function findNewlyIncluded(last: LastReview | undefined, { unread }: Session): (path: string) => boolean {
  const excluded = new Set(last?.excluded);
  return (path) => excluded.size > 0 && !unread.has(path) && excluded.has(pathKey(path));
}

/** Short, because a pull request may exclude thousands of files. */
export function pathKey(path: string): string {
  return shortHash(path).slice(0, 8);
}

/** Under other values, a file or a candidate that was left out might not be. */
export function hashSettings({ settings, folders, verify }: Session): string {
  return shortHash(JSON.stringify([...readingKey(folders?.root ?? settings), verify]));
}

/** A folder's own settings count only for the files in it. */
export function hashFolders({ folders }: Session): LastReview["folders"] {
  return folders && Object.fromEntries(folders.files.map(({ folder, text }) => [pathKey(folder), shortHash(text)]));
}

export function byPath<File extends { path: string }>(files: File[]): Map<string, File> {
  return new Map(files.map((file) => [file.path, file]));
}
