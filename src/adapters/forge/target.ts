import { ReticleError } from "../../core/error.ts";
import type { ForgeKind, PullRequestTarget, RepositoryTarget } from "../../ports/forge.ts";
import type { Environment } from "../../settings/settings.ts";
import { readOrigin, type RemoteAddress } from "../git/remote.ts";
import { ifGitFails } from "../git/repository.ts";
import { runGit } from "../git/run.ts";
import { ciPullRequestNumber, ciRepository } from "./ci.ts";
import { apiUrlOf, boundHosts, FORGES, type Host } from "./hosts.ts";
import { openRepository } from "./open.ts";

/** Each forge has its own word before the number. What precedes the word is a sub-path, if any, and the repository. */
const URL_SHAPES: [ForgeKind, RegExp][] = [
  ["gitlab", /^(\/.+?)(?:\/-)?\/merge_requests\/(\d+)(?:[/.].*)?$/],
  ["github", /^((?:\/[^/]+){2,}?)\/pull\/(\d+)(?:[/.].*)?$/],
  ["gitea", /^((?:\/[^/]+){2,}?)\/pulls\/(\d+)(?:[/.].*)?$/],
];

/** These are read without a token if none is set. Any other host needs the environment's word. */
const PUBLIC_GITEA_URLS = ["https://codeberg.org", "https://gitea.com"];

