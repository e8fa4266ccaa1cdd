import { ReticleError } from "../../core/error.ts";
import type { ModelProfiles, ModelProfile } from "../../ports/model.ts";
import type { Environment, Settings } from "../../settings/settings.ts";
import type { Warning } from "../../core/warning.ts";
import { describeCredentials } from "./credentials.ts";
import { profileOf } from "./hosted/profiles.ts";
import { HOSTED_PROVIDERS, isHosted, type HostedProvider } from "./providers.ts";

interface ProfileOptions {
  settings: Settings;
  env: Environment;
  untrustedPrices: string[];
}

/** The models that a review would use. It needs no network, and no key if the provider is named. */
export async function chooseModels(
  options: ProfileOptions,
): Promise<{ profiles: ModelProfiles | undefined; warnings: Warning[] }> {
  const { settings, env } = options;
  const { provider } = describeCredentials(settings, env);
  if (isHosted(provider)) return hostedProfiles(provider, options);
  if (provider === "none") return { profiles: undefined, warnings: [] };
  if (provider === "ollama") {
    const { ollamaProfiles } = await import("./ollama/profiles.ts");
    return { profiles: ollamaProfiles(settings), warnings: [] };
  }
  const { embeddedProfiles } = await import("./embedded/profiles.ts");
  const { profiles, onDisk } = await embeddedProfiles(settings, env);
  return { profiles: onDisk || provider === "embedded" ? profiles : undefined, warnings: [] };
}

export async function hostedProfiles(
  provider: HostedProvider,
  options: ProfileOptions,
): Promise<{ profiles: ModelProfiles; warnings: Warning[] }> {
  const { models } = options.settings;
  const { defaults } = HOSTED_PROVIDERS[provider];
  const review = models.review ?? defaults.review;
  if (review === undefined) {
    const what = provider === "azure" ? "a deployment" : "a model that the endpoint serves";
    throw new ReticleError(
      "settings",
      `The ${provider} provider has no default model. Name ${what} with --model or models.review.`,
    );
  }

  const warnings = new Map<string, Warning[]>();
  const profile = async (id: string): Promise<ModelProfile> => {
    const described = await profileOf(provider, id, options);
    warnings.set(id, described.warnings);
    return described.profile;
  };
  const profiles: ModelProfiles = {
    provider,
    review: await profile(review),
    verify: await profile(models.verify ?? defaults.verify ?? review),
    triage: await profile(models.triage ?? defaults.triage ?? review),
    deep: await profile(models.deep ?? defaults.deep ?? review),
    embed: models.embed === undefined ? undefined : await profile(models.embed),
  };
  return { profiles, warnings: [...warnings.values()].flat() };
}
