import type { Change } from "../../core/change.ts";
import type { Warning } from "../../core/warning.ts";
import type { Settings } from "../../settings/settings.ts";
import type { ModelSession } from "../model-session.ts";
import type { ExpectedCalls, TaskModels } from "../task.ts";
import type { PassLimits } from "./fill.ts";
import type { Layout, Piece } from "./pass.ts";

export interface PackInput {
  /** A piece a file, most relevant first. */
  ranked: Piece[];
  limits: PassLimits;
  change: Change;
  settings: Settings;
  profiles: TaskModels;
  /** How well each file of `ranked` matches the change's description. Undefined when it has none. */
  scoreRelevance(): Promise<number[] | undefined>;
}

export interface Packed extends Layout {
  /** The calls that `prepare` will make. */
  preparation?: ExpectedCalls[];
  readVia?: "summary";
}

export interface Prepared extends Layout {
  faults: string[];
  warnings: Warning[];
}

/** One way to decide what the finder reads. Every file of the input ends up in a pass, or left out with a reason. */
export interface PackingStrategy {
  blindSpot: string;
  /** What a plan should add about this strategy. */
  planWarning?: Warning;
  pack(input: PackInput): Packed | Promise<Packed>;
  /** Where a model has a say, the plan's passes are provisional and this decides them. It leaves `keepBackUsd` unspent. */
  prepare?(input: PackInput, models: ModelSession, keepBackUsd: number): Promise<Prepared>;
}
