import type { Usage } from "../../core/report.ts";
import { NO_USAGE } from "../../core/usage.ts";
import type { Warning } from "../../core/warning.ts";
import type { Budget, Model, Models, Role } from "../../ports/model.ts";
import type { Settings } from "../../settings/settings.ts";
import { ask, type ModelClient } from "./ask.ts";
import type { ReplyCache } from "./cache.ts";
import { embed } from "./embed.ts";
import type { Connection } from "./endpoint.ts";
import { createMeter } from "./meter.ts";
import { createRetrier } from "./retry.ts";

const KEY_WANTED: Warning = { code: "key-wanted", message: "This endpoint does not work without a key." };

/** One request with its retries. A replayed one carries the usage and time of the original. */
export interface CallEvent {
  role: Role;
  /** The name of the reply's format, such as `find`. */
  task: string;
  replayed: boolean;
  usage: Usage;
  elapsedMs: number;
}

interface StackOptions {
  settings: Settings;
  cache: ReplyCache | undefined;
  budget: Budget | undefined;
  signal?: AbortSignal;
  onCall?: (event: CallEvent) => void;
}

/** Wraps an endpoint, from the outside in: reply cache, masking, retries, budget. */
export function stackModels({ endpoint, profiles, warnings }: Connection, options: StackOptions): Models {
  const { settings, cache, budget, onCall } = options;
  const meter = createMeter(budget, settings.timeoutSeconds);
  // A local model answers one call at a time, and the others' timeouts would run while they queue.
  const retrier = createRetrier(profiles.review.small ? 1 : settings.reviewConcurrency);
  const client: ModelClient = { endpoint, cache, meter, retrier, windows: new Map() };
  const orRunEnds = (signal: AbortSignal | undefined): AbortSignal =>
    AbortSignal.any([signal, options.signal].filter((each) => each !== undefined));
  let keyWanted = false;

  const modelFor = (role: Role): Model => ({
    async ask(request) {
      const result = await ask(client, profiles[role], { ...request, signal: orRunEnds(request.signal) });
      const { usage, elapsedMs, replayed = false } = result;
      if (replayed || usage.calls > 0) onCall?.({ role, task: request.format.name, replayed, usage, elapsedMs });
      if (result.ok) return { ok: true, value: result.value, usage: replayed ? NO_USAGE : usage };
      const { cause, message, contextWindow } = result;
      if (result.keyWanted) keyWanted = true;
      return { ok: false, cause, message, ...(contextWindow && { contextWindow }), usage };
    },
  });
  const embedding = profiles.embed;

  return {
    profiles,
    review: modelFor("review"),
    verify: modelFor("verify"),
    triage: modelFor("triage"),
    deep: modelFor("deep"),
    embedder: embedding && { embed: (texts, signal) => embed(client, embedding, texts, orRunEnds(signal)) },
    usage: () => meter.usage(),
    warnings: () => [
      ...warnings,
      ...meter.warnings(),
      ...(cache?.warnings() ?? []),
      ...(keyWanted ? [KEY_WANTED] : []),
    ],
    keyWanted: () => keyWanted,
    async close() {
      await Promise.all([endpoint.close(), cache?.close()]);
    },
  };
}
