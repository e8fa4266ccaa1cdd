import { basename } from "node:path";
import { remotenessOf } from "../../../code/context/paths.ts";
import type { FileDiff, LineRange } from "../../../core/change.ts";
import { fitBytes } from "../../../core/fence.ts";
import { renderDiff } from "../../../code/diff/render.ts";
import { DEFAULT_SETTINGS } from "../../../settings/settings.ts";
import { diffCommits, openCommits } from "../../../adapters/git/commits.ts";
import { runGit, type Repository } from "../../../adapters/git/run.ts";
import { redactDiffs, redactText } from "../../../code/secrets/redact.ts";
import { languageOf } from "../../../code/syntax/languages.ts";
import { triage } from "../../../review/triage/triage.ts";
import { openCase, type BenchCase, type Bug, type CaseSource, type Spot } from "../case.ts";
import { shuffled } from "../statistics.ts";
import { caseIdOf, readHistory, type Commit } from "./history.ts";
import { linesOf } from "../../../code/diff/hunk.ts";
import { unquote } from "../../../code/diff/header-paths.ts";

const RECENT_COMMITS = 10_000;
/** A fix of more files is a rewrite, and its lines say little of where the bug was. */
const MAX_FIXED_FILES = 20;
const MAX_MESSAGE_BYTES = 2000;
const MAX_PATCH_BYTES = 4000;

/** Commits that a later fix or revert names as the cause. There are no controls: nothing says that a commit is sound. */
export async function openMined(repository: Repository, seed: string): Promise<CaseSource> {
  const fixesByCulprit = new Map<Commit, Commit[]>();
  for (const { fix, culprit } of findAccusations(await readHistory(repository, RECENT_COMMITS))) {
    fixesByCulprit.set(culprit, [...(fixesByCulprit.get(culprit) ?? []), fix]);
  }
  const culprits = shuffled([...fixesByCulprit], seed, ([{ id }]) => id).toSorted(
    ([, some], [, others]) => Number(some.every(isBareRevert)) - Number(others.every(isBareRevert)),
  );
  return {
    description: `Commits of ${basename(repository.cwd)} that a later fix or revert names as the cause.`,
    offers: culprits.map(([culprit, fixes]) => ({
      id: caseIdOf(culprit),
      open: () => mineCase(repository, culprit, fixes),
    })),
    whenEmpty:
      'No fix here names the commit whose code it mends, as "Fixes: ID" or "introduced in ID" would. Use --source seeded.',
  };
}

async function mineCase(repository: Repository, culprit: Commit, fixes: Commit[]): Promise<BenchCase | undefined> {
  const bugs: Bug[] = [];
  for (const fix of fixes) {
    const bug = await bugMendedBy(repository, fix, culprit);
    if (bug) bugs.push(bug);
  }
  if (bugs.length === 0) return undefined;
  const labels = { id: caseIdOf(culprit), repo: basename(repository.cwd), bugs };
  return openCase(labels, { repository, base: culprit.parent, head: culprit.id });
}

async function bugMendedBy(repository: Repository, fix: Commit, culprit: Commit): Promise<Bug | undefined> {
  const files = await readFixedCode(repository, fix);
  const spots: Spot[] = [];
  const mended: FileDiff[] = [];
  for (const file of files.length > MAX_FIXED_FILES ? [] : files) {
    const traced = await traceBack(repository, file, { culprit: culprit.id, beforeFix: fix.parent });
    spots.push(...traced);
    if (traced.length > 0) mended.push(file);
  }
  const [main, ...alsoAt] = spots.toSorted((a, b) => b.endLine - b.startLine - (a.endLine - a.startLine));
  if (!main) return undefined;

  const message = fitBytes(await redactText(fix.message), MAX_MESSAGE_BYTES);
  const patch = fitBytes(mended.map(renderDiff).join(""), MAX_PATCH_BYTES);
  return {
    ...main,
    alsoAt,
    fix: fix.id,
    summary: `The bug is what this later commit mended.\n\n${message}\n\n${patch}`,
  };
}

/** The fix's edits to the product's own code, with secrets masked, since the judge will read them. */
async function readFixedCode(repository: Repository, { id, parent }: Commit): Promise<FileDiff[]> {
  const isCode = ({ path }: FileDiff): boolean => !!languageOf(path) && remotenessOf(path) === 0;
  const files = (await diffCommits(repository, parent, id)).filter(isCode);
  const source = openCommits(repository, { base: parent, head: id, trusted: parent });
  try {
    return await redactDiffs((await triage(files, DEFAULT_SETTINGS, source)).kept, source);
  } finally {
    await source.close();
  }
}

/** A commit that names an earlier one as the cause of what it mends. */
interface Accusation {
  fix: Commit;
  culprit: Commit;
}

const COMMIT_ID = String.raw`(?:commit\s+)?(?:https?://\S+/commit/)?(?<id>[\da-f]{7,64})\b`;
const PULL_REQUEST = String.raw`(?:PR\s*|pull request\s+)?(?:#|https?://\S+/pull/)(?<number>\d+)\b`;
const CAUSED = String.raw`(?:introduced|caused|broken?|regressed|regression)[\s-]+(?:in|by|with|since|from):?\s+`;
/** Functions are "introduced in" commits too, so that word needs one of these in its paragraph or the subject. */
const TROUBLE = /\b(?:fix|bug|regress|br[eo]a?k|crash|leak|race|deadlock|fail|error|issue|problem|typo|mistake|wrong)/i;

