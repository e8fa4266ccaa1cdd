import { STRATEGIES } from "../../settings/settings.ts";
import type { CommonOptions, InProcess, ModelOptions } from "../run/options.ts";

export const SOURCES = ["seeded", "mined", "manifest"] as const;
export const SETS = ["tuning", "sealed"] as const;
export const SIZES = ["small", "medium", "large"] as const;
export type Size = (typeof SIZES)[number];

/** The ways to read a change that can be compared. */
export const APPROACHES = [...STRATEGIES, "auto", "baseline", "baseline-lookups"] as const;
export type Approach = (typeof APPROACHES)[number];

/** Whether this is a way to review without reticle. */
export function isBaseline(approach: Approach): approach is "baseline" | "baseline-lookups" {
  return approach.startsWith("baseline");
}

export interface Selection {
  /** Ids, in which `*` stands for any text. */
  cases?: string[];
  set?: (typeof SETS)[number];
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
