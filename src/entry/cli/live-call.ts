import { ReticleError } from "../../core/error.ts";
import type { ModelRequest } from "../../ports/model.ts";
import { finderRole } from "../../settings/settings.ts";
import { formatUsd } from "../../core/text.ts";
import { openModels } from "../../adapters/model/open.ts";
import type { LocalSettings } from "../run/settings.ts";
import type { Context } from "./command.ts";
import { downloadConsent, type DownloadFlags } from "./consent.ts";
import { openProgress } from "./progress.ts";
import type { LiveCall } from "./setup.ts";

const REQUEST: ModelRequest<true> = {
  system: "You answer in JSON.",
  user: 'Reply with {"ok": true}.',
  format: {
    name: "check",
    jsonSchema: {
      type: "object",
      properties: { ok: { type: "boolean" } },
      required: ["ok"],
      additionalProperties: false,
    },
    // Any JSON shows that the address, the key and the model work.
    read: () => true,
  },
  // Thinking counts as output, so even this reply needs some room.
  outputTokens: { wanted: 2048, floor: 256 },
};

/** One tiny call to the model that would read the change, past the reply cache. */
export async function tryModel(local: LocalSettings, flags: DownloadFlags, context: Context): Promise<LiveCall> {
  const { settings, untrustedPrices } = local;
  const { env, signal } = context;
  const progress = openProgress(context.stderr, signal);
  const download = downloadConsent(flags, context, progress);
  try {
    const models = await openModels({
      settings,
      env,
      untrustedPrices,
      cache: false,
      download,
      signal,
      onProgress: progress.show,
    });
    if (!models) {
      throw new ReticleError("model-unavailable", "There is no model to call. Set an API key, or name a --provider.");
    }
    const role = finderRole(settings);
    const reply = await models[role].ask({ ...REQUEST, signal });
    await models.close();
    const { usage } = reply;
    const cost = usage.costUsd === null ? "at an unknown price" : `for ${formatUsd(usage.costUsd)}`;
    return {
      ok: reply.ok,
      message: reply.ok ? `${models.profiles[role].id} answered, ${cost}.` : reply.message,
      usage,
    };
  } finally {
    progress.hide();
  }
}