const PATTERNS = [
  // `Fixes: #12` names an issue, not a cause.
  String.raw`^\s*Fixes:?\s+${COMMIT_ID}`,
  String.raw`\bThis reverts\s+${COMMIT_ID}`,
  String.raw`\b${CAUSED}(?:${COMMIT_ID}|${PULL_REQUEST})`,
].map((pattern) => new RegExp(pattern, "gim"));

/** To revert a revert is to bring a change back, not to blame one. */
const REVERT = /^Revert\b/;
const SHORTEST_ID = 7;

/** `history` is newest first. */
function findAccusations(history: Commit[]): Accusation[] {
  const byName = new Map<string, Commit>();
  const accusations: Accusation[] = [];
  for (const commit of history.toReversed()) {
    for (const culprit of new Set(namedIn(commit.message, byName))) {
      if (!REVERT.test(culprit.message)) accusations.push({ fix: commit, culprit });
    }
    byName.set(commit.id.slice(0, SHORTEST_ID), commit);
    // A squashed pull request has its number at the end of its subject.
    const [, pullRequest] = /^.*\((#\d+)\)(?:\n|$)/.exec(commit.message) ?? [];
    if (pullRequest) byName.set(pullRequest, commit);
  }
  return accusations;
}

/** A revert that gives no reason may have mended no bug, and tells a judge little. */
function isBareRevert({ message }: Commit): boolean {
  const [, ...body] = message.split("\n");
  const isRevert = body.some((line) => line.startsWith("This reverts"));
  return isRevert && body.every((line) => /^(?:This reverts commit \w+\.?|[\w-]+: .*|\s*)$/.test(line));
}

function namedIn(message: string, earlier: Map<string, Commit>): Commit[] {
  const [subject = "", ...body] = message.split("\n\n");
  const matches = [subject, ...body].flatMap((paragraph) =>
    PATTERNS.flatMap((pattern) => [...paragraph.matchAll(pattern)]).filter(
      ([words]) => !/^introduced/i.test(words) || TROUBLE.test(subject) || TROUBLE.test(paragraph),
    ),
  );
  return matches.flatMap(({ groups }) => {
    const id = groups?.id?.toLowerCase();
    const commit = earlier.get(id?.slice(0, SHORTEST_ID) ?? `#${groups?.number}`);
    return commit?.id.startsWith(id ?? "") ? [commit] : [];
  });
}

/** Lines this close together are one place. */
const MAX_GAP_LINES = 3;

/** The lines that a fix touched in one file and that `culprit` wrote, as they were numbered in `culprit`. */
async function traceBack(
  repository: Repository,
  file: FileDiff,
  commits: { culprit: string; beforeFix: string },
): Promise<Spot[]> {
  const { culprit, beforeFix } = commits;
  const ranges = joinNear(touchedLines(file), 0).flatMap(([first, last]) => ["-L", `${first},${last}`]);
  if (ranges.length === 0) return [];
  const pinned = ["--line-porcelain", "--no-textconv", "--ignore-revs-file="];
  const span = [`${culprit}^..${beforeFix}`, "--", file.oldPath ?? file.path];
  const blame = await runGit(repository, ["blame", ...pinned, ...ranges, ...span]);

  const linesByPath = new Map<string, number[]>();
  for (const [, line, path = "", code = ""] of blame.matchAll(entriesOf(culprit))) {
    if (/\w/.test(code)) linesByPath.set(path, [...(linesByPath.get(path) ?? []), Number(line)]);
  }
  return [...linesByPath].flatMap(([path, lines]) =>
    joinNear(lines, MAX_GAP_LINES).map(([startLine, endLine]) => ({ path: unquote(path), startLine, endLine })),
  );
}

/** An entry of the blame: the line's number in that commit, the file's name then, and the line. */
function entriesOf(commit: string): RegExp {
  return new RegExp(String.raw`^${commit} (\d+) .*\n(?:[^\t].*\n)*?filename (.+)\n\t(.*)`, "gm");
}

/** The lines that were deleted or replaced, and those on both sides of a bare insertion. */
function touchedLines({ hunks }: FileDiff): number[] {
  return hunks.flatMap((hunk) => {
    const lines = [...linesOf(hunk)];
    const isOld = (line: number): boolean => line >= hunk.oldStart && line < hunk.oldStart + hunk.oldCount;
    return lines.flatMap(({ marker, oldLine }, index) => {
      if (marker === "-") return [oldLine];
      const opensInsertion = marker === "+" && (lines[index - 1]?.marker ?? " ") === " ";
      return opensInsertion ? [oldLine - 1, oldLine].filter(isOld) : [];
    });
  });
}

function joinNear(lines: number[], maxGap: number): LineRange[] {
  const ranges: LineRange[] = [];
  for (const line of lines.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && line <= last[1] + maxGap + 1) last[1] = line;
    else ranges.push([line, line]);
  }
  return ranges;
}
