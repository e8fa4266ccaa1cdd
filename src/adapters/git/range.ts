import type { ChangeOptions } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Checkout } from "./checkout.ts";
import { assertRefName } from "./commits.ts";
import { findDefaultBranch, type NamedCommit } from "./default-branch.ts";
import { runGit } from "./run.ts";

/** The commits that bound a change. */
export interface Range {
  /** Null before the first commit. */
  base: string | null;
  /** The newest commit in the change, which the index or the working tree may build on. */
  tip: string | null;
  label: string;
}

const SHORT_ID_LENGTH = 7;
/** A plain fetch brings a single-branch clone, which every shallow one is by default, no other branch. */
const ALL_BRANCHES = 'origin "+refs/heads/*:refs/remotes/origin/*"';
const DEEPEN = `This clone is shallow: run \`git fetch --unshallow ${ALL_BRANCHES}\`, or check out with fetch-depth: 0.`;

export async function chooseRange(checkout: Checkout, options: ChangeOptions): Promise<Range> {
  const end = options.staged ? "the staged changes" : "the working tree";
  const fromHead = options.staged || options.uncommitted;
  const [tip, start] = await Promise.allSettled([
    options.head === undefined ? findCommit(checkout, "HEAD") : requireCommit(checkout, options.head),
    fromHead ? undefined : findStart(checkout, options.base),
  ]);
  if (tip.status === "rejected") throw tip.reason;
  if (!tip.value && options.base === undefined) return { base: null, tip: null, label: `no commit yet, to ${end}` };
  if (start.status === "rejected") throw start.reason;
  if (!tip.value) throw new ReticleError("git", "This branch has no commit yet, so it has no base. Leave out --base.");
  if (!start.value) return { base: tip.value.id, tip: tip.value.id, label: `${describe(tip.value)} to ${end}` };

  // Halfway through a merge, the working tree already holds the other branch's commits.
  const tips = checkout.merging && options.head === undefined ? [tip.value.id, "MERGE_HEAD"] : [tip.value.id];
  const base = await findMergeBase(checkout, start.value, tips);
  const from = describe({
    name: base === start.value.id ? start.value.name : `the merge base with ${start.value.name}`,
    id: base,
  });
  return { base, tip: tip.value.id, label: `${from} to ${options.head === undefined ? end : describe(tip.value)}` };
}

function findStart(checkout: Checkout, base: string | undefined): Promise<NamedCommit> {
  if (base !== undefined) return requireCommit(checkout, base);
  return findDefaultBranch(checkout.repository).catch((cause: unknown) => {
    if (!checkout.shallow || !(cause instanceof ReticleError) || cause.code !== "git") throw cause;
    throw new ReticleError("git", `${cause.message} ${DEEPEN}`, { cause });
  });
}

async function findCommit({ repository }: Checkout, name: string): Promise<NamedCommit | undefined> {
  assertRefName(name);
  const output = await runGit(repository, ["rev-parse", "--verify", "--quiet", `${name}^{commit}`], {
    okExitCodes: [1, 128],
  });
  return /^[\da-f]+\n$/.test(output) ? { name, id: output.trim() } : undefined;
}

async function requireCommit(checkout: Checkout, name: string): Promise<NamedCommit> {
  // A clone has a local branch only for what was checked out.
  const commit = (await findCommit(checkout, name)) ?? (await findCommit(checkout, `origin/${name}`));
  if (commit) return commit;
  let cure = checkout.shallow ? DEEPEN : `Check the spelling, or run \`git fetch ${ALL_BRANCHES}\`.`;
  if (name.includes("..")) cure = "For a range, give its ends as --base and --head.";
  throw new ReticleError("git", `Unknown ref "${name}": it names no commit here. ${cure}`);
}

async function findMergeBase({ repository, shallow }: Checkout, start: NamedCommit, tips: string[]): Promise<string> {
  if (tips.every((tip) => tip === start.id)) return start.id;
  const base = (await runGit(repository, ["merge-base", start.id, ...tips], { okExitCodes: [1] })).trim();
  if (base) return base;
  const cure = shallow ? DEEPEN : "Their histories are unrelated: name another base with --base.";
  throw new ReticleError("git", `Found no merge base with ${start.name}. ${cure}`);
}

function describe({ name, id }: NamedCommit): string {
  const short = id.slice(0, SHORT_ID_LENGTH);
  return id.startsWith(name) && name.length >= SHORT_ID_LENGTH
    ? short
    : `${name.replace(/\b([\da-f]{7})[\da-f]{33,}/, "$1")} (${short})`;
}
