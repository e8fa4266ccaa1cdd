import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { cacheFolder } from "../../../adapters/cache-folder.ts";
import { messageOf, ReticleError } from "../../../core/error.ts";
import { decodeText } from "../../../core/text.ts";
import { fetchCommits } from "../../../adapters/git/fetch.ts";
import { hasCommit } from "../../../adapters/git/remote-commits.ts";
import type { Repository } from "../../../adapters/git/run.ts";
import { openCase, type BenchCase, type CaseSource } from "../case.ts";
import { shuffled } from "../chance.ts";
import type { BenchOptions } from "../options.ts";
import { elsewhere } from "./elsewhere.ts";
import { checkManifest, parseManifest, type Entry, type Manifest } from "./manifest-format.ts";
import shipped from "./regressions.json" with { type: "json" };

export async function openManifest(options: BenchOptions): Promise<CaseSource> {
  const { cwd, manifest, repos, count, seed } = options;
  if (repos !== undefined && !existsSync(resolve(cwd, repos))) {
    throw new ReticleError("usage", `There is no folder ${repos}. Check --repos.`);
  }
  const name = manifest === undefined ? "The shipped manifest" : `The manifest ${basename(manifest)}`;
  const { credit, cases } = manifest === undefined ? checkManifest(shipped, name) : await readManifest(cwd, manifest);
  // Manifests are sorted by project, so their first few cases would make a poor sample.
  const entries = count === undefined ? cases : shuffled(cases, seed, ({ id }) => id);
  return {
    description: `${name}. ${credit}`.trim(),
    offers: entries.map((entry) => ({ ...entry, open: () => openEntry(entry, options) })),
    whenEmpty: `${name} has no cases. Add some, or name another with --manifest.`,
  };
}

async function readManifest(cwd: string, name: string): Promise<Manifest> {
  const bytes = await readFile(resolve(cwd, name)).catch((cause: unknown) => {
    throw new ReticleError("usage", `Cannot read ${name} (${messageOf(cause)}). Check --manifest.`, { cause });
  });
  return parseManifest(decodeText(bytes), name);
}

async function openEntry(entry: Entry, options: BenchOptions): Promise<BenchCase> {
  const { id, repo, bugs, base, head } = entry;
  const { cwd, repos } = options;
  const repository = await (repos === undefined ? clone(entry, options) : findIn(resolve(cwd, repos), entry, options));
  return openCase({ id, repo, bugs }, { repository, base, head });
}

function clone({ id, repo, url, base, head }: Entry, { env, signal, onProgress }: BenchOptions): Promise<Repository> {
  onProgress?.({ kind: "note", message: `Getting ${id} from ${repo}.` });
  return fetchCommits({
    folder: join(cacheFolder(env), "bench"),
    url: url ?? `https://github.com/${repo}.git`,
    login: undefined,
    commits: { [base]: base, [head]: head },
    env: elsewhere(env),
    signal,
  });
}

async function findIn(folder: string, { repo, base, head }: Entry, { env, signal }: BenchOptions): Promise<Repository> {
  const names = [repo, repo.replace("/", "+"), basename(repo)];
  const present = names.map((name) => join(folder, name)).filter((path) => existsSync(path));
  for (const cwd of present) {
    const repository = { cwd, env: elsewhere(env), signal };
    if ((await hasCommit(repository, base)) && (await hasCommit(repository, head))) return repository;
  }
  const problem = present[0]
    ? `${present[0]} lacks the commit ${head} or its base. Fetch its whole history`
    : `${folder} holds none of ${names.join(", ")}. Clone it there`;
  throw new ReticleError("git", `${problem}, or leave --repos out.`);
}
