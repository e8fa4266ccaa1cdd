import type { ModelProfile, ModelProfiles, ModelRequest, ReplyFormat, Role } from "../ports/model.ts";
import type { Settings } from "../settings/settings.ts";
import type { OutputTokens } from "./prompt/token-limits.ts";

/** One kind of model step, fitted to the model that will do it. */
export interface Task<T> {
  role: Role;
  model: ModelProfile;
  system: string;
  output: OutputTokens;
  /** Loaded on first use, since a plan needs no schema. */
  format(): Promise<ReplyFormat<T>>;
  /** Stops before the deadline, so that what it found can still be verified. */
  stopsEarly?: true;
}

/** What varies from one call of a task to the next. */
export type TaskInput = Pick<ModelRequest<unknown>, "shared" | "prefix" | "user" | "maxCalls" | "keepBackUsd">;

/** The models that tasks are fitted to. A plan without a key has no provider. */
export type TaskModels = Pick<ModelProfiles, Role> & Partial<Pick<ModelProfiles, "provider">>;

/** What some calls of a task typically take. The estimate is the sum of these; the cap does not rest on them. */
export interface ExpectedCalls {
  task: Task<unknown>;
  count: number;
  /** Of one call, besides the system text. */
  inputBytes: number;
  /** The part of that which an earlier call has put in the provider's cache. */
  cachedBytes?: number;
  outputTokens: number;
}

const THINKING_TOKENS = { none: 0, minimal: 100, low: 500, medium: 1500, high: 3000, xhigh: 6000, max: 10_000 };

/** An allowance for the thinking of a finder's call, which is billed as output. Other tasks take a share of it. */
export function thinkingTokens({ provider, review }: TaskModels, { effort }: Settings): number {
  const thinksByDefault = provider !== undefined && provider !== "openai-compatible" && !review.small;
  return THINKING_TOKENS[effort ?? (thinksByDefault ? "high" : "none")];
}
