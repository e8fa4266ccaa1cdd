import type { FileDiff } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Source } from "../../ports/source.ts";
import { asText } from "../../code/diff/as-text.ts";
import { diffTooLarge, MAX_DIFF_BYTES, MAX_DIFF_FILES, tooManyFiles } from "../../code/diff/limits.ts";
import { parseDiff } from "../../code/diff/parse.ts";
import { emptyContent } from "../../code/diff/read-hunks.ts";
import { ifGitFails } from "./repository.ts";
import { captureGit, inBatches, offline, type Repository, runGit } from "./run.ts";

export interface Comparison {
  /** Plumbing, which reads none of the settings that shape `git diff`. */
  command: "diff-tree" | "diff-index";
  staged?: boolean;
  /** Two trees or commits, or the one to compare the index or the working tree with. */
  revisions: string[];
  /** Empty for the whole repository. */
  paths: string[];
}

const PINNED = ["--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--ignore-submodules=dirty"];
const PATCH = ["--patch", "--unified=3", "--find-renames", "-l1000", "--indent-heuristic"];
const FILE_HEADER = Buffer.from("\ndiff --git ");
const RAW_ENTRY = /:\d+ \d+ ([\da-f]+) ([\da-f]+) (\w)\d*\0([^\0]+)\0/g;

/** `source` holds the two sides that are compared. */
export async function compare(repository: Repository, comparison: Comparison, source: Source): Promise<FileDiff[]> {
  const files = await readPatch(repository, comparison).catch(async (error: unknown) => {
    if (!(error instanceof ReticleError) || error.code !== "git") throw error;
    return readFileByFile(repository, comparison);
  });
  return asText(files, source);
}

function argumentsFor({ command, staged, revisions, paths }: Comparison, format: string[]): string[] {
  const scope = command === "diff-tree" ? ["-r"] : staged ? ["--cached", "--ita-invisible-in-index"] : [];
  return [command, ...scope, ...PINNED, ...format, ...revisions, "--", ...paths];
}

async function readPatch(repository: Repository, comparison: Comparison): Promise<FileDiff[]> {
  let [bytes, files] = [0, 0];
  const wantsMore = (chunk: Buffer): boolean => {
    bytes += chunk.length;
    for (let at = chunk.indexOf(FILE_HEADER); at !== -1; at = chunk.indexOf(FILE_HEADER, at + 1)) files++;
    return bytes <= MAX_DIFF_BYTES && files <= MAX_DIFF_FILES;
  };
  const output = await captureGit(repository, argumentsFor(comparison, PATCH), { wantsMore });
  if (output.stopped) throw bytes > MAX_DIFF_BYTES ? diffTooLarge() : tooManyFiles();
  return parseDiff(output.stdout);
}

/** Git gives up on the whole diff for one file that it cannot read. This reads around such files. */
async function readFileByFile(repository: Repository, comparison: Comparison): Promise<FileDiff[]> {
  const local = offline(repository);
  const listMissing = [
    "rev-list",
    "--objects",
    "--no-walk",
    "--quiet",
    "--missing=print",
    ...comparison.revisions,
    "--",
  ];
  const [raw, missingText] = await Promise.all([
    runGit(repository, argumentsFor(comparison, ["--raw", "-z", "--no-renames", "--no-abbrev"])),
    runGit(local, listMissing).catch(ifGitFails("")),
  ]);
  const missing = new Set(missingText.match(/[\da-f]+/g));
  const unreadable = new Map<string, FileDiff>();
  const present: string[] = [];
  for (const [, oldId = "", newId = "", letter, path = ""] of raw.matchAll(RAW_ENTRY)) {
    const status = letter === "A" ? "added" : letter === "D" ? "deleted" : "modified";
    unreadable.set(path, { path, status, binary: false, ...emptyContent(), unavailable: "unreadable" });
    if (!missing.has(oldId) && !missing.has(newId)) present.push(path);
  }
  if (unreadable.size > MAX_DIFF_FILES) throw tooManyFiles();

  const readSome = async (paths: string[]): Promise<FileDiff[]> => {
    const files = await readPatch(local, { ...comparison, paths }).catch(ifGitFails(undefined));
    if (files) for (const path of paths) unreadable.delete(path);
    if (files || paths.length === 1) return files ?? [];
    const half = Math.ceil(paths.length / 2);
    return [...(await readSome(paths.slice(0, half))), ...(await readSome(paths.slice(half)))];
  };
  const read: FileDiff[] = [];
  for (const batch of inBatches(present)) read.push(...(await readSome(batch)));
  return [...read, ...unreadable.values()];
}
