import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Repository, runGit } from "./run.ts";

/** A working tree, and where in it the user stands. */
export interface Checkout {
  /** Its `cwd` is the root. */
  repository: Repository;
  /** The user's folder, from the root. */
  prefix: string;
  indexFile: string;
  shallow: boolean;
  merging: boolean;
  /** The id of the tree without files, which stands in for the base before the first commit. */
  emptyTree: string;
}

export async function openCheckout({ cwd, env, signal }: Repository): Promise<Checkout> {
  const questions = ["--show-toplevel", "--show-prefix", "--absolute-git-dir", "--is-shallow-repository"];
  const answers = await runGit({ cwd, env, signal }, ["rev-parse", ...questions, "--show-object-format"]);
  const [root = "", prefix = "", gitFolder = "", shallow, objectFormat] = answers.split("\n");
  // A hook is given these relative to a folder that we are about to leave.
  const anchored = { ...env, ...(env.GIT_DIR && { GIT_DIR: gitFolder, GIT_WORK_TREE: root }) };
  return {
    repository: { cwd: root, env: anchored, signal },
    prefix,
    indexFile: env.GIT_INDEX_FILE ? resolve(root, env.GIT_INDEX_FILE) : join(gitFolder, "index"),
    shallow: shallow === "true",
    merging: existsSync(join(gitFolder, "MERGE_HEAD")),
    emptyTree: createHash(objectFormat === "sha256" ? "sha256" : "sha1")
      .update("tree 0\0")
      .digest("hex"),
  };
}
