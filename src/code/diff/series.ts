import type { FileDiff, FileStatus } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import { composeHunks } from "./compose.ts";
import { diffTooLarge, MAX_DIFF_BYTES, MAX_DIFF_FILES } from "./limits.ts";
import { emptyContent } from "./read-hunks.ts";
import { patchesDoNotChain } from "./refusals.ts";
import type { Section } from "./sections.ts";
import { contentOf } from "./slice.ts";

/** One file's way through a series, across renames. */
interface History {
  first: FileDiff;
  steps: FileDiff[];
  last: Section;
}

/** One entry a file, from its state before the first commit to that after the last. `commits` is in the likelier order. */
export function netChange(commits: Section[][]): FileDiff[] {
  try {
    return follow(commits);
  } catch (error) {
    if (!(error instanceof ReticleError) || error.code !== "bad-diff") throw error;
    // Nothing in a log says whether it was made with `--reverse`.
    return follow(commits.toReversed());
  }
}

function follow(commits: Section[][]): FileDiff[] {
  const histories = new Map<string, History>();
  const vacated = new Set<string | undefined>();
  let copiedBytes = 0;
  for (const commit of commits) {
    // A rename starts from the file as it was before its commit, whatever else that commit puts at the old path.
    const moved = commit.map(({ file }) => (file.oldPath === undefined ? undefined : histories.get(file.oldPath)));
    for (const { file } of commit) if (file.status === "renamed") histories.delete(file.oldPath ?? "");

    commit.forEach((section, index) => {
      const { file } = section;
      const earlier = file.oldPath === undefined ? histories.get(file.path) : moved[index];
      if (earlier && !follows(earlier.last, section)) throw patchesDoNotChain(file.path);
      if (!earlier && file.status !== "added" && vacated.has(file.oldPath ?? file.path))
        throw patchesDoNotChain(file.path);
      // A few lines that copy a large patch again and again stand for a change far over the limit.
      if (earlier && file.status === "copied") copiedBytes += weigh(earlier);
      if (copiedBytes > MAX_DIFF_BYTES) throw diffTooLarge();
      histories.set(file.path, extend(earlier, section));
    });
    for (const { file } of commit) if (file.status === "renamed") vacated.add(file.oldPath);
  }
  return [...histories.values()].flatMap((history) => flatten(history) ?? []);
}

function weigh({ steps }: History): number {
  const bodies = steps.flatMap(({ hunks }) => hunks).reduce((sum, { body }) => sum + body.length, 0);
  return bodies + steps.length * (MAX_DIFF_BYTES / MAX_DIFF_FILES);
}

function extend(earlier: History | undefined, last: Section): History {
  const { file } = last;
  if (!earlier) return { first: file, steps: [file], last };
  if (file.status !== "copied") {
    earlier.steps.push(file);
    return { ...earlier, last };
  }
  const { first } = earlier;
  const origin: FileDiff =
    first.status === "added" ? first : { ...first, status: "copied", oldPath: first.oldPath ?? first.path };
  return { first: origin, steps: [...earlier.steps, file], last };
}

function follows(earlier: Section, later: Section): boolean {
  if ((earlier.file.status === "deleted") !== (later.file.status === "added")) return false;
  const [left = "", right = ""] = [earlier.newBlob, later.oldBlob];
  return left.startsWith(right) || right.startsWith(left);
}

/** Undefined for a file that ends as it began. */
function flatten({ first, steps, last: { file: last } }: History): FileDiff | undefined {
  if (steps.length === 1) return first;
  const oldPath = first.oldPath ?? first.path;
  if (last.status === "deleted" && (first.status === "added" || first.status === "copied")) return undefined;

  const status = netStatus(first, last);
  const binary = steps.some((step) => step.binary);
  const unavailable = steps.find((step) => step.unavailable)?.unavailable;
  const oldMode = first.status === "added" ? undefined : steps.find((step) => step.oldMode)?.oldMode;
  const newMode = status === "deleted" ? undefined : steps.findLast((step) => step.newMode)?.newMode;
  const file: FileDiff = {
    path: status === "deleted" ? oldPath : last.path,
    ...((status === "renamed" || status === "copied") && { oldPath }),
    status,
    binary,
    ...(oldMode && { oldMode }),
    ...(newMode && { newMode }),
    ...emptyContent(),
  };
  if (binary) return file;
  if (unavailable) {
    const total = (count: "additions" | "deletions"): number => steps.reduce((sum, step) => sum + step[count], 0);
    return { ...file, unavailable, additions: total("additions"), deletions: total("deletions") };
  }
  const hunks = composeHunks(
    steps.map((step) => step.hunks),
    last.path,
  );
  if (status === "modified" && hunks.length === 0 && oldMode === newMode) return undefined;
  return { ...file, ...contentOf(hunks) };
}

function netStatus(first: FileDiff, last: FileDiff): FileStatus {
  if (last.status === "deleted") return "deleted";
  if (first.status === "added" || first.status === "copied") return first.status;
  return (first.oldPath ?? first.path) === last.path ? "modified" : "renamed";
}
