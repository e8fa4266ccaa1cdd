import { basename } from "node:path";
import { remotenessOf } from "../../../code/context/paths.ts";
import type { FileDiff } from "../../../core/change.ts";
import { fitBytes } from "../../../core/fence.ts";
import { renderDiff } from "../../../code/diff/render.ts";
import { DEFAULT_SETTINGS } from "../../../settings/settings.ts";
import { diffCommits, openCommits } from "../../../adapters/git/commits.ts";
import type { Repository } from "../../../adapters/git/run.ts";
import { redactDiffs, redactText } from "../../../code/secrets/redact.ts";
import { languageOf } from "../../../code/syntax/languages.ts";
import { triage } from "../../../review/triage/triage.ts";
import { openCase, type BenchCase, type Bug, type CaseSource, type Spot } from "../case.ts";
import { shuffled } from "../chance.ts";
import { findAccusations, isBareRevert } from "./accusations.ts";
import { caseIdOf, readHistory, type Commit } from "./history.ts";
import { traceBack } from "./trace.ts";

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
