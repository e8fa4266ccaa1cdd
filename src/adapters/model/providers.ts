import { ReticleError } from "../../core/error.ts";
import { DEFAULT_WINDOW_TOKENS } from "../../core/tokens.ts";
import type { ModelProfile, ModelProfiles } from "../../ports/model.ts";
import type { Environment, ModelNames, Provider } from "../../settings/settings.ts";
import type { ChosenModels, Connection, ConnectOptions, ProfileOptions } from "./endpoint.ts";
import { hostedProfiles } from "./hosted/profiles.ts";
import { awsRegion, type HostedProvider } from "./hosted/request.ts";

interface ProviderRecord {
  /** The first that is set holds the key. */
  keyVariables?: readonly string[];
  keyIsOptional?: true;
  /** The models that a review would use, without a key or the network. */
  profiles(options: ProfileOptions): Promise<ChosenModels>;
  /** Undefined when there is no model to be had. */
  connect(options: ConnectOptions & ProfileOptions): Promise<Connection | undefined>;
}

/** Routers spell Claude's versions with a dot. */
const ROUTED_CLAUDE = claude((name) => `anthropic/claude-${name}-5.5`);

const CALLER: ModelProfile = {
  id: "the calling agent",
  contextWindow: DEFAULT_WINDOW_TOKENS,
  maxOutputTokens: DEFAULT_WINDOW_TOKENS,
  price: { costUsd: () => 0, worstCaseUsd: () => 0 },
  small: false,
  // Each round is a turn of the agent's, and it can read the repository itself. A review then takes five at most.
  maxLookupRounds: 1,
};
export const AGENT_PROFILES: ModelProfiles = {
  provider: "agent",
  review: CALLER,
  verify: CALLER,
  triage: CALLER,
  deep: CALLER,
  embed: undefined,
};
const NO_CALLER =
  "provider: agent leaves tasks for a coding agent that runs the review, and here there is none to answer them. " +
  "Name another provider and set its key: in the Action with the provider input, in the service in its settings file.";

