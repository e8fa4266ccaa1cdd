import { existsSync, readdirSync, realpathSync } from "node:fs";
import { copyFile, lstat, mkdir, readlink, symlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import pMap from "p-map";
import { showPath } from "../../code/diff/refusals.ts";
import { messageOf, ReticleError } from "../../core/error.ts";
import { openCheckout } from "../git/checkout.ts";
import { type Repository, runGit } from "../git/run.ts";
import { contains, pathInside } from "../inside.ts";

/** One side of a change. Null is the base before the first commit. */
export type Tree = "working-tree" | "index" | { commit: string } | null;

const COPIES_AT_ONCE = 16;

/** Writes the tree's files into the new folder `to`, but for `dependencies`. */
export async function exportTree(
  repository: Repository,
  tree: Tree,
  to: string,
  dependencies: string[],
): Promise<void> {
  await mkdir(to);
  if (tree === null) return;
  if (tree === "working-tree") return copyWorkingTree(repository, to, dependencies);

  // Not `git archive`, which leaves out what `export-ignore` names: often the tests.
  const env = {
    ...repository.env,
    GIT_DIR: (await runGit(repository, ["rev-parse", "--absolute-git-dir"])).replace(/\n$/, ""),
    GIT_WORK_TREE: to,
    GIT_INDEX_FILE: tree === "index" ? (await openCheckout(repository)).indexFile : `${to}.index`,
    GIT_LFS_SKIP_SMUDGE: "1",
  };
  const there = { ...repository, cwd: to, env };
  if (tree !== "index") await runGit(there, ["read-tree", "--no-sparse-checkout", "--end-of-options", tree.commit]);
  await runGit(there, ["checkout-index", "--all", "--ignore-skip-worktree-bits"]);
}

async function copyWorkingTree(repository: Repository, to: string, dependencies: string[]): Promise<void> {
  const root = repository.cwd;
  const copy = async (path: string): Promise<void> => {
    const [source, target] = [join(root, path), join(to, path)];
    const stats = await lstat(source).catch(unlessGone);
    // Git still lists the files of a folder that has since been replaced by a symlink.
    if (!stats || realpathSync.native(dirname(source)) !== dirname(source)) return;
    await mkdir(dirname(target), { recursive: true });
    if (stats.isFile()) await copyFile(source, target);
    else if (stats.isSymbolicLink()) await symlink(await readlink(source), target);
  };
  const paths = await listFiles(repository, "--cached", "--others", "--exclude-standard", "--deduplicate");
  const own = paths.filter((path) => !dependencies.some((folder) => `${path}/`.startsWith(`${folder}/`)));
  await pMap(own, copy, { concurrency: COPIES_AT_ONCE, signal: repository.signal });
}

function unlessGone(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT" || error.code === "ENOTDIR") return undefined;
  throw error;
}

/** What a test may read of the checkout besides the tree: installed packages, and the paths that the user named. */
export async function findDependencies(checkout: Repository, named: string[]): Promise<string[]> {
  const root = checkout.cwd;
  // Only what is untracked, so that a change cannot commit a `node_modules` that links to somewhere private.
  const untracked = await Promise.all([
    listFiles(checkout, "--others", "--directory"),
    listFiles(checkout, "--others", "--directory", "--ignored", "--exclude-standard"),
  ]);
  const installed = untracked
    .flat()
    .filter((path) => ["node_modules", "vendor"].includes(basename(path)) || isVirtualEnvironment(join(root, path)))
    .filter((path) => existsSync(join(root, path)));
  return outermost([...installed, ...named.map((path) => checkNamed(root, path))]);
}

export function isVirtualEnvironment(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

/** Without repeats, and without the paths that lie in another. */
export function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => other !== path && contains(other, path)));
}

function checkNamed(root: string, path: string): string {
  try {
    const file = pathInside(root, path.replace(/\/+$/, ""));
    if (existsSync(file)) return file.slice(root.length + 1);
    throw new Error(`"${showPath(path)}" does not exist.`);
  } catch (cause) {
    const cure = "Name files or folders that are in the checkout, from its root.";
    throw new ReticleError("settings", `reproduce.paths: ${messageOf(cause)} ${cure}`, { cause });
  }
}

/** Vite must write caches into `node_modules`, so there each package is mounted by itself, in a folder of the copy. */
export function mountsOf(root: string, dependency: string): { path: string; isLink: boolean }[] {
  if (!existsSync(join(root, dependency, ".bin/vitest"))) return [{ path: dependency, isLink: false }];
  return readdirSync(join(root, dependency), { withFileTypes: true })
    .filter(({ name }) => !/^\.(vite|cache)/.test(name))
    .map((entry) => ({ path: `${dependency}/${entry.name}`, isLink: entry.isSymbolicLink() }));
}

async function listFiles(repository: Repository, ...flags: string[]): Promise<string[]> {
  const output = await runGit(repository, ["ls-files", "-z", ...flags]);
  return output.split(/\/?\0/).slice(0, -1);
}
