import { ReticleError } from "../../../core/error.ts";
import { readLog } from "../../../adapters/git/log.ts";
import { runGit, type Repository } from "../../../adapters/git/run.ts";
import type { Environment } from "../../../settings/settings.ts";

export interface Commit {
  id: string;
  parent: string;
  message: string;
}

const CASE_ID_LENGTH = 10;

/** The newest commits of the checked-out branch, newest first, less merges and any without a parent here. */
export async function readHistory(repository: Repository, maxCommits: number): Promise<Commit[]> {
  const head = await runGit(repository, ["rev-parse", "--verify", "--quiet", "HEAD"], { okExitCodes: [1, 128] });
  if (head === "") {
    const cure = "Run in a repository with some history, or use --source manifest.";
    throw new ReticleError("git", `${repository.cwd} has no git commits to draw cases from. ${cure}`);
  }
  const entries = await readLog(repository, "%H %P%n%B", [
    "--min-parents=1",
    "--no-merges",
    "--topo-order",
    `--max-count=${maxCommits}`,
    "HEAD",
  ]);
  return entries.map((entry) => {
    const [ids = "", ...message] = entry.split("\n");
    const [id = "", parent = ""] = ids.split(" ");
    return { id, parent, message: message.join("\n") };
  });
}

export function caseIdOf({ id }: Commit): string {
  return id.slice(0, CASE_ID_LENGTH);
}

/** Hooks and aliases set these. They would turn git back to the user's repository, wherever it is started. */
const REPOSITORY_VARIABLES = ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"];

/** The environment for git in a repository other than the one that the command was started in. */
export function elsewhere(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.includes(name)));
}
