import type { DownloadConsent } from "../../core/download.ts";
import type { Failure, ModelProfiles, ReplyFormat, TokenCounts, FailureCause } from "../../ports/model.ts";
import type { OnProgress } from "../../core/report.ts";
import type { Environment, Settings } from "../../settings/settings.ts";
import type { Warning } from "../../core/warning.ts";

export interface Watch {
  /** Fires on the call's timeout too. */
  signal: AbortSignal;
  /** To be called whenever the endpoint sends anything: it restarts the timeout. */
  onActivity: () => void;
}

export interface Call extends Watch {
  model: string;
  system: string;
  shared?: string;
  prefix?: string;
  /** With today's date at its end. */
  user: string;
  format: Pick<ReplyFormat<unknown>, "name" | "jsonSchema">;
  maxOutputTokens: number;
}

/** Many chat templates insist that roles alternate, so the shared texts open the one user message. */
export function userMessage({ shared, prefix, user }: Pick<Call, "shared" | "prefix" | "user">): string {
  return [shared, prefix, user].filter(Boolean).join("\n\n");
}

export interface CallFailure extends Failure {
  /** `now`: the endpoint has adapted its request. `later`: after a wait. `never`: nor will any other call work. */
  retry: "now" | "later" | "no" | "never";
  retryAfterMs?: number;
  /** The endpoint has too many calls at once. */
  throttled?: boolean;
  /** If the retries do not help, no other call will work either. */
  quotaSpent?: true;
  /** A part of the reply could be read, so the model itself works. */
  answered?: true;
  /** The endpoint turned the call away for lack of a key, and none was sent. */
  keyWanted?: true;
}

/** `tokens` is undefined when the call may have been billed for an unknown amount, and zero when it was turned away. */
export type Answer<T> = ({ ok: true; value: T } | CallFailure) & {
  tokens: TokenCounts | undefined;
  /** The counts are too low to be true, as a proxy's placeholders are. A budget then keeps the whole reservation. */
  doubtful?: boolean;
  /** Output, counted in `tokens`, that the endpoint reports apart from the reply. The output limit may not bind it. */
  hiddenTokens?: number;
  /** What the endpoint says that it charged. */
  chargedUsd?: number;
};

/** One provider's wire. It makes exactly one request a call and never rejects; cache, retries and budget wrap it. */
export interface Endpoint {
  /** Tells endpoints apart in the reply cache. It may hold a header's value, so only its hash is ever kept. */
  readonly identity: string;
  /** Set where `embed` takes only a few texts at a time. */
  readonly maxTextsPerEmbedding?: number;
  /** The reply's raw text. A reply that hit the output limit is a `truncated` failure. */
  complete(call: Call): Promise<Answer<string>>;
  embed(model: string, texts: string[], signal: AbortSignal): Promise<Answer<number[][]>>;
  close(): Promise<void>;
}

export interface ConnectOptions {
  settings: Settings;
  env: Environment;
  download?: DownloadConsent;
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

export interface ProfileOptions {
  settings: Settings;
  env: Environment;
  /** Ids whose `modelPrices` entry comes from a source that may not lower a known price. */
  untrustedPrices: string[];
}

export interface ChosenModels {
  profiles: ModelProfiles | undefined;
  warnings: Warning[];
}

/** An endpoint that is ready, with the models that it will really use. */
export interface Connection {
  endpoint: Endpoint;
  profiles: ModelProfiles;
  warnings: Warning[];
}

/** The usage of a call that was turned away. */
export const NO_TOKENS: Readonly<TokenCounts> = { inputTokens: 0, outputTokens: 0 };

export function failure(cause: FailureCause, retry: CallFailure["retry"], message: string): CallFailure {
  return { ok: false, cause, retry, message };
}

export const INTERRUPTED: Readonly<CallFailure> = failure("interrupted", "no", "The run was interrupted.");