export async function resolveTarget(options: {
  pullRequest?: string | number;
  cwd: string;
  env: Environment;
}): Promise<PullRequestTarget> {
  const { pullRequest, env } = options;
  const given = String(pullRequest ?? "").trim();
  if (/^https?:\/\//i.test(given)) return targetOfUrl(given, env);

  const number = given === "" ? await ciPullRequestNumber(env) : Number(/^[#!]?(\d+)$/.exec(given)?.[1]);
  if (number === undefined) {
    throw new ReticleError("usage", "This is not a pull request's CI run. Name one with --pr URL or --pr NUMBER.");
  }
  return { number: checkedNumber(number), ...(await resolveRepository(options)) };
}

/** The open pull request of the branch that is checked out. In a pull request's CI run, that one. */
export async function resolveBranchTarget(options: { cwd: string; env: Environment }): Promise<PullRequestTarget> {
  if ((await ciPullRequestNumber(options.env)) !== undefined) return resolveTarget(options);
  const target = await resolveRepository(options);
  const git = async (...args: string[]): Promise<string> => (await runGit(options, args).catch(ifGitFails(""))).trim();
  const [branch, commit] = await Promise.all([git("branch", "--show-current"), git("rev-parse", "HEAD")]);

  const repository = await openRepository(target, options);
  for await (const { number, head, headBranch, fromFork } of repository.listPullRequests("open")) {
    // Anyone can give a fork's branch any name, so there the commit decides.
    if (head === commit && branch === "") return { ...target, number };
    if (headBranch === branch && (!fromFork || head === commit)) return { ...target, number };
  }
  const cause = `${target.repository} has no open pull request for ${branch ? `the branch ${branch}` : "this commit"}.`;
  throw new ReticleError("usage", `${cause} Name one with --pr URL or --pr NUMBER.`);
}

/** The repository that CI names, else that of the `origin` remote. */
export async function resolveRepository(options: { cwd: string; env: Environment }): Promise<RepositoryTarget> {
  const { cwd, env } = options;
  const ci = ciRepository(env);
  if (ci) return targetOn(ci.host, ci.repository, env);

  const origin = await readOrigin({ cwd, env });
  if (!origin) {
    const cure = "Run this in a clone, or give the pull request's whole URL.";
    throw new ReticleError("usage", `There is no origin remote on a forge to take the repository from. ${cure}`);
  }
  const target = findOn(knownHosts(env), origin, env);
  if (target) return target;
  const cure = "Set GITHUB_API_URL, GITEA_URL or GITLAB_URL to that forge's address.";
  throw new ReticleError("untrusted-endpoint", `The origin remote is on ${origin.hostname}, an unknown host. ${cure}`);
}

/** From its address in a browser, or the one that it is cloned from over HTTP. */
export function repositoryOfUrl(text: string, env: Environment): RepositoryTarget {
  const url = /^https?:/i.test(text.trim()) ? URL.parse(text) : null;
  const path = url?.pathname.replace(/(\.git)?\/*$/, "") ?? "";
  const target = url && findOn(knownHosts(env), { hostname: url.hostname, origin: url.origin, path }, env);
  if (target) return target;
  const cure =
    "Give its URL, such as https://github.com/owner/name. For another server, set GITHUB_API_URL, GITEA_URL or GITLAB_URL.";
  throw new ReticleError("usage", `That is not a repository on a forge that the environment names. ${cure}`);
}

function targetOfUrl(text: string, env: Environment): PullRequestTarget {
  const url = URL.parse(text);
  for (const [forge, shape] of URL_SHAPES) {
    const [, path, digits] = shape.exec(url?.pathname ?? "") ?? [];
    if (!url || path === undefined) continue;
    const hosts = knownHosts(env).filter((host) => host.forge === forge);
    const target = findOn(hosts, { hostname: url.hostname, origin: url.origin, path }, env);
    if (!target) throw unboundHost(forge, url.origin, path);
    return { ...target, number: checkedNumber(Number(digits)) };
  }
  const endings = "/pull/12 (GitHub), /pulls/12 (Gitea, Forgejo) or /-/merge_requests/12 (GitLab)";
  throw new ReticleError("usage", `That is not a pull request's URL. Give one that ends in ${endings}.`);
}

function knownHosts(env: Environment): Host[] {
  const forge = "gitea";
  const open = env.GITEA_TOKEN ? [] : PUBLIC_GITEA_URLS;
  return [
    ...boundHosts(env),
    ...open.map((url): Host => ({ forge, apiUrl: apiUrlOf(forge, url), webUrls: [url], token: undefined })),
  ];
}

function findOn(hosts: Host[], address: RemoteAddress, env: Environment): RepositoryTarget | undefined {
  for (const host of hosts) {
    for (const webUrl of host.webUrls) {
      const repository = repositoryUnder(webUrl, address);
      if (repository === undefined) continue;
      if (host.forge === "gitlab" || repository.split("/").length === 2) return targetOn(host, repository, env);
    }
  }
  return undefined;
}

function repositoryUnder(webUrl: string, { hostname, origin, path }: RemoteAddress): string | undefined {
  // SSH has its own port, and knows nothing of the web server's sub-path.
  if (origin === undefined) return new URL(webUrl).hostname === hostname ? path.slice(1) : undefined;
  const address = origin + path;
  return address.startsWith(`${webUrl}/`) ? address.slice(webUrl.length + 1) : undefined;
}

function targetOn({ forge, apiUrl, token }: Host, repository: string, env: Environment): RepositoryTarget {
  if (!repository.split("/").every((name) => /^(?!\.+$)[\w.+-]+$/.test(name))) {
    throw new ReticleError(
      "usage",
      "The repository's name has characters that no forge allows. Write it as owner/name.",
    );
  }
  if (forge === "gitlab" && token === undefined) {
    const cause = env.CI_JOB_TOKEN
      ? "CI_JOB_TOKEN can neither read a merge request's diff nor post."
      : "GitLab shows discussions only to a token.";
    throw new ReticleError("credentials", `${cause} Set GITLAB_TOKEN to an access token with the api scope.`);
  }
  return { forge, apiUrl, token, repository };
}

function checkedNumber(number: number): number {
  if (Number.isSafeInteger(number) && number > 0) return number;
  throw new ReticleError("usage", "A pull request is named by its URL or by its number, such as --pr 12.");
}

function unboundHost(forge: ForgeKind, origin: string, path: string): ReticleError {
  const { name, tokenVariable, urlVariable } = FORGES[forge];
  // On GitLab a sub-path cannot be told from a group.
  const webUrl = forge === "gitlab" ? origin : origin + path.split("/").slice(0, -2).join("/");
  const value = forge === "github" ? apiUrlOf(forge, webUrl) : webUrl;
  return new ReticleError(
    "untrusted-endpoint",
    `${webUrl} is not the ${name} server that the environment names, so nothing is sent there. ` +
      `If you trust it, set ${urlVariable}=${value}, with a ${tokenVariable} for that server.`,
  );
}
