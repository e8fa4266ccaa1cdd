import type { DownloadConsent } from "../../core/download.ts";
import type { Failure, ModelProfiles, ReplyFormat, TokenCounts } from "../../ports/model.ts";
import type { OnProgress } from "../../core/report.ts";
import type { Environment, Settings } from "../../settings/settings.ts";
import type { Warning } from "../../core/warning.ts";

export interface Call {
  model: string;
  system: string;
  shared: string | undefined;
  /** With today's date at its end. */
  user: string;
  format: Pick<ReplyFormat<unknown>, "name" | "jsonSchema">;
  maxOutputTokens: number;
  /** Fires on the call's timeout too. */
  signal: AbortSignal;
}

export interface CallFailure extends Failure {
  /** `now`: the endpoint has adapted its request. `later`: after a wait. `never`: nor will any other call work. */
  retry: "now" | "later" | "no" | "never";
  retryAfterMs?: number;
  /** The endpoint turned the call away for lack of a key, and none was sent. */
  keyWanted?: true;
}

/** `tokens` is undefined when the call may have been billed for an unknown amount, and zero when it was turned away. */
export type Answer<T> = ({ ok: true; value: T } | CallFailure) & {
  tokens: TokenCounts | undefined;
  /** The counts are too low to be true, as a proxy's placeholders are. A budget then keeps the whole reservation. */
  doubtful?: boolean;
};

/** One provider's wire. It makes exactly one request a call and never rejects; cache, retries and budget wrap it. */
export interface Endpoint {
  /** Tells endpoints apart in the reply cache. Holds no secret. */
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

/** An endpoint that is ready, with the models that it will really use. */
export interface Connection {
  endpoint: Endpoint;
  profiles: ModelProfiles;
  warnings: Warning[];
}
