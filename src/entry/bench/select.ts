import { ReticleError } from "../../core/error.ts";
import { matchesGlob } from "../../core/glob.ts";
import type { OnProgress } from "../../core/report.ts";
import { extentOf, type BenchCase, type CaseSource, type Extent, type Offer } from "./case.ts";
import type { Selection } from "./options.ts";
import { sizeOf } from "./sizes.ts";

export interface Selected {
  cases: BenchCase[];
  /** Chosen, but not to be had. */
  unavailable: { id: string; reason: string }[];
}

/** Opens the offers that fit, in their order, until there are enough. */
export async function selectCases(source: CaseSource, selection: Selection, onProgress: OnProgress): Promise<Selected> {
  const { count = Infinity } = selection;
  const selected: Selected = { cases: [], unavailable: [] };
  let passedOver = false;
  for (const offer of offersNamed(source.offers, selection.cases)) {
    if (selected.cases.length + selected.unavailable.length >= count) break;
    try {
      const opened = fits(offer, selection) ? await offer.open() : "unfit";
      if (opened === "unfit" || (opened && !fits(extentOf(opened.change.files), selection))) passedOver = true;
      else if (opened) selected.cases.push(opened);
    } catch (error) {
      if (!(error instanceof ReticleError) || error.code === "interrupted") throw error;
      selected.unavailable.push({ id: offer.id, reason: error.message });
      onProgress({ kind: "note", message: `Leaving out ${offer.id}: ${error.message}` });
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

function offersNamed(offers: Offer[], patterns: string[] | undefined): Offer[] {
  if (!patterns) return offers;
  const unknown = patterns.find((pattern) => !offers.some(({ id }) => matchesGlob(id, pattern)));
  if (unknown !== undefined) {
    throw new ReticleError("usage", `No case is named ${unknown}. \`--dry-run --format json\` lists the ids.`);
  }
  return offers.filter(({ id }) => patterns.some((pattern) => matchesGlob(id, pattern)));
}

function fits({ files, changedLines = 0 }: Partial<Extent>, { sizes, maxLines = Infinity }: Selection): boolean {
  return changedLines <= maxLines && (!sizes || files === undefined || sizes.includes(sizeOf(files)));
}
