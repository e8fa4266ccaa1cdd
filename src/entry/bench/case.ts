import type { Change } from "../../core/change.ts";
import type { Source } from "../../ports/source.ts";
import { diffCommits, openCommits } from "../../adapters/git/commits.ts";
import { readCommitMessages } from "../../adapters/git/log.ts";
import type { Repository } from "../../adapters/git/run.ts";
import { ReticleError } from "../../core/error.ts";
import { matchesGlob } from "../../core/glob.ts";
import type { Selection, Size } from "./options.ts";

/** By files rather than lines, since files are what the strategies pack, rank and leave out. */
export const MAX_FILES = { small: 5, medium: 25 };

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
  extent: Extent;
  /** The trees before and after the change, and nothing later. The caller closes it. */
  openSource(): Source;
}

export interface Extent {
  files: number;
  changedLines: number;
  size: Size;
}

/** A case that may be chosen. Opening it can take a clone, so what is known beforehand is stated here. */
interface Offer extends Partial<Extent> {
  id: string;
  set?: string;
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
  { size, ...labels }: Pick<BenchCase, "id" | "repo" | "bugs"> & { size?: Size },
  { repository, base, head, planted = { repository, tree: head } }: Commits,
): Promise<BenchCase> {
  const [files, log] = await Promise.all([
    diffCommits(planted.repository, base, planted.tree),
    readCommitMessages(repository, { base, tip: head }),
  ]);
  const words = { label: labels.id, title: "", description: "", commitMessages: log };
  const changedLines = files.reduce((sum, file) => sum + file.additions + file.deletions, 0);
  return {
    ...labels,
    extent: { files: files.length, changedLines, size: size ?? sizeOf(files.length) },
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

function sizeOf(files: number): Size {
  if (files <= MAX_FILES.small) return "small";
  return files <= MAX_FILES.medium ? "medium" : "large";
}

export interface Selected {
  cases: BenchCase[];
  /** Chosen, but not to be had. */
  unavailable: { id: string; reason: string }[];
}

/** Opens the offers that fit, in their order, until there are enough. */
export async function selectCases(
  source: CaseSource,
  selection: Selection,
  note: (message: string) => void,
): Promise<Selected> {
  const { count = Infinity } = selection;
  const selected: Selected = { cases: [], unavailable: [] };
  let passedOver = false;
  for (const offer of offersNamed(source.offers, selection)) {
    if (selected.cases.length + selected.unavailable.length >= count) break;
    try {
      const opened = fits(offer, selection) ? await offer.open() : "unfit";
      if (opened === "unfit" || (opened && !fits(opened.extent, selection))) passedOver = true;
      else if (opened) selected.cases.push(opened);
    } catch (error) {
      if (!(error instanceof ReticleError) || error.code === "interrupted") throw error;
      selected.unavailable.push({ id: offer.id, reason: error.message });
      note(`Leaving out ${offer.id}: ${error.message}`);
    }
  }
  if (selected.cases.length > 0) return selected;

  const [first] = selected.unavailable;
  if (first) throw new ReticleError("git", `No case could be opened. ${first.id}: ${first.reason}`);
  throw new ReticleError(
    "usage",
    passedOver ? "No case is of that size. Widen --size or --max-lines." : source.whenEmpty,
  );
}

function offersNamed(all: Offer[], { set, cases: patterns }: Selection): Offer[] {
  const offers = all.filter((offer) => !set || offer.set === set);
  if (set && offers.length === 0) throw new ReticleError("usage", `No case is in the set ${set}. Leave --set out.`);
  if (!patterns) return offers;
  const unknown = patterns.find((pattern) => !offers.some(({ id }) => matchesGlob(id, pattern)));
  if (unknown !== undefined) {
    throw new ReticleError(
      "usage",
      `No case ${set ? `in the set ${set} ` : ""}is named ${unknown}. \`--dry-run --format json\` lists the ids.`,
    );
  }
  return offers.filter(({ id }) => patterns.some((pattern) => matchesGlob(id, pattern)));
}

function fits({ files, changedLines = 0, size }: Partial<Extent>, { sizes, maxLines = Infinity }: Selection): boolean {
  return changedLines <= maxLines && (!sizes || files === undefined || sizes.includes(size ?? sizeOf(files)));
}
