import type { Settings } from "../../settings/settings.ts";
import type { PassLimits } from "./fill.ts";
import type { Layout, Piece } from "./pass.ts";

export interface PackInput {
  /** A piece a file, most relevant first. */
  ranked: Piece[];
  limits: PassLimits;
  /** The most of one file that the `triage` model reads in a call. */
  summaryInputBytes: number;
  settings: Settings;
  /** How well each file of `ranked` matches the change's description. Undefined when it has none. */
  scoreRelevance(): Promise<number[] | undefined>;
}

export interface Packed extends Layout {
  /** These are summarised first. The passes are then provisional: the real summaries decide them. */
  toSummarise?: Piece[];
}

/** One way to decide what the finder reads. Every file of the input ends up in a pass, or left out with a reason. */
export interface PackingStrategy {
  blindSpot: string;
  pack(input: PackInput): Packed | Promise<Packed>;
}
