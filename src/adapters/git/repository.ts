import { ReticleError } from "../../core/error.ts";
import { type Repository, runGit } from "./run.ts";

export type { Repository };

/** The top of the working tree. Undefined outside one, and where git is not installed. */
export async function findRoot(repository: Repository): Promise<string | undefined> {
  const output = await runGit(repository, ["rev-parse", "--show-toplevel"]).catch(ifGitFails(""));
  return output.replace(/\n$/, "") || undefined;
}

/** For `catch`: stands in for what git could not give, but lets an interruption or a refusal through. */
export function ifGitFails<Value>(fallback: Value): (error: unknown) => Value {
  return (error) => {
    if (error instanceof ReticleError && error.code === "git") return fallback;
    throw error;
  };
}
