import type { ModelNames, Provider } from "../../settings/settings.ts";

export type HostedProvider = Exclude<Provider, "auto" | "none" | "ollama" | "embedded">;

export interface ProviderFacts {
  /** The first that is set holds the key. */
  keyVariables: [string, ...string[]];
  /** Ids with a known price. */
  defaults: ModelNames;
}

/** Routers spell Claude's versions with a dot. */
const ROUTED_CLAUDE = claude((name) => `anthropic/claude-${name}-5.5`);

export const HOSTED_PROVIDERS: Record<HostedProvider, ProviderFacts> = {
  anthropic: { keyVariables: ["ANTHROPIC_API_KEY"], defaults: claude((name) => `claude-${name}-5-5`) },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    defaults: { review: "gpt-6.1-sol", verify: "gpt-6-luna", triage: "gpt-6-luna", deep: "gpt-6-astra" },
  },
  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"],
    defaults: {
      review: "gemini-3.8-flash",
      verify: "gemini-3.5-flash-lite",
      triage: "gemini-3.5-flash-lite",
      deep: "gemini-4-argon",
    },
  },
  bedrock: {
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID"],
    defaults: claude((name) => `global.anthropic.claude-${name}-5-5`),
  },
  // Azure's model names are those that its user gave to deployments.
  azure: { keyVariables: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"], defaults: {} },
  openrouter: { keyVariables: ["OPENROUTER_API_KEY"], defaults: ROUTED_CLAUDE },
  gateway: { keyVariables: ["AI_GATEWAY_API_KEY"], defaults: ROUTED_CLAUDE },
  "openai-compatible": { keyVariables: ["OPENAI_API_KEY"], defaults: {} },
};

/** In the order in which `auto` tries their keys. */
export const AUTO_PROVIDERS: readonly HostedProvider[] = ["anthropic", "openai", "google", "openrouter", "gateway"];

export function isHosted(provider: Provider): provider is HostedProvider {
  return provider in HOSTED_PROVIDERS;
}

function claude(idOf: (name: string) => string): ModelNames {
  return { review: idOf("sonnet"), verify: idOf("haiku"), triage: idOf("haiku"), deep: idOf("opus") };
}
