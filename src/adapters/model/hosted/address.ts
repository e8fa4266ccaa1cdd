import { ReticleError } from "../../../core/error.ts";
import type { Environment } from "../../../settings/settings.ts";
import type { HostedProvider } from "../providers.ts";

const NAME = /^[a-z\d-]+$/i;

interface Site {
  /** Where the vendor's own tools look for another address. */
  variable?: string;
  /** Added to an address that is only a host. */
  path?: string;
  standard(env: Environment): string;
}

const SITES: Record<HostedProvider, Site> = {
  anthropic: { variable: "ANTHROPIC_BASE_URL", path: "/v1", standard: () => "https://api.anthropic.com" },
  openai: { variable: "OPENAI_BASE_URL", path: "/v1", standard: () => "https://api.openai.com" },
  google: { path: "/v1beta", standard: () => "https://generativelanguage.googleapis.com" },
  bedrock: {
    variable: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    standard: (env) => `https://bedrock-runtime.${awsRegion(env)}.amazonaws.com`,
  },
  azure: {
    variable: "AZURE_OPENAI_ENDPOINT",
    path: "/openai/v1",
    standard(env) {
      const resource = env.AZURE_RESOURCE_NAME?.trim() ?? "";
      if (NAME.test(resource)) return `https://${resource}.openai.azure.com`;
      throw new ReticleError("settings", "The azure provider needs an address. Set AZURE_RESOURCE_NAME or baseURL.");
    },
  },
  openrouter: { path: "/api/v1", standard: () => "https://openrouter.ai" },
  gateway: { path: "/v3/ai", standard: () => "https://ai-gateway.vercel.sh" },
  "openai-compatible": {
    variable: "OPENAI_BASE_URL",
    standard() {
      throw new ReticleError(
        "settings",
        "The openai-compatible provider needs an address. Set baseURL or pass --base-url.",
      );
    },
  },
};

export interface Address {
  /** Without a trailing slash or a query. */
  baseURL: string;
  host: string;
  query: string;
  isStandard: boolean;
}

export function addressOf(provider: HostedProvider, setting: string | undefined, env: Environment): Address {
  const site = SITES[provider];
  const custom = setting ?? (env[site.variable ?? ""]?.trim() || undefined);
  const url = parse(custom ?? site.standard(env), setting === undefined ? site.variable : "baseURL");

  let path = url.pathname.replace(/\/+$/, "").replace(/\/chat\/completions$/, "") || (site.path ?? "");
  // Anthropic's own tools add the version to their variable, whatever its path.
  if (provider === "anthropic" && setting === undefined && !path.endsWith("/v1")) path += "/v1";
  return { baseURL: url.origin + path, host: url.host, query: url.search, isStandard: custom === undefined };
}

export function awsRegion(env: Environment): string {
  const region = env.AWS_REGION?.trim() || env.AWS_DEFAULT_REGION?.trim() || "";
  if (NAME.test(region)) return region;
  throw new ReticleError("settings", "The bedrock provider needs a region. Set AWS_REGION, for example to us-east-1.");
}

/** The address is not shown, since it may hold a secret. */
function parse(address: string, origin = "baseURL"): URL {
  const url = /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  if (!url) throw new ReticleError("settings", `${origin} is not an address. Write it like http://localhost:8080/v1.`);
  if (url.username || url.password) {
    throw new ReticleError(
      "settings",
      `${origin} holds a user name or password. Put the key in the environment instead.`,
    );
  }
  return url;
}