/** All that differs between providers. Their code is imported on use, so that a run loads only one SDK. */
export const PROVIDER_TABLE: Record<Provider, ProviderRecord> = {
  anthropic: hosted({
    name: "anthropic",
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    defaults: claude((name) => `claude-${name}-5-5`),
    address: {
      variable: "ANTHROPIC_BASE_URL",
      path: "/v1",
      alwaysAddsPath: true,
      standard: "https://api.anthropic.com",
    },
    headers: (env) => ({
      "anthropic-workspace-id": env.ANTHROPIC_WORKSPACE_ID,
      ...headerLines(env.ANTHROPIC_CUSTOM_HEADERS),
    }),
    catalogue: "anthropic",
    wire: async (access) => (await import("./hosted/wires/anthropic.ts")).anthropicWire(access),
  }),
  openai: hosted({
    name: "openai",
    keyVariables: ["OPENAI_API_KEY"],
    defaults: { review: "gpt-6.1-sol", verify: "gpt-6-luna", triage: "gpt-6-luna", deep: "gpt-6-astra" },
    address: { variable: "OPENAI_BASE_URL", path: "/v1", standard: "https://api.openai.com" },
    headers: (env) => ({ "openai-organization": env.OPENAI_ORG_ID, "openai-project": env.OPENAI_PROJECT_ID }),
    catalogue: "openai",
    tierField: "service_tier",
    mayCutPrompts: "at-other-addresses",
    wire: async (access) => (await import("./hosted/wires/openai.ts")).openaiWire(access),
  }),
  google: hosted({
    name: "google",
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    defaults: {
      review: "gemini-3.8-flash",
      verify: "gemini-3.5-flash-lite",
      triage: "gemini-3.5-flash-lite",
      deep: "gemini-4-argon",
    },
    address: { path: "/v1beta", standard: "https://generativelanguage.googleapis.com" },
    catalogue: "google",
    tierField: "serviceTier",
    wire: async (access) => (await import("./hosted/wires/google.ts")).googleWire(access),
  }),
  bedrock: hosted({
    name: "bedrock",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID"],
    defaults: claude((name) => `global.anthropic.claude-${name}-5-5`),
    address: {
      variable: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
      standard: (env) => `https://bedrock-runtime.${awsRegion(env)}.amazonaws.com`,
    },
    catalogue: "aws",
    wire: async (access) => (await import("./hosted/wires/bedrock.ts")).bedrockWire(access),
  }),
  azure: hosted({
    name: "azure",
    keyVariables: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
    address: { variable: "AZURE_OPENAI_ENDPOINT", path: "/openai/v1", standard: azureAddress },
    catalogue: "azure",
    wire: async (access) => (await import("./hosted/wires/openai.ts")).azureWire(access),
  }),
  openrouter: hosted({
    name: "openrouter",
    keyVariables: ["OPENROUTER_API_KEY"],
    defaults: ROUTED_CLAUDE,
    address: { path: "/api/v1", standard: "https://openrouter.ai" },
    catalogue: "openrouter",
    statesCost: true,
    mayCutPrompts: "anywhere",
    wire: async (access) => (await import("./hosted/wires/compatible.ts")).openrouterWire(access),
  }),
  gateway: hosted({
    name: "gateway",
    keyVariables: ["AI_GATEWAY_API_KEY"],
    defaults: ROUTED_CLAUDE,
    address: { path: "/v3/ai", standard: "https://ai-gateway.vercel.sh" },
    catalogue: "maker",
    wire: async (access) => (await import("./hosted/wires/gateway.ts")).gatewayWire(access),
  }),
  "openai-compatible": hosted({
    name: "openai-compatible",
    keyVariables: ["OPENAI_API_KEY"],
    keyIsOptional: true,
    address: { variable: "OPENAI_BASE_URL" },
    mayCutPrompts: "anywhere",
    wire: async (access) => (await import("./hosted/wires/compatible.ts")).compatibleWire(access),
  }),
  ollama: {
    profiles: async ({ settings }) => ({
      profiles: (await import("./ollama/profiles.ts")).ollamaProfiles(settings),
      warnings: [],
    }),
    connect: async (options) => (await import("./ollama/connect.ts")).connectOllama(options),
  },
  embedded: embedded({ onlyIfOnDisk: false }),
  agent: {
    profiles: async () => ({ profiles: AGENT_PROFILES, warnings: [] }),
    connect: () => Promise.reject(new ReticleError("settings", NO_CALLER)),
  },
  auto: embedded({ onlyIfOnDisk: true }),
  none: { profiles: async () => ({ profiles: undefined, warnings: [] }), connect: async () => undefined },
};

function hosted(provider: HostedProvider): ProviderRecord {
  return {
    ...provider,
    profiles: (options) => hostedProfiles(provider, options),
    connect: async (options) => ({
      ...(await hostedProfiles(provider, options)),
      endpoint: await (await import("./hosted/connect.ts")).connectHosted(provider, options),
    }),
  };
}

function embedded({ onlyIfOnDisk }: { onlyIfOnDisk: boolean }): ProviderRecord {
  return {
    async profiles({ settings, env }) {
      const { profiles, onDisk } = await (await import("./embedded/profiles.ts")).embeddedProfiles(settings, env);
      return { profiles: onDisk || !onlyIfOnDisk ? profiles : undefined, warnings: [] };
    },
    connect: async (options) => (await import("./embedded/connect.ts")).connectEmbedded(options),
  };
}

function claude(idOf: (name: string) => string): ModelNames {
  return { review: idOf("sonnet"), verify: idOf("haiku"), triage: idOf("haiku"), deep: idOf("opus") };
}

function azureAddress(env: Environment): string {
  const resource = env.AZURE_RESOURCE_NAME?.trim() ?? "";
  if (/^[a-z\d-]+$/i.test(resource)) return `https://${resource}.openai.azure.com`;
  throw new ReticleError("settings", "The azure provider needs an address. Set AZURE_RESOURCE_NAME or baseURL.");
}

/** One `Name: value` a line. */
function headerLines(text = ""): Record<string, string | undefined> {
  return Object.fromEntries(
    [...text.matchAll(/^([^:\n]+):(.*)/gm)].map(([, name = "", value]) => [name.trim(), value]),
  );
}
