import type { Environment } from "../../../settings/settings.ts";

/** Hooks and aliases set these. They would turn git back to the user's repository, wherever it is started. */
const REPOSITORY_VARIABLES = ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"];

/** The environment for git in a repository other than the one that the command was started in. */
export function elsewhere(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.includes(name)));
}
