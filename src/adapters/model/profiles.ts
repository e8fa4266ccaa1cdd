import type { Environment, Provider, Settings } from "../../settings/settings.ts";
import type { ChosenModels, ProfileOptions } from "./endpoint.ts";
import { PROVIDER_TABLE } from "./providers.ts";

/** In the order in which `auto` tries their keys. */
const AUTO_PROVIDERS = ["anthropic", "openai", "google", "openrouter", "gateway"] as const;
/** Other programs use these too, so they do not show that the user wants code sent to that provider. */
const AMBIGUOUS_KEYS = new Set(["ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"]);

export interface Credentials {
  /** `auto` remains when no key and no `baseURL` decide: the embedded model is then used, if there is one. */
  provider: Provider;
  /** The variable that holds the key, or should. Undefined when none is needed. */
  variable: string | undefined;
  present: boolean;
}

export function describeCredentials(settings: Pick<Settings, "provider" | "baseURL">, env: Environment): Credentials {
  const variablesSet = (name: Provider): string[] =>
    PROVIDER_TABLE[name].keyVariables?.filter((variable) => env[variable]?.trim()) ?? [];
  const keyed = AUTO_PROVIDERS.find((name) => variablesSet(name).some((variable) => !AMBIGUOUS_KEYS.has(variable)));
  const chosen = keyed ?? (settings.baseURL === undefined ? "auto" : "openai-compatible");
  const provider = settings.provider === "auto" ? chosen : settings.provider;

  const { keyVariables, keyIsOptional } = PROVIDER_TABLE[provider];
  const [variable] = variablesSet(provider);
  return { provider, variable: variable ?? (keyIsOptional ? undefined : keyVariables?.[0]), present: !!variable };
}

/** The models that a review would use. It needs no network, and no key if the provider is named. */
export function chooseModels(options: ProfileOptions): Promise<ChosenModels> {
  return PROVIDER_TABLE[describeCredentials(options.settings, options.env).provider].profiles(options);
}
