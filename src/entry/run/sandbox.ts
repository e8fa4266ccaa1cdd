import { openCheckout } from "../../adapters/git/checkout.ts";
import { hasCommit } from "../../adapters/git/remote-commits.ts";
import { ifGitFails } from "../../adapters/git/repository.ts";
import { runGit, type Repository } from "../../adapters/git/run.ts";
import type { SandboxOptions } from "../../adapters/sandbox/open.ts";
import type { Change, ChangeOptions } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Warning } from "../../core/warning.ts";
import type { Sandbox } from "../../ports/sandbox.ts";
import type { PullRequestContext } from "../../pull-request/job.ts";
import type { Settings } from "../../settings/settings.ts";
import type { LocalSettings, Project } from "./settings.ts";

// The one place that decides whether code may run. Settings name the command, and never switch it on.

type OpenSandbox = () => Promise<Sandbox>;

const NO_COMMAND = "Running tests needs reproduce.command in .reticle.yaml; for a pull request, on the default branch.";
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

/** The command for the project's test runner, if we know that runner. */
export async function proposeCommand(
  { root, read }: Project,
  { env, signal }: Repository,
): Promise<string | undefined> {
  const { proposeRunner } = await import("../../review/reproduce/runners.ts");
  const paths = await listPaths({ cwd: root, env, signal }).catch(ifGitFails([]));
  return proposeRunner(paths, await read("package.json").catch(() => undefined))?.command;
}

/** `reticle check --reproduce`. Its texts are masked. */
export async function trySandbox(
  local: LocalSettings,
  { env, signal }: Repository,
): Promise<{ ok: boolean; message: string; output: string }> {
  const { repository } = await openCheckout({ cwd: local.root, env, signal });
  const command = local.settings.reproduce?.command;
  if (!command) {
    const proposed = (await proposeCommand(local, repository)) ?? "YOUR-TEST-RUNNER {file}";
    throw new ReticleError("settings", `${NO_COMMAND} Add: reproduce: { command: ${JSON.stringify(proposed)} }`);
  }
  const [{ checkSandbox }, { redactText }] = await Promise.all([
    import("../../review/reproduce/check.ts"),
    import("../../code/secrets/redact.ts"),
  ]);
  const place = { repository, checkout: repository.cwd, base: null, head: "working-tree" } as const;
  const sandbox = await opener(local.settings, () => Promise.resolve(place))();
  try {
    const result = await checkSandbox(sandbox, command, await listPaths(repository));
    if (result.ok) return { ok: true, message: `${result.file} passed in the sandbox.`, output: "" };
    return { ok: false, message: await redactText(result.problem), output: await redactText(result.output) };
  } finally {
    await sandbox.close();
  }
}

async function listPaths(repository: Repository): Promise<string[]> {
  return (await runGit(repository, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).split("\0");
}

function opener({ reproduce }: Settings, locate: () => Promise<Omit<SandboxOptions, "command">>): OpenSandbox {
  return async () => {
    if (!reproduce?.command)
      throw new ReticleError("settings", `${NO_COMMAND} \`reticle check --reproduce\` proposes one.`);
    const { openSandbox } = await import("../../adapters/sandbox/open.ts");
    return openSandbox({ ...reproduce, command: reproduce.command, ...(await locate()) });
  };
}
