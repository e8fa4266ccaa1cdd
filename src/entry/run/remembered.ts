import { ifGitFails } from "../../adapters/git/repository.ts";
import { runGit, type Repository } from "../../adapters/git/run.ts";
import { openCheckout } from "../../adapters/git/checkout.ts";
import { ReticleError } from "../../core/error.ts";
import type { Finding } from "../../core/finding.ts";
import type { FindingList } from "../../core/report.ts";
import { clip } from "../../core/text.ts";
import type { Warning } from "../../core/warning.ts";
import { joinMemory } from "../../findings/join.ts";
import {
  asReason,
  closedOf,
  hasStatus,
  isOpen,
  isOver,
  matchingIds,
  mostImportantFirst,
  type Memory,
  type Tracked,
} from "../../findings/memory.ts";
import { matchingLearning } from "../../findings/policy.ts";
import { loadLearnings } from "../../settings/learnings.ts";
import { openMemoryFile, type Store } from "./memory-file.ts";
import type { CommonOptions, InProcess, ModelOptions } from "./options.ts";
import { openProject } from "./settings.ts";
import type { WorkingTreeStep } from "./working-tree.ts";

export interface RememberedOptions extends CommonOptions, ModelOptions {
  /** Take a pull request's findings: its URL, its number, or true for this branch's. */
  pullRequest?: string | number | true;
}

/** What earlier reviews found: for the commands that work on findings rather than on a change. */
export interface Remembered {
  /** Whose findings they are, for people. */
  label: string;
  /** Open and closed ones, as of the last update. Their lines are those of the review that saw them last. */
  readonly findings: Tracked[];
  /** The open ones that no learning hides, most important first. */
  open(): Finding[];
  /** To be shown. Later calls may add to them. */
  warnings: Warning[];
  /** By an id, which may be shortened. Throws unless it names exactly one. */
  find(id: string): Tracked;
  /** `change` gets the newest findings, and may be called again. A pull request's change only in this process. */
  update(change: (findings: Tracked[]) => Tracked[]): Promise<void>;
  /** Stores findings that a slow step changed, and keeps what others did meanwhile, such as a dismissal. */
  save(changed: Tracked[]): Promise<void>;
  /** Runs a step on the working tree as it is now. Models open only if the step calls `session.connect()`. */
  onWorkingTree<Result>(step: WorkingTreeStep<Result>, settings?: CommonOptions["settings"]): Promise<Result>;
}

export async function openRemembered(options: InProcess<RememberedOptions>): Promise<Remembered> {
  const { pullRequest } = options;
  const warnings: Warning[] = [];
  const store = await (pullRequest === undefined ? ofBranch : ofPullRequest)(options, warnings);
  let { memory } = store;
  const update = async (change: (latest: Memory) => Memory): Promise<void> => {
    memory = await (store.update?.(change) ?? change(memory));
  };
  return {
    label: store.label,
    get findings() {
      return memory.findings;
    },
    open: () => mostImportantFirst(memory.findings.filter(isOpen)).filter((finding) => !store.isHidden(finding)),
    warnings,
    find: (id) => findById(id, memory.findings, pullRequest === undefined ? "" : " --pr"),
    update: (change) => update((latest) => ({ ...latest, findings: change(latest.findings) })),
    save: (findings) => update((latest) => joinMemory({ ...latest, findings }, latest)),
    async onWorkingTree(step, settings) {
      const { runOnWorkingTree } = await import("./working-tree.ts");
      return runOnWorkingTree({ ...options, settings: { ...options.settings, ...settings } }, store.base, memory, step);
    },
  };
}

async function ofBranch({ cwd, env, signal }: Repository, warnings: Warning[]): Promise<Store> {
  const { repository } = await openCheckout({ cwd, env, signal });
  const file = await openMemoryFile(repository, (warning) => warnings.push(warning));
  const learnings = await loadLearnings((await openProject(repository)).read);
  const [memory, branch] = await Promise.all([file.read(), runGit(repository, ["branch", "--show-current"])]);
  return {
    label: branch.trim() ? `branch ${branch.trim()}` : "this detached HEAD",
    base: memory.base,
    isHidden: (finding) => matchingLearning(finding, learnings) !== undefined,
    memory,
    update: (change) => file.update((latest) => ({ ...latest, ...change(latest) })),
  };
}

async function ofPullRequest(options: InProcess<RememberedOptions>, warnings: Warning[]): Promise<Store> {
  const read = await (await import("./pull-request.ts")).readPullRequestMemory(options);
  warnings.push(...read.warnings);
  return read;
}

function findById(id: string, findings: Tracked[], flag: string): Tracked {
  const ids = matchingIds(
    id.trim().toLowerCase(),
    findings.map(({ finding }) => finding.id),
  );
  const found = findings.find(({ finding }) => finding.id === ids[0]);
  if (found && ids.length === 1) return found;
  if (found) throw new ReticleError("usage", `"${id}" could be ${ids.join(" or ")}. Give more of the id.`);
  const cure =
    findings.length === 0
      ? `None is remembered: run \`reticle review${flag && " --pr NUMBER --post"}\` first.`
      : `Give at least the first four characters of an id that \`reticle findings${flag}\` lists.`;
  throw new ReticleError("usage", `There is no finding "${clip(id, 40)}". ${cure}`);
}

export function listFindings(remembered: Remembered): FindingList {
  const { label, findings, warnings } = remembered;
  return { version: 1, label, findings: remembered.open(), closed: closedOf(findings), warnings };
}

/** Who a dismissal is by, when no person decided it. */
export const AGENT = "an agent";

export interface Dismissal {
  id: string;
  reason: string;
  /** Git's user by default. */
  by?: string;
}

/** Dismisses one of this branch's findings, and resolves to it. */
export async function dismissFinding(
  remembered: Remembered,
  { id, reason: words, by }: Dismissal,
  repository: Repository,
): Promise<Tracked> {
  const masked = await (await import("../../code/secrets/redact.ts")).redactText(words);
  const reason = asReason(masked);
  if (reason === "") throw new ReticleError("usage", 'A dismissal needs a reason, such as "the caller checks this".');
  const closure = { status: "dismissed", by: by ?? (await gitUser(repository)), reason } as const;
  return changeOne(remembered, id, (tracked) => {
    if (!isOver(tracked)) return { ...tracked, closure };
    throw new ReticleError(
      "usage",
      `${tracked.finding.id} is already ${tracked.closure?.status}, so it needs no dismissal.`,
    );
  });
}

export function undoDismissal(remembered: Remembered, id: string): Promise<Tracked> {
  return changeOne(remembered, id, (tracked) => {
    if (hasStatus(tracked, "dismissed")) return { ...tracked, closure: undefined };
    throw new ReticleError("usage", `${tracked.finding.id} is not dismissed, so there is nothing to undo.`);
  });
}

async function changeOne(
  remembered: Remembered,
  word: string,
  change: (tracked: Tracked) => Tracked,
): Promise<Tracked> {
  const { id } = remembered.find(word).finding;
  await remembered.update((findings) => findings.map((each) => (each.finding.id === id ? change(each) : each)));
  return remembered.find(id);
}

export async function gitUser(repository: Repository): Promise<string> {
  const { GIT_AUTHOR_NAME, USER, USERNAME } = repository.env;
  const name = await runGit(repository, ["config", "user.name"]).catch(ifGitFails(""));
  return GIT_AUTHOR_NAME || name.trim() || USER || USERNAME || "an unnamed user";
}
