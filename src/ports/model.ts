import type { AgentTask, ModelsUsed, Usage } from "../core/report.ts";
import type { Warning } from "../core/warning.ts";
import type { Memo } from "./memo.ts";

export type Role = "review" | "verify" | "triage" | "deep";

export interface TokenCounts {
  /** All input, cache reads and writes included. */
  inputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  outputTokens: number;
}

export interface Price {
  /** What one call of this size costs, at the tier that it reaches. */
  costUsd(tokens: TokenCounts): number;
  /** The most that one call can cost: a token a byte, at the cache-write price, plus the whole output limit. */
  worstCaseUsd(inputBytes: number, maxOutputTokens: number): number;
}

/** What is known of a model without a key or a call. */
export interface ModelProfile {
  id: string;
  contextWindow: number;
  maxOutputTokens: number;
  /** Undefined when unknown, which is not the same as free. */
  price: Price | undefined;
  /** A model on the user's own hardware: it gets short prompts, and one call at a time. */
  small: boolean;
  /** How often it may ask for code in one task, where that is less than the task would allow. */
  maxLookupRounds?: number;
}

/** The models that a run would use. */
export interface ModelProfiles extends Record<Role, ModelProfile> {
  provider: ModelsUsed["provider"];
  embed: Pick<ModelProfile, "id" | "price"> | undefined;
}

export interface ReplyFormat<T> {
  name: string;
  /** In the subset that every provider takes: all fields required, no bounds, `$ref` or `oneOf`. */
  jsonSchema: Record<string, unknown>;
  /** Reads parsed JSON leniently. Undefined means that it is not a reply of this kind. */
  read(json: unknown): T | undefined;
  /** Whether a value lets the change pass. Amid prose, such a value may be a quoted example, and is asked for again. */
  isAllClear?(value: T): boolean;
  /**
   * Tells the model what could not be read of a value that is usable in part. It is asked again; if that does not help,
   * the value is handed out, but never cached.
   */
  flaw?(value: T): string | undefined;
  /** Joins two answers to one request without loss. Without it, answers that differ are asked for again. */
  join?(earlier: T, later: T): T;
}

export interface ModelRequest<T> {
  /** The same bytes on every call of a stage: the prefix that providers cache. */
  system: string;
  /** Text that all passes of this run share. It follows `system` as user content, and is cached with it. */
  shared?: string;
  /** Text that a few calls share, such as the claims on one file. It follows `shared`, and is cached too. */
  prefix?: string;
  /** The one-off part, never marked for caching. Today's date is added after it, outside every cache key. */
  user: string;
  /** The version of the change that it is about. */
  head?: string;
  format: ReplyFormat<T>;
  /** The room to ask for, and the least that is worth a call when money or the window is short. */
  outputTokens: { wanted: number; floor: number };
  /** Provider calls that this request may make, retries included; 3 unless given. Adapting to an endpoint is extra. */
  maxCalls?: number;
  /** Money that must stay unreserved, for the calls that follow this one. */
  keepBackUsd?: number;
  signal?: AbortSignal;
}

export type FailureCause =
  /** The prompt does not fit, or the server cut it: a smaller one may work. */
  | "too-long"
  /** The reply was cut off, even with more room: a smaller pass may work. */
  | "truncated"
  | "malformed"
  | "refused"
  /** Network, overload, timeout, a bad key, a spent quota, or a run that has given up on the endpoint. */
  | "unavailable"
  | "cost-cap"
  | "interrupted";

export interface Failure {
  ok: false;
  cause: FailureCause;
  /** One line that names the cause and the cure, free of keys. */
  message: string;
  /** The real window, where a `too-long` error reveals it. */
  contextWindow?: number;
  /** The request was left for the caller to answer. */
  waiting?: AgentTask;
}

/** `usage` covers every call that the request made, failed ones too. */
export type Reply<T> = ({ ok: true; value: T } | Failure) & { usage: Usage };

export interface Model {
  /** Never rejects: a failure is a value. Secrets in the reply are masked. */
  ask<T>(request: ModelRequest<T>): Promise<Reply<T>>;
}

export interface Embedder {
  /** One vector a text, in order. Never rejects. */
  embed(texts: string[], signal?: AbortSignal): Promise<Reply<number[][]>>;
}

/** The models of one run, behind its reply cache, retries and budget. */
export interface Models extends Record<Role, Model> {
  profiles: ModelProfiles;
  embedder: Embedder | undefined;
  /** Only where a review takes several runs: keeps what they build from one version of the change, until it ends. */
  memoFor?(head: string): Memo;
  /** Everything used so far. */
  usage(): Usage;
  /** What the report should say about these models. */
  warnings(): Warning[];
  /** Whether the endpoint turned a call away for want of a key. */
  keyWanted(): boolean;
  close(): Promise<void>;
}

export interface Reservation {
  /** Releases the reservation and records what was really spent. */
  settle(costUsd: number): Promise<void>;
}

export interface BudgetRequest {
  /** As much as is free is granted, from `minUsd` up to `maxUsd`. */
  minUsd: number;
  maxUsd: number;
  keepBackUsd: number;
  signal?: AbortSignal;
}

/** Asynchronous, because workers share one. */
export interface Budget {
  /** Waits for other reservations to settle. Undefined once it is plain that `minUsd` will not be free, or on abort. */
  reserve(request: BudgetRequest): Promise<(Reservation & { grantedUsd: number }) | undefined>;
}
