import { openCheckout } from "../../adapters/git/checkout.ts";
import { hasCommit } from "../../adapters/git/remote-commits.ts";
import type { Repository } from "../../adapters/git/run.ts";
import type { SandboxOptions } from "../../adapters/sandbox/open.ts";
import type { Change, ChangeOptions } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Warning } from "../../core/warning.ts";
import type { Sandbox } from "../../ports/sandbox.ts";
import type { PullRequestContext } from "../../pull-request/job.ts";
import type { Settings } from "../../settings/settings.ts";

// The one place that decides whether code may run. Settings name the command, and never switch it on.

type OpenSandbox = () => Promise<Sandbox>;

const NO_COMMAND =
  "Running tests needs reproduce.command, such as `node --test {file}`. Add it to .reticle.yaml (for a pull request, " +
  "on the default branch); `reticle init` proposes one.";
const FORK =
  "No test was run, because the code is a fork's. It runs only when someone with write permission comments " +
  "`/reticle review`, or checks out the branch and reviews that.";

/** Undefined unless the caller asked for it. */
export function localSandbox(
  options: Repository & Pick<ChangeOptions, "diff" | "staged"> & { reproduce?: boolean },
  { base, head }: Pick<Change, "base" | "head">,
  settings: Settings,
): OpenSandbox | undefined {
  if (!options.reproduce) return undefined;
  if (options.diff !== undefined) {
    throw new ReticleError("usage", "--reproduce needs the code, and --diff has only a diff. Use --base and --head.");
  }
  return opener(settings, async () => {
    const { repository } = await openCheckout(options);
    const end = head === null ? (options.staged ? "index" : "working-tree") : { commit: head };
    return { repository, checkout: repository.cwd, base: base === null ? null : { commit: base }, head: end };
  });
}

export interface SandboxRequest extends Omit<Repository, "cwd"> {
  /** `if-set` passes over a repository that names no command, where `true` refuses it. */
  reproduce?: boolean | "if-set";
  checkout?: string;
  layers: { trustRepositoryFile: boolean };
}

/** `settings` are the default branch's. */
export function pullRequestSandbox(
  { reproduce, checkout, layers, env, signal }: SandboxRequest,
  context: Pick<PullRequestContext, "pullRequest" | "contents" | "settings" | "trigger" | "warnings">,
): { openSandbox?: OpenSandbox; warnings: Warning[] } {
  const { pullRequest, contents, settings, trigger, warnings } = context;
  if (!reproduce || (reproduce === "if-set" && !settings.reproduce?.command)) return { warnings };
  if (pullRequest.fromFork && trigger.kind !== "request") {
    return { warnings: [...warnings, { code: "not-run", message: FORK }] };
  }
  const openSandbox = opener(settings, async () => {
    const cwd = await contents.fetchCommits();
    if (cwd === undefined) {
      throw new ReticleError(
        "sandbox",
        "Cannot run tests: git could not fetch the pull request. Fetch it into this clone.",
      );
    }
    // The user may stand in some other project, whose files this one's settings must not name.
    const isOwn =
      checkout !== undefined &&
      (layers.trustRepositoryFile || (await hasCommit({ cwd: checkout, env, signal }, contents.mergeBase)));
    const sides = { base: { commit: contents.mergeBase }, head: { commit: pullRequest.head } };
    return { repository: { cwd, env, signal }, checkout: isOwn ? checkout : undefined, ...sides };
  });
  return { openSandbox, warnings };
}

function opener({ reproduce }: Settings, locate: () => Promise<Omit<SandboxOptions, "command">>): OpenSandbox {
  return async () => {
    if (!reproduce?.command) throw new ReticleError("settings", NO_COMMAND);
    const { openSandbox } = await import("../../adapters/sandbox/open.ts");
    return openSandbox({ ...reproduce, command: reproduce.command, ...(await locate()) });
  };
}
