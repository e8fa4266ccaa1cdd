import type { Change, ChangeOptions, FileDiff } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Source } from "../../ports/source.ts";
import type { Warning } from "../../core/warning.ts";
import { BlobReader } from "./blobs.ts";
import { type Checkout, openCheckout } from "./checkout.ts";
import { checkChosen, fromRoot, isChosen, namePaths } from "./chosen-paths.ts";
import { openCommits } from "./commits.ts";
import { compare } from "./compare.ts";
import { readCommitMessages } from "./log.ts";
import { chooseRange, type Range } from "./range.ts";
import { type Repository, runGit } from "./run.ts";
import { commitSnapshot, indexSnapshot, type Snapshot, sourceOf } from "./snapshots.ts";
import { withUntracked } from "./untracked.ts";
import { editedSubmodules, type Inventory, takeInventory, workingTreeSnapshot } from "./working-tree.ts";

export interface OpenedChange {
  change: Omit<Change, "since" | "title" | "description">;
  source: Source;
  root: string;
}

/** Where a change ends: a commit, the index or the working tree. */
interface End {
  source: Source;
  readFiles(): Promise<FileDiff[]>;
}

const MERGE_WARNING: Warning = {
  code: "merge-in-progress",
  message: "A merge is in progress, so the change may hold the other branch's work and unresolved conflicts.",
};

export async function openGitChange(here: Repository, options: ChangeOptions): Promise<OpenedChange> {
  const checkout = await openCheckout(here);
  const root = checkout.repository.cwd;
  const chosen = fromRoot(options.paths ?? [], { cwd: here.cwd, root, prefix: checkout.prefix });
  const toCommit = options.head !== undefined;
  const [range, inventory] = await Promise.all([
    chooseRange(checkout, options),
    toCommit || options.staged ? undefined : takeInventory(checkout.repository),
    options.staged ? refuseConflicts(checkout.repository) : undefined,
  ]);

  const { source, ...end } = inventory
    ? workingTreeEnd(checkout, range, chosen, inventory)
    : (toCommit ? commitEnd : indexEnd)(checkout, range, chosen);
  try {
    const [files, unread, commitMessages] = await Promise.all([
      end.readFiles(),
      inventory ? warnOfOtherRepositories(checkout.repository, inventory, chosen) : [],
      readCommitMessages(checkout.repository, range),
    ]);
    const warnings = [...unread, ...(await checkChosen(chosen, files, source))];
    if (checkout.merging && !toCommit) warnings.push(MERGE_WARNING);
    const head = toCommit ? range.tip : null;
    return { change: { base: range.base, head, label: range.label, commitMessages, files, warnings }, source, root };
  } catch (error) {
    await source.close();
    throw error;
  }
}

function commitEnd({ repository, emptyTree }: Checkout, range: Range, paths: string[]): End {
  const [base, head] = [range.base ?? emptyTree, range.tip ?? emptyTree];
  const source = openCommits(repository, { base, head, trusted: base });
  const readFiles = (): Promise<FileDiff[]> =>
    compare(repository, { command: "diff-tree", revisions: [base, head], paths }, source);
  return { source, readFiles };
}

function indexEnd({ repository, emptyTree }: Checkout, range: Range, paths: string[]): End {
  const base = range.base ?? emptyTree;
  const source = openFrom(repository, base, (blobs) => indexSnapshot(repository, blobs));
  const readFiles = (): Promise<FileDiff[]> =>
    compare(repository, { command: "diff-index", staged: true, revisions: [base], paths }, source);
  return { source, readFiles };
}

function workingTreeEnd(checkout: Checkout, range: Range, paths: string[], inventory: Inventory): End {
  const base = range.base ?? checkout.emptyTree;
  const source = openFrom(checkout.repository, base, (blobs) =>
    workingTreeSnapshot(checkout.repository, blobs, inventory),
  );
  const untracked = inventory.untracked.filter((path) => isChosen(path, paths));
  const readFiles = (): Promise<FileDiff[]> =>
    withUntracked(checkout, untracked, (repository) =>
      compare(repository, { command: "diff-index", revisions: [base], paths }, source),
    );
  return { source, readFiles };
}

async function warnOfOtherRepositories(
  repository: Repository,
  inventory: Inventory,
  chosen: string[],
): Promise<Warning[]> {
  const isWanted = (path: string): boolean => isChosen(path, chosen) || chosen.some((entry) => isChosen(entry, [path]));
  const nested = inventory.nestedRepositories.filter(isWanted);
  const edited = await editedSubmodules(repository, inventory.submodules.filter(isWanted));
  const warn = (code: string, cause: string, paths: string[]): Warning[] =>
    paths.length > 0 ? [{ code, message: `Not read, as ${cause}: ${namePaths(paths)}. Run a review inside it.` }] : [];
  return [
    ...warn("nested-repository", "each is a repository of its own", nested),
    ...warn("submodule-edits", "the uncommitted edits are inside a submodule", edited),
  ];
}

function openFrom(repository: Repository, baseCommit: string, openHead: (blobs: BlobReader) => Snapshot): Source {
  const blobs = new BlobReader(repository);
  const base = commitSnapshot(repository, blobs, baseCommit);
  return sourceOf({ base, trusted: base, head: openHead(blobs) }, blobs);
}

/** The index holds no single version of a file in conflict. */
async function refuseConflicts(repository: Repository): Promise<void> {
  const entries = (await runGit(repository, ["ls-files", "--unmerged", "-z"])).split("\0").slice(0, -1);
  const paths = new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)));
  if (paths.size === 0) return;
  throw new ReticleError(
    "git",
    `There are unresolved merge conflicts in ${namePaths([...paths])}. Resolve and stage them, or use --uncommitted.`,
  );
}
