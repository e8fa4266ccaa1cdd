import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { ReticleError } from "../core/error.ts";
import { decodeText, shortHash } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
import { cacheFolder } from "./cache-folder.ts";
import { type Repository, runGit } from "./git/run.ts";

export interface StateFormat<State> {
  /** Of the folder that holds this kind of state. */
  name: string;
  version: number;
  /** Reads what this version or an earlier one stored, and throws if it is damaged. */
  parse: (stored: unknown, version: number) => State;
}

export interface StateFile<State> {
  path: string;
  /** Undefined if nothing is stored. */
  read(): Promise<State | undefined>;
  /** `change` may be called again, with newer state, so it must have no other effect. */
  update(change: (state: State | undefined) => State): Promise<State>;
}

type Git = (...args: string[]) => Promise<string>;

const RENAME = /^(?:refs\/heads\/)?(\S+)@\{(\d+)\} Branch: renamed refs\/heads\/(\S+) to refs\/heads\/(\S+)$/gm;
const Envelope = z.object({ version: z.int().positive(), state: z.unknown().optional() });
const STALE_LOCK_MS = 2000;
const MAX_BACKOFF_MS = 40;
const KEEP_DELETED_MS = 30 * 24 * 60 * 60 * 1000;

/**
 * The file of the branch that is checked out. A detached HEAD has one for each worktree. While the git folder cannot be
 * written, the state goes on in the cache folder.
 */
