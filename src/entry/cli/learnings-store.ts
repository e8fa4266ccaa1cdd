import { open, rename, rm, type FileHandle } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { editLearnings, parseLearnings } from "../../settings/learnings-file.ts";
import { hashLearning, isFact, LEARNINGS_PATHS, loadLearnings, wordsOf } from "../../settings/learnings.ts";
import { ReticleError } from "../../core/error.ts";
import type { Learning } from "../../settings/settings.ts";
import { resolveInside, type Project } from "../run/settings.ts";
import { codeOf, fileProblem, makeFolderInside } from "./files.ts";

const LOCK_ATTEMPTS = 40;
const LOCK_WAIT_MS = 50;

export function listLearnings(project: Project): Promise<Learning[]> {
  return loadLearnings(project.read);
}

/** Resolves to those that were new. They go to our own file; lupe's is only ever read, or forgotten from. */
export async function addLearnings(project: Project, learnings: Learning[]): Promise<Learning[]> {
  const known = await listLearnings(project);
  const add = learnings.filter(
    (learning, index) => ![...known, ...learnings.slice(0, index)].some((other) => isSame(learning, other)),
  );
  const [path] = LEARNINGS_PATHS;
  if (add.length > 0) await rewrite(project, path, (text) => editLearnings(path, text, { add }));
  return add;
}

/** Removes the phrase or fact from both files: the entry with this `path` if one is given, else all. Resolves to what went. */
export async function forgetLearnings(project: Project, words: string, glob?: string): Promise<Learning[]> {
  const matches = (learning: Learning): boolean =>
    wordsOf(learning).toLowerCase() === words.toLowerCase() && (glob === undefined || learning.path === glob);
  const forgotten = (await listLearnings(project)).filter(matches);
  for (const path of LEARNINGS_PATHS) {
    if (!parseLearnings(path, (await project.read(path)) ?? "").some(matches)) continue;
    await rewrite(project, path, (text) => editLearnings(path, text, { keep: (learning) => !matches(learning) }));
  }
  return forgotten;
}

function isSame(a: Learning, b: Learning): boolean {
  const inLowerCase = (each: Learning): Learning => ({
    ...each,
    [isFact(each) ? "fact" : "phrase"]: wordsOf(each).toLowerCase(),
  });
  return hashLearning(inLowerCase(a)) === hashLearning(inLowerCase(b));
}

/** As git does it: the new text is written to a lock file, which then takes the old file's place in one step. */
async function rewrite(project: Project, path: string, edit: (text: string) => string): Promise<void> {
  const { root } = project;
  await makeFolderInside(root, dirname(path));
  const file = (await resolveInside(root, path)) ?? join(root, path);
  const lockFile = `${file}.lock`;
  const lock = await takeLock(lockFile, path);
  try {
    try {
      await lock.writeFile(edit((await project.read(path)) ?? ""));
    } finally {
      await lock.close();
    }
    await rename(lockFile, file);
  } catch (cause) {
    await rm(lockFile, { force: true });
    throw cause instanceof ReticleError ? cause : cannotWrite(path, fileProblem(cause));
  }
}

async function takeLock(lockFile: string, path: string): Promise<FileHandle> {
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    try {
      return await open(lockFile, "wx");
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw cannotWrite(path, fileProblem(error));
      await sleep(LOCK_WAIT_MS);
    }
  }
  throw cannotWrite(path, `another reticle is editing it. If none is running, delete ${path}.lock`);
}

function cannotWrite(path: string, problem: string): ReticleError {
  return new ReticleError("usage", `Cannot write ${path}: ${problem}.`);
}
