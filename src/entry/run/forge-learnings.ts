import { openRepository } from "../../adapters/forge/open.ts";
import { resolveRepository } from "../../adapters/forge/target.ts";
import { redactText } from "../../code/secrets/redact.ts";
import type { Warning } from "../../core/warning.ts";
import { rememberPermissions } from "../../pull-request/dismissals.ts";
import { readLearnings } from "../../pull-request/learnings.ts";
import { unbelievedOnMerged } from "../../pull-request/reviewers.ts";
import { isFact } from "../../settings/learnings.ts";
import type { Environment, Learning } from "../../settings/settings.ts";
import { loadLocalSettings } from "./settings.ts";

/** What writers dismissed on the repository's merged pull requests, and why. Masked, since it is to be committed. */
export async function readForgeLearnings(
  { cwd, env }: { cwd: string; env: Environment },
  warn?: (warning: Warning) => void,
): Promise<Learning[]> {
  const forge = await openRepository(await resolveRepository({ cwd, env }), { env });
  forge.believe((await loadLocalSettings({ cwd, env })).settings.reviewerAccounts);
  const learnings = await readLearnings(forge, rememberPermissions(forge));
  if (warn) for (const warning of await unbelievedOnMerged(forge)) warn(warning);
  return Promise.all(
    learnings.map(async (each) =>
      isFact(each) ? { ...each, fact: await redactText(each.fact) } : { ...each, severity: undefined },
    ),
  );
}
