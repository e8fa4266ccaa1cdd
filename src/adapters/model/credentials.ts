import { ReticleError } from "../../core/error.ts";
import type { Environment, Provider, Settings } from "../../settings/settings.ts";
import { AUTO_PROVIDERS, HOSTED_PROVIDERS, isHosted, type HostedProvider } from "./providers.ts";

export interface Credentials {
  /** `auto` remains when no key and no `baseURL` decide: the embedded model is then used, if there is one. */
  provider: Provider;
  /** The variable that holds the key, or should. Undefined when none is needed. */
  variable: string | undefined;
  present: boolean;
}

export function describeCredentials(settings: Pick<Settings, "provider" | "baseURL">, env: Environment): Credentials {
  const provider = settings.provider === "auto" ? chooseProvider(settings.baseURL, env) : settings.provider;
  if (!isHosted(provider)) return { provider, variable: undefined, present: false };
  const variable = keyVariableSet(provider, env);
  if (variable !== undefined) return { provider, variable, present: true };
  const expected = provider === "openai-compatible" ? undefined : HOSTED_PROVIDERS[provider].keyVariables[0];
  return { provider, variable: expected, present: false };
}

/** Without the white space that pasting leaves around it. Undefined when blank, as an unset CI secret is. */
export function readSecret(env: Environment, variable: string): string | undefined {
  const secret = env[variable]?.trim();
  if (secret && !/^[!-~]+$/.test(secret)) {
    const message = `${variable} holds a space, a line break or another character that no key has. Paste the key again.`;
    throw new ReticleError("credentials", message);
  }
  return secret || undefined;
}

function chooseProvider(baseURL: string | undefined, env: Environment): Provider {
  const keyed = AUTO_PROVIDERS.find((provider) => keyVariableSet(provider, env));
  return keyed ?? (baseURL === undefined ? "auto" : "openai-compatible");
}

function keyVariableSet(provider: HostedProvider, env: Environment): string | undefined {
  return HOSTED_PROVIDERS[provider].keyVariables.find((variable) => env[variable]?.trim());
}
