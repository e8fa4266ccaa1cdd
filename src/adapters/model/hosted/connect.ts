import { ReticleError } from "../../../core/error.ts";
import { createFetch } from "../../net/fetch.ts";
import { describeCredentials, readSecret } from "../credentials.ts";
import type { ConnectOptions, Endpoint } from "../endpoint.ts";
import { HOSTED_PROVIDERS, type HostedProvider } from "../providers.ts";
import { addressOf } from "./address.ts";
import { createHostedEndpoint } from "./endpoint.ts";
import type { Access, Wire } from "./request.ts";

/** Only the SDK of the provider in use is loaded. */
const WIRES: Record<HostedProvider, (access: Access) => Promise<Wire>> = {
  anthropic: async (access) => (await import("./wires/anthropic.ts")).anthropicWire(access),
  openai: async (access) => (await import("./wires/openai.ts")).openaiWire(access),
  google: async (access) => (await import("./wires/google.ts")).googleWire(access),
  bedrock: async (access) => (await import("./wires/bedrock.ts")).bedrockWire(access),
  azure: async (access) => (await import("./wires/azure.ts")).azureWire(access),
  openrouter: async (access) => (await import("./wires/openrouter.ts")).openrouterWire(access),
  gateway: async (access) => (await import("./wires/gateway.ts")).gatewayWire(access),
  "openai-compatible": async (access) => (await import("./wires/compatible.ts")).compatibleWire(access),
};

export async function connectHosted(provider: HostedProvider, { settings, env }: ConnectOptions): Promise<Endpoint> {
  const { keyVariables } = HOSTED_PROVIDERS[provider];
  const { variable } = describeCredentials({ provider }, env);
  const key = variable === undefined ? "" : readSecret(env, variable);
  if (key === undefined) {
    throw new ReticleError("credentials", `The ${provider} provider needs a key. Set ${keyVariables.join(" or ")}.`);
  }

  const { baseURL, host, query, isStandard } = addressOf(provider, settings.baseURL, env);
  const wire = await WIRES[provider]({ baseURL, key, variable, env });
  if (settings.models.embed !== undefined && !wire.embedding) {
    throw new ReticleError("settings", `The ${provider} provider has no embedding models. Remove models.embed.`);
  }
  return createHostedEndpoint({
    identity: `${provider} ${baseURL}`,
    wire,
    fetch: createFetch(env),
    query,
    party: {
      host,
      keyVariable: variable ?? keyVariables[0],
      sendsKey: key !== "",
      secrets: [key, ...(wire.secrets ?? [])],
    },
    mayCutPrompts:
      provider === "openai-compatible" || provider === "openrouter" || (provider === "openai" && !isStandard),
  });
}
