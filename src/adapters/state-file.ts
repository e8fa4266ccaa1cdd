import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { ReticleError } from "../core/error.ts";
import { decodeText, shortHash } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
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

const Envelope = z.object({ version: z.int().positive(), state: z.unknown().optional() });
const STALE_LOCK_MS = 2000;
const MAX_BACKOFF_MS = 40;
const KEEP_DELETED_MS = 30 * 24 * 60 * 60 * 1000;

/** The file of the branch that is checked out. A detached HEAD has one for each worktree. */
export async function openStateFile<State>(
  repository: Repository,
  format: StateFormat<State>,
  warn: (warning: Warning) => void,
): Promise<StateFile<State>> {
  const ask = async (...args: string[]): Promise<string> =>
    (await runGit(repository, args, { okExitCodes: [1] })).replace(/\n$/, "");
  const branch = (await ask("symbolic-ref", "--quiet", "HEAD")).replace(/^refs\/heads\//, "");
  const gitFolder = await ask("rev-parse", "--path-format=absolute", branch ? "--git-common-dir" : "--git-dir");
  const name = branch ? nameFor(branch) : "detached";
  const path = resolve(gitFolder, "reticle", format.name, `${name}.json`);
  if (branch) await followRenames(path, branch, ask);

  const setAside = (cause: string): undefined => {
    const aside = `${path}.damaged-${randomUUID().slice(0, 8)}`;
    // Said first, so that a kill between the two cannot leave it unsaid.
    warn({
      code: "state-damaged",
      message: `${path} is damaged (${cause}), so it starts anew. It is kept as ${aside}.`,
    });
    fs.renameSync(path, aside);
  };
  const loadLocked = (): State | undefined => {
    const loaded = load(path, format);
    return "damage" in loaded ? setAside(loaded.damage) : loaded.state;
  };
  const explain = (cause: unknown): never => {
    if (!(cause instanceof Error && "syscall" in cause)) throw cause;
    const message = `Cannot use ${path}: ${cause.message}. Make it and its folder readable and writable.`;
    throw new ReticleError("storage", message, { cause });
  };

  const read = async (): Promise<State | undefined> => {
    const loaded = load(path, format);
    return "damage" in loaded ? withLock(path, loadLocked) : loaded.state;
  };
  const update: StateFile<State>["update"] = (change) =>
    withLock(path, (lock) => {
      const state = change(loadLocked());
      const text = `${JSON.stringify({ version: format.version, state })}\n`;
      fs.writeFileSync(lock, text, { flag: "r+", flush: true });
      fs.renameSync(lock, path);
      return state;
    });
  return {
    path,
    read: () => read().catch(explain),
    update: (change) =>
      forgetDeletedBranches(path, ask)
        .then(() => update(change))
        .catch(explain),
  };
}

/** The hash keeps apart the names that a file system would take for one. */
function nameFor(branch: string): string {
  return `${branch.replace(/[^\w-]/g, "-").slice(0, 60)}-${shortHash(branch)}`;
}

/** Takes over the file of a name that the branch had before. In a read-only folder it stays where it is. */
async function followRenames(path: string, branch: string, ask: (...args: string[]) => Promise<string>): Promise<void> {
  if (fs.existsSync(path) || !fs.existsSync(dirname(path))) return;
  const log = await ask("log", "--walk-reflogs", "--format=%gs", "--ignore-missing", `refs/heads/${branch}`, "--");
  for (const [, former = ""] of log.matchAll(/^Branch: renamed refs\/heads\/(\S+) to /gm)) {
    const old = join(dirname(path), `${nameFor(former)}.json`);
    const isLeft = fs.existsSync(old) && (await ask("rev-parse", "--quiet", "--verify", `refs/heads/${former}`)) === "";
    if (isLeft) return fs.promises.rename(old, path).catch(() => undefined);
  }
}

/** Not at once, since a branch that was deleted by mistake may come back. */
async function forgetDeletedBranches(path: string, ask: (...args: string[]) => Promise<string>): Promise<void> {
  const folder = dirname(path);
  const ageOf = (name: string): number =>
    Date.now() - (fs.statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity);
  const old = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => ageOf(name) > KEEP_DELETED_MS) : [];
  if (old.length === 0) return;
  const branches = (await ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split("\n");
  const kept = new Set([basename(path, ".json"), "detached", ...branches.map(nameFor)]);
  for (const name of old) if (!kept.has(name.replace(/\.json.*/, ""))) fs.rmSync(join(folder, name), { force: true });
}

function load<State>(path: string, format: StateFormat<State>): { state: State | undefined } | { damage: string } {
  if (!fs.existsSync(dirname(path)) || !fs.statSync(path, { throwIfNoEntry: false })) return { state: undefined };
  const text = decodeText(fs.readFileSync(path));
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
  fs.mkdirSync(folder, { recursive: true });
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
