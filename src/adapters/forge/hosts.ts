import { ReticleError } from "../../core/error.ts";
import type { ForgeKind } from "../../ports/forge.ts";
import type { Environment } from "../../settings/settings.ts";

/** A forge that the environment names, with the token that is meant for it. */
export interface Host {
  forge: ForgeKind;
  apiUrl: string;
  /** The roots under which people see its repositories. */
  webUrls: string[];
  token: string | undefined;
}

export const FORGES = {
  github: { name: "GitHub", tokenVariable: "GITHUB_TOKEN", urlVariable: "GITHUB_API_URL" },
  gitea: { name: "Gitea", tokenVariable: "GITEA_TOKEN", urlVariable: "GITEA_URL" },
  gitlab: { name: "GitLab", tokenVariable: "GITLAB_TOKEN", urlVariable: "GITLAB_URL" },
} as const satisfies Record<ForgeKind, unknown>;

const GITHUB_COM = "https://github.com";
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The only places where a token may go. Neither a URL, nor a remote, nor a payload adds to them. */
export function boundHosts(env: Environment): Host[] {
  return [...giteaHosts(env), ...gitlabHosts(env), gitHubHost(runsInGiteaActions(env) ? {} : env)];
}

/** Gitea and Forgejo Actions describe their own server, and hand over their own token, in GitHub's variables. */
export function runsInGiteaActions(env: Environment): boolean {
  const announced = env.GITEA_ACTIONS === "true" || env.FORGEJO_ACTIONS === "true";
  return announced || /\/api\/v1\/?$/.test(env.GITHUB_API_URL ?? "");
}

/** The host whose CI this is, or would be. */
export function ciHost(env: Environment, forge: ForgeKind): Host | undefined {
  if (forge === "github") return gitHubHost(env);
  return (forge === "gitea" ? giteaHosts(env) : gitlabHosts(env)).at(-1);
}

export function apiUrlOf(forge: ForgeKind, webUrl: string): string {
  if (forge === "gitea") return `${webUrl}/api/v1`;
  if (forge === "gitlab") return `${webUrl}/api/v4`;
  return /^https:\/\/(github\.com|[^/]+\.ghe\.com)$/.test(webUrl) ? webUrl.replace("//", "//api.") : `${webUrl}/api/v3`;
}

export function webUrlOf(apiUrl: string): string {
  return apiUrl.replace(/\/api\/v\d$/, "").replace(/^https:\/\/api\.(?=github\.com$|[^/]+\.ghe\.com$)/, "https://");
}

function gitHubHost(env: Environment): Host {
  const serverUrl = addressIn(env, "GITHUB_SERVER_URL");
  const apiUrl = addressIn(env, "GITHUB_API_URL") ?? apiUrlOf("github", serverUrl ?? GITHUB_COM);
  // An API on this machine is a relay, and stands for github.com unless told otherwise.
  const relayed = LOOPBACK.test(new URL(apiUrl).hostname) ? GITHUB_COM : undefined;
  const webUrls = [webUrlOf(apiUrl), serverUrl ?? relayed].filter((url) => url !== undefined);
  return { forge: "github", apiUrl, webUrls, token: tokenIn(env, "GITHUB_TOKEN", "GH_TOKEN") };
}

function giteaHosts(env: Environment): Host[] {
  const named = addressIn(env, "GITEA_URL");
  const token = tokenIn(env, "GITEA_TOKEN", "FORGEJO_TOKEN");
  const own = runsInGiteaActions(env) ? addressIn(env, "GITHUB_API_URL", "GITHUB_SERVER_URL") : undefined;
  const hosts = named === undefined ? [] : [selfHosted("gitea", named, token)];
  if (own === undefined) return hosts;

  const tokenIsForOwn = named === undefined || webUrlOf(named) === webUrlOf(own);
  const ownToken = (tokenIsForOwn ? token : undefined) ?? tokenIn(env, "GITHUB_TOKEN");
  const ownHost = selfHosted("gitea", own, ownToken, addressIn(env, "GITHUB_SERVER_URL"));
  return tokenIsForOwn ? [ownHost] : [...hosts, ownHost];
}

function gitlabHosts(env: Environment): Host[] {
  const named = addressIn(env, "GITLAB_URL");
  const address = named ?? addressIn(env, "CI_API_V4_URL", "CI_SERVER_URL");
  const serverUrl = named === undefined ? addressIn(env, "CI_SERVER_URL") : undefined;
  return address === undefined ? [] : [selfHosted("gitlab", address, tokenIn(env, "GITLAB_TOKEN"), serverUrl)];
}

function selfHosted(forge: ForgeKind, address: string, token: string | undefined, alias?: string): Host {
  const webUrl = webUrlOf(address);
  return { forge, apiUrl: apiUrlOf(forge, webUrl), webUrls: alias === undefined ? [webUrl] : [webUrl, alias], token };
}

function addressIn(env: Environment, ...variables: string[]): string | undefined {
  const variable = variables.find((name) => env[name]?.trim());
  if (variable === undefined) return undefined;
  const url = URL.parse(env[variable] ?? "");
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const cure = "Give one such as https://git.example.com, without a user name or password.";
    throw new ReticleError("usage", `${variable} is not a plain web address. ${cure}`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function tokenIn(env: Environment, ...variables: string[]): string | undefined {
  return variables.map((name) => env[name]?.trim()).find(Boolean);
}
