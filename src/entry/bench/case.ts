import type { Change, FileDiff } from "../../core/change.ts";
import type { Source } from "../../ports/source.ts";
import { diffCommits, openCommits } from "../../adapters/git/commits.ts";
import { readCommitMessages } from "../../adapters/git/log.ts";
import type { Repository } from "../../adapters/git/run.ts";

/** Lines of a file after the change. */
export interface Spot {
  path: string;
  startLine: number;
  endLine: number;
}

export interface Bug extends Spot {
  /** What is wrong. Only the judge is told. */
  summary: string;
  /** Other places where a comment on this bug would be right. */
  alsoAt: Spot[];
  /** Of a planted bug. */
  kind?: string;
  /** The commit that fixed it. */
  fix?: string;
}

/** A change with its known bugs. One without bugs is a control. */
export interface BenchCase {
  id: string;
  repo: string;
  bugs: Bug[];
  change: Change;
  /** The trees before and after the change, and nothing later. The caller closes it. */
  openSource(): Source;
}

export interface Extent {
  files: number;
  changedLines: number;
}

/** A case that may be chosen. Opening it can take a clone, so what is known beforehand is stated here. */
export interface Offer extends Partial<Extent> {
  id: string;
  /** Undefined when the commit turns out to make no case. */
  open(): Promise<BenchCase | undefined>;
}

export interface CaseSource {
  /** Where the cases and their labels come from, for the report. */
  description: string;
  offers: Offer[];
  /** What to say when no offer makes a case. */
  whenEmpty: string;
  close?(): Promise<void>;
}

export interface Commits {
  repository: Repository;
  base: string;
  head: string;
  /** A tree to review in place of that of `head`, under the same commit messages. */
  planted?: { repository: Repository; tree: string };
}

export async function openCase(
  labels: Pick<BenchCase, "id" | "repo" | "bugs">,
  { repository, base, head, planted = { repository, tree: head } }: Commits,
): Promise<BenchCase> {
  const [files, log] = await Promise.all([
    diffCommits(planted.repository, base, planted.tree),
    readCommitMessages(repository, { base, tip: head }),
  ]);
  const words = { label: labels.id, title: "", description: "", commitMessages: log };
  return {
    ...labels,
    change: { base, head, since: null, ...words, files, warnings: [] },
    openSource: () => openCommits(planted.repository, { base, head: planted.tree, trusted: base }),
  };
}

export async function withSource<Value>(benchCase: BenchCase, use: (source: Source) => Promise<Value>): Promise<Value> {
  const source = benchCase.openSource();
  try {
    return await use(source);
  } finally {
    await source.close();
  }
}

export function extentOf(files: FileDiff[]): Extent {
  return { files: files.length, changedLines: files.reduce((sum, file) => sum + file.additions + file.deletions, 0) };
}