export async function openStateFile<State>(
  repository: Repository,
  format: StateFormat<State>,
  warn: (warning: Warning) => void,
): Promise<StateFile<State>> {
  // Without the signal, since an interrupted run still stores what it has finished.
  const here = { cwd: repository.cwd, env: repository.env };
  const git: Git = async (...args) => (await runGit(here, args, { okExitCodes: [1] })).replace(/\n$/, "");
  const branch = (await git("symbolic-ref", "--quiet", "HEAD")).replace(/^refs\/heads\//, "");
  const gitFolder = await git("rev-parse", "--path-format=absolute", branch ? "--git-common-dir" : "--git-dir");
  const name = `${branch ? nameFor(branch) : "detached"}.json`;
  const path = resolve(gitFolder, "reticle", format.name, name);
  const spare = join(cacheFolder(repository.env), format.name, shortHash(gitFolder), name);

  const damaged = new Set<string>();
  const loadNewest = (files: string[]): State | undefined => {
    const [file] = files
      .filter((each) => fs.existsSync(dirname(each)) && writtenAt(each) !== undefined)
      .sort((a, b) => (writtenAt(b) ?? 0) - (writtenAt(a) ?? 0));
    if (!file) return undefined;
    const bytes = fs.readFileSync(file);
    const loaded = parse(decodeText(bytes), file, format);
    if ("state" in loaded) return loaded.state;
    // Copied, not moved: every reader is told of the damage until new state replaces it.
    const aside = `${file}.damaged-${shortHash(bytes.toString("latin1"))}`;
    fs.writeFileSync(aside, bytes);
    const message = `${file} is damaged (${loaded.damage}), so it starts anew. It is kept as ${aside}.`;
    if (!damaged.has(aside)) warn({ code: "state-damaged", message });
    damaged.add(aside);
    return undefined;
  };
  const locate = (): Promise<string[]> =>
    Promise.all([path, spare].map(async (file) => (fs.existsSync(dirname(file)) ? followRenames(file, git) : file)));
  const write = async (file: string, change: (state: State | undefined) => State): Promise<State> => {
    fs.mkdirSync(dirname(file), { recursive: true });
    const files = await locate();
    await forgetDeletedBranches(file, git);
    return withLock(file, (lock) => {
      const state = change(loadNewest(files));
      fs.writeFileSync(lock, `${JSON.stringify({ version: format.version, state })}\n`, { flag: "r+", flush: true });
      fs.renameSync(lock, file);
      return state;
    });
  };
  const explain = (cause: unknown): never => {
    if (!isSystemError(cause)) throw cause;
    const message = `Cannot use ${path}: ${cause.message}. Make it and its folder readable and writable.`;
    throw new ReticleError("storage", message, { cause });
  };

  return {
    path,
    read: () => locate().then(loadNewest).catch(explain),
    update: (change) =>
      write(path, change)
        .catch((error: unknown) => (isSystemError(error) ? write(spare, change) : Promise.reject(error as Error)))
        .catch(explain),
  };
}

function isSystemError(error: unknown): error is Error {
  return error instanceof Error && "syscall" in error;
}

/** Undefined for a file that is not there. Zero is a real time, which restored archives give. */
function writtenAt(file: string): number | undefined {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
}

/**
 * Renames the files in this one's folder as git's reflog says their branches were, and leaves a mark so as to do it once:
 * an old name may be used again. Resolves to where the state of `file` is, which in a read-only folder is where it was.
 */
async function followRenames(file: string, git: Git): Promise<string> {
  const folder = dirname(file);
  const fileOf = (branch: string): string => join(folder, `${nameFor(branch)}.json`);
  const format = ["--no-show-signature", "--date=unix", "--format=%gD %gs", "--grep-reflog=^Branch: renamed "];
  const log = await git("log", "--walk-reflogs", "--ignore-missing", "--branches", ...format, "--");
  const renames = [...log.matchAll(RENAME)]
    .map(([, branch = "", time = "", from = "", to = ""]) => {
      return { from: fileOf(from), to: fileOf(branch), mark: `${folder}-renames/${shortHash(time, from, to)}` };
    })
    .filter(({ mark }) => !fs.existsSync(mark));
  // The newest come first, so each branch is left with its oldest name.
  const moves = new Map(renames.map(({ from, to }) => [to, from]));
  try {
    for (const { mark } of renames) fs.mkdirSync(mark, { recursive: true });
    // In two steps, since one branch may have taken another's name.
    for (const [to, from] of moves) if (fs.existsSync(from)) fs.renameSync(from, `${to}.moved`);
    for (const [to] of moves) if (fs.existsSync(`${to}.moved`)) fs.renameSync(`${to}.moved`, to);
    return file;
  } catch {
    return moves.get(file) ?? file;
  }
}

/** The hash keeps apart the names that a file system would take for one. */
function nameFor(branch: string): string {
  return `${branch.replace(/[^\w-]/g, "-").slice(0, 60)}-${shortHash(branch)}`;
}

/** Not at once, since a branch that was deleted by mistake may come back. */
async function forgetDeletedBranches(path: string, git: Git): Promise<void> {
  const folder = dirname(path);
  const isOld = (time = Date.now()): boolean => Date.now() - time > KEEP_DELETED_MS;
  const old = fs.readdirSync(folder).filter((name) => isOld(writtenAt(join(folder, name))));
  if (old.length === 0) return;
  const branches = (await git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split("\n");
  const kept = new Set([basename(path, ".json"), "detached", ...branches.map(nameFor)]);
  for (const name of old) if (!kept.has(name.replace(/\.json.*/, ""))) fs.rmSync(join(folder, name), { force: true });
}

function parse<State>(text: string, path: string, format: StateFormat<State>): { state: State } | { damage: string } {
  let version: number;
  try {
    const stored = Envelope.parse(JSON.parse(text));
    version = stored.version;
    if (version <= format.version) return { state: format.parse(stored.state, version) };
  } catch (error) {
    return { damage: error instanceof SyntaxError ? "it is not whole JSON" : "it is not in the expected form" };
  }
  const cure = "Upgrade reticle, or delete the file to start anew.";
  throw new ReticleError("storage", `${path} was written by a later reticle (format ${version}). ${cure}`);
}

/**
 * A run holds the lock if its lock file is the only one. That file is also its draft, and renaming it is the write.
 * So a stale lock is safe to remove: an owner that was only slow finds its draft gone, and starts again.
 */
async function withLock<Result>(path: string, use: (lock: string) => Result): Promise<Result> {
  const folder = dirname(path);
  for (;;) {
    const lock = `${path}.lock-${randomUUID()}`;
    fs.writeFileSync(lock, "", { flag: "wx" });
    try {
      const rivals = fs
        .readdirSync(folder)
        .filter((name) => name.startsWith(`${basename(path)}.lock-`) && name !== basename(lock));
      if (rivals.length === 0) return use(lock);
      for (const rival of rivals) removeIfStale(join(folder, rival));
    } catch (error) {
      if (fs.existsSync(lock)) throw error;
    } finally {
      fs.rmSync(lock, { force: true });
    }
    await sleep(Math.random() * MAX_BACKOFF_MS);
  }
}

function removeIfStale(lock: string): void {
  const stats = fs.statSync(lock, { throwIfNoEntry: false });
  if (stats && Math.abs(Date.now() - stats.mtimeMs) > STALE_LOCK_MS) fs.rmSync(lock, { force: true });
}
