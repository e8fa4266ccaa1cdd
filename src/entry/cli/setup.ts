import { ReticleError } from "../../core/error.ts";
import type { Usage } from "../../core/report.ts";
import type { Environment, Settings } from "../../settings/settings.ts";
import { priceRefusal, unpricedIn } from "../../settings/unpriced.ts";
import type { Warning } from "../../core/warning.ts";
import { describeCredentials, type Credentials } from "../../adapters/model/credentials.ts";
import { chooseModels } from "../../adapters/model/profiles.ts";
import { OPTIONS_ORIGIN, type LocalSettings } from "../run/settings.ts";
import { flagFor } from "./setting-flags.ts";

export interface LiveCall {
  ok: boolean;
  message: string;
  usage: Usage;
}

/** What `reticle check` prints, and its JSON as it stands. */
export interface Setup {
  version: 1;
  root: string;
  settings: Settings;
  origins: Record<string, string>;
  credentials: Credentials;
  /** The id that each role would use; null without a model. */
  models: Record<string, string> | null;
  learnings: number;
  warnings: Warning[];
  live?: LiveCall;
}

export async function describeSetup(local: LocalSettings, env: Environment): Promise<Setup> {
  const { settings, untrustedPrices, root } = local;
  const { profiles, warnings } = await chooseModels({ settings, env, untrustedPrices }).catch((error: unknown) => {
    // Whoever has yet to name a model still wants to see the rest.
    if (!(error instanceof ReticleError)) throw error;
    return { profiles: undefined, warnings: [{ code: error.code, message: error.message }] };
  });
  const refusal =
    profiles && settings.maxCostUsd !== undefined
      ? priceRefusal("maxCostUsd", unpricedIn(profiles, settings))
      : undefined;
  const origins = Object.entries(local.origins).map(([key, origin]): [string, string] => [
    key,
    origin === OPTIONS_ORIGIN ? `flag ${flagFor(key)}` : origin,
  ]);
  return {
    version: 1,
    root,
    // Some gateways take their key in the query.
    settings: { ...settings, baseURL: settings.baseURL?.replace(/\?.*/s, "?…") },
    origins: Object.fromEntries(origins),
    credentials: describeCredentials(settings, env),
    models: profiles
      ? { review: profiles.review.id, verify: profiles.verify.id, triage: profiles.triage.id, deep: profiles.deep.id }
      : null,
    learnings: local.learnings.length,
    warnings: [...local.warnings, ...warnings, ...(refusal ? [{ code: refusal.code, message: refusal.message }] : [])],
  };
}
