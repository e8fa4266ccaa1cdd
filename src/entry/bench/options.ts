import { STRATEGIES } from "../../settings/settings.ts";
import type { CommonOptions, InProcess, ModelOptions } from "../run/options.ts";

export const SOURCES = ["seeded", "mined", "manifest"] as const;

/** The ways to read a change that can be compared. */
export const APPROACHES = [...STRATEGIES, "auto", "baseline"] as const;
export type Approach = (typeof APPROACHES)[number];

export interface Selection {
  /** Ids, in which `*` stands for any text. */
  cases?: string[];
  sizes?: Size[];
  maxLines?: number;
  count?: number;
  seed: string;
}

export interface BenchOptions extends InProcess<CommonOptions>, ModelOptions, Selection {
  source: (typeof SOURCES)[number];
  /** A file to use in place of the shipped manifest. */
  manifest?: string;
  /** A folder that holds the manifest's repositories. With it, nothing is cloned. */
  repos?: string;
  approaches: Approach[];
  /** The finders to compare; that of the settings by default. */
  models?: string[];
  /** A model id; the verifier by default. False matches by location only. */
  judge?: string | false;
  /** For the whole run. `maxCostUsd` in the settings still caps each review. */
  budgetUsd?: number;
  /** Reviews at once. */
  concurrency: number;
  dryRun: boolean;
}

export const SIZES = ["small", "medium", "large"] as const;
export type Size = (typeof SIZES)[number];

const MAX_SMALL_FILES = 5;
const MAX_MEDIUM_FILES = 25;

export const SIZE_RANGES: Record<Size, string> = {
  small: `up to ${MAX_SMALL_FILES} files`,
  medium: `${MAX_SMALL_FILES + 1} to ${MAX_MEDIUM_FILES} files`,
  large: `over ${MAX_MEDIUM_FILES} files`,
};

/** By files rather than lines, since files are what the strategies pack, rank and leave out. */
export function sizeOf(files: number): Size {
  if (files <= MAX_SMALL_FILES) return "small";
  return files <= MAX_MEDIUM_FILES ? "medium" : "large";
}
