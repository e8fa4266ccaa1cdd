import * as z from "zod";
import { messageOf, ReticleError } from "../../../core/error.ts";
import { openCase, type Bug, type BenchCase, type CaseSource } from "../case.ts";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { cacheFolder } from "../../../adapters/cache-folder.ts";
import { decodeText } from "../../../core/text.ts";
import { fetchCommits } from "../../../adapters/git/fetch.ts";
import { hasCommit } from "../../../adapters/git/remote-commits.ts";
import type { Repository } from "../../../adapters/git/run.ts";
import { shuffled } from "../statistics.ts";
import type { BenchOptions } from "../options.ts";
import { elsewhere } from "./history.ts";
import shipped from "./regressions.json" with { type: "json" };

const commitId = z.string().regex(/^(?:[\da-f]{40}|[\da-f]{64})$/, "expected a full commit id");
const line = z.int().positive();
const text = z.string().min(1);

const LabelledBug = z
  .object({
    path: text,
    startLine: line,
    endLine: line,
    summary: text,
    fix: text.optional(),
    alsoAt: z.array(z.object({ path: text, line })).default([]),
  })
  .refine(({ startLine, endLine }) => startLine <= endLine, "endLine is before startLine")
  .transform(({ alsoAt, ...bug }): Bug => ({
    ...bug,
    alsoAt: alsoAt.map((spot) => ({ path: spot.path, startLine: spot.line, endLine: spot.line })),
  }));

const Entry = z.object({
  id: z.string().regex(/^\w[\w.-]*$/, "expected letters, digits, dots and dashes"),
  repo: z.string().regex(/^(?!\.+\/)[\w.-]+\/(?!\.+$)[\w.-]+$/, "expected owner/name"),
  // Anything else could be an option of git's, or a transport that runs a program.
  url: z
    .string()
    .regex(/^(?:https?|ssh|file):\/\/[^-]/, "expected an https, http, ssh or file URL")
    .optional(),
  base: commitId,
  head: commitId,
  files: z.int().optional(),
  changedLines: z.int().optional(),
  size: z.literal("large").optional().catch(undefined),
  set: text.optional().catch(undefined),
  bugs: z.array(LabelledBug),
});
type Entry = z.output<typeof Entry>;

const Manifest = z.object({ credit: z.string().default(""), cases: z.array(Entry) });
type Manifest = z.output<typeof Manifest>;

function parseManifest(json: string, name: string): Manifest {
  try {
    return checkManifest(JSON.parse(json), name);
  } catch (cause) {
    if (cause instanceof ReticleError) throw cause;
    throw new ReticleError("usage", `${name} is not JSON (${messageOf(cause)}). Mend it, or name another.`, { cause });
  }
}

/** A list of cases, or an object that holds one beside a `credit`. */
export function checkManifest(value: unknown, name: string): Manifest {
  const refuse = (problem: string): ReticleError =>
    new ReticleError("usage", `${name} is not a valid manifest: ${problem}. See docs/bench.md for the format.`);

  const { data, error } = Manifest.safeParse(Array.isArray(value) ? { cases: value } : value);
  if (!data) {
    const [issue] = error.issues;
    throw refuse(`${z.core.toDotPath(issue?.path ?? []) || "the file"}: ${issue?.message}`);
  }
  const repeated = data.cases.find(({ id }, index) => data.cases.findIndex((other) => other.id === id) < index);
  if (repeated) throw refuse(`two cases are named ${repeated.id}`);
  return data;
}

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
  const { id, repo, bugs, size, base, head } = entry;
  const { cwd, repos } = options;
  const repository = await (repos === undefined ? clone(entry, options) : findIn(resolve(cwd, repos), entry, options));
  return openCase({ id, repo, bugs, size }, { repository, base, head });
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
