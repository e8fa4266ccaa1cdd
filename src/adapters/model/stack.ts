import type { Budget, Model, ModelProfile, ModelRequest, Models, Reply, Role } from "../../ports/model.ts";
import type { Usage } from "../../core/report.ts";
import { limitOf, type Settings } from "../../settings/settings.ts";
import { NO_USAGE } from "../../core/usage.ts";
import type { Warning } from "../../core/warning.ts";
import { ask, type Line } from "./ask.ts";
import type { ReplyCache } from "./cache/replies.ts";
import { createEmbedder } from "./embed.ts";
import type { Connection } from "./endpoint.ts";
import { createMeter, type Bill } from "./meter.ts";
import { readReply } from "./read-reply.ts";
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

export interface StackOptions {
  settings: Settings;
  cache: ReplyCache | undefined;
  budget: Budget | undefined;
  signal?: AbortSignal;
  onCall?: (event: CallEvent) => void;
}

/** Wraps an endpoint, from the outside in: reply cache, retries, budget. */
export function stackModels({ endpoint, profiles, warnings }: Connection, options: StackOptions): Models {
  const { settings, cache, budget, onCall } = options;
  const line: Line = {
    endpoint,
    meter: createMeter(budget, settings.timeoutSeconds),
    // A local model answers one call at a time, and the others' timeouts would run while they queue.
    retrier: createRetrier(profiles.review.small ? 1 : limitOf(settings, "reviewConcurrency")),
    windows: new Map(),
  };
  const orRunEnds = (signal: AbortSignal | undefined): AbortSignal =>
    AbortSignal.any([signal, options.signal].filter((each) => each !== undefined));

  const modelFor = (role: Role): Model => ({
    ask: (request) =>
      replayOrAsk(line, cache, profiles[role], { ...request, signal: orRunEnds(request.signal) }, (replayed, bill) =>
        onCall?.({ role, task: request.format.name, replayed, usage: bill.usage, elapsedMs: bill.elapsedMs }),
      ),
  });
  const embedder = profiles.embed && createEmbedder(line, cache, profiles.embed);

  return {
    profiles,
    review: modelFor("review"),
    verify: modelFor("verify"),
    triage: modelFor("triage"),
    deep: modelFor("deep"),
    embedder: embedder && { embed: (texts, signal) => embedder.embed(texts, orRunEnds(signal)) },
    usage: () => line.meter.usage(),
    warnings: () => [
      ...warnings,
      ...line.meter.warnings(),
      ...(cache?.warnings() ?? []),
      ...(line.keyWanted ? [KEY_WANTED] : []),
    ],
    async close() {
      await Promise.all([endpoint.close(), cache?.close()]);
    },
  };
}

async function replayOrAsk<T>(
  line: Line,
  cache: ReplyCache | undefined,
  profile: ModelProfile,
  request: ModelRequest<T>,
  onBill: (replayed: boolean, bill: Bill) => void,
): Promise<Reply<T>> {
  const { system, shared = "", user, format } = request;
  const key = [
    line.endpoint.identity,
    profile.id,
    format.name,
    JSON.stringify(format.jsonSchema),
    system,
    shared,
    user,
  ];
  const stored = await cache?.get(key);
  const replay = typeof stored?.reply === "string" ? readReply(stored.reply, format) : undefined;
  if (stored && replay?.ok) {
    onBill(true, stored);
    return { ok: true, value: replay.value, usage: NO_USAGE };
  }

  const result = await ask(line, profile, request);
  const { usage, elapsedMs } = result;
  if (usage.calls > 0) onBill(false, result);
  if (!result.ok) {
    const { cause, message, contextWindow } = result;
    if (result.keyWanted) line.keyWanted = true;
    return { ok: false, cause, message, ...(contextWindow && { contextWindow }), usage };
  }
  await cache?.put(key, { reply: result.value.text, usage, elapsedMs });
  return { ok: true, value: result.value.value, usage };
}
