import { mkdir, mkdtemp, rename, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { Environment } from "../../settings/settings.ts";
import { shortHash } from "../../core/text.ts";
import { evictRepositories } from "./fetch-eviction.ts";
import { hasCommit } from "./remote-commits.ts";
import { ifGitFails, type Repository } from "./repository.ts";
import { runGit } from "./run.ts";

const MAX_CACHE_BYTES = 5 * 2 ** 30;
const STALL_SECONDS = 120;

export interface FetchJob {
  /** Holds one bare repository for each `url`. Several processes may share it. */
  folder: string;
  url: string;
  /** `user:token`. */
  login: string | undefined;
  /** Commit ids, by the name of a ref under which each is kept. */
  commits: Record<string, string>;
  env: Environment;
  signal?: AbortSignal;
}

/** Brings the commits, with their whole history, into the cache. */
export async function fetchCommits(job: FetchJob): Promise<Repository> {
  const repository = await openCached(job).catch((cause: unknown) => {
    if (cause instanceof ReticleError) throw cause;
    throw new ReticleError("git", `Cannot use the object cache: ${messageOf(cause)}. Make it writable.`, { cause });
  });
  const missing: [name: string, commit: string][] = [];
  for (const [name, commit] of Object.entries(job.commits)) {
    if (/^[0-9a-f]{40,64}$/.test(commit) && !(await hasCommit(repository, commit))) missing.push([name, commit]);
  }
  if (missing.length === 0) return repository;

  // Fetched by id, into no ref, so that two workers never contend for a lock.
  const wanted = new Set(missing.map(([, commit]) => commit));
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  await runGit({ ...repository, env: fetchEnvironment(job) }, ["fetch", ...flags, job.url, ...wanted]);
  // The refs only tell the next fetch what we have, so losing a race for one does no harm.
  for (const [name, commit] of missing) {
    await runGit(repository, ["update-ref", `refs/heads/${name}`, commit]).catch(ifGitFails(undefined));
  }
  await evictRepositories(job.folder, MAX_CACHE_BYTES);
  return repository;
}

async function openCached({ folder, url, commits, env, signal }: FetchJob): Promise<Repository> {
  const cwd = join(folder, `${shortHash(url)}.git`);
  const now = new Date();
  const markUsed = (): Promise<boolean> =>
    utimes(cwd, now, now).then(
      () => true,
      () => false,
    );
  if (await markUsed()) return { cwd, env, signal };

  // Made aside and moved into place, so that no other worker sees half a repository.
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(join(folder, "new-"));
  const format = Object.values(commits).some((commit) => commit.length === 64) ? "sha256" : "sha1";
  try {
    await runGit({ cwd: draft, env, signal }, [
      "init",
      "--quiet",
      "--bare",
      "--template=",
      `--object-format=${format}`,
    ]);
    await rename(draft, cwd);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!(await markUsed())) throw error;
  }
  return { cwd, env, signal };
}

/** The token travels in git's environment, never in its arguments or a file, and only to `url`. */
function fetchEnvironment({ url, login, env }: FetchJob): Environment {
  const config = Object.entries({
    ...(login && { [`http.${url}.extraHeader`]: `Authorization: Basic ${Buffer.from(login).toString("base64")}` }),
    [`http.${url}.followRedirects`]: "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": String(STALL_SECONDS),
    "credential.helper": "",
    // A pack appears whole, whereas loose objects would show another worker a commit before its files.
    "fetch.unpackLimit": "1",
    "gc.autoDetach": "false",
  });
  // The user's own, such as a proxy or a certificate, stay. Ours follow them, and so win.
  const first = Math.max(0, parseInt(env.GIT_CONFIG_COUNT ?? "") || 0);
  const variables = config.flatMap(([key, value], index): [string, string][] => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...env, GIT_ASKPASS: "", ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + config.length) };
}
