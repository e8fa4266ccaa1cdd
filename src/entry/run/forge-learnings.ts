import type { Environment, Learning } from "../../settings/settings.ts";
import { openForge } from "../../adapters/forge/open.ts";
import { resolveRepository } from "../../adapters/forge/target.ts";
import { rememberPermissions } from "../../pull-request/dismissals.ts";
import { readLearnings } from "../../pull-request/learnings.ts";

/** What writers dismissed on the repository's merged pull requests. */
export async function readForgeLearnings(options: { cwd: string; env: Environment }): Promise<Learning[]> {
  // Neither merged threads nor permissions belong to one pull request, so its number is never used.
  const forge = await openForge({ ...(await resolveRepository(options)), number: 0 }, { env: options.env });
  return readLearnings(forge, rememberPermissions(forge));
}
