import { ReticleError } from "../../core/error.ts";
import { type Repository, runGit } from "./run.ts";

export interface NamedCommit {
  name: string;
  id: string;
}

const USUAL_NAMES = ["main", "master", "trunk", "develop"];

/** Asks no server: the remote's default as git last saw it, else a branch with a usual name, else the only branch. */
export async function findDefaultBranch(repository: Repository): Promise<NamedCommit> {
  const format = "--format=%(refname) %(objectname) %(symref)";
  const remotePatterns = ["HEAD", ...USUAL_NAMES].map((name) => `refs/remotes/*/${name}`);
  const output = await runGit(repository, ["for-each-ref", format, "refs/heads", ...remotePatterns]);
  const refs = new Map<string, NamedCommit>();
  for (const [ref, id, target] of output.split("\n").map((line) => line.split(" "))) {
    if (ref && id) refs.set(ref, { name: (target || ref).replace(/^refs\/\w+\//, ""), id });
  }

  const remotes = ["origin", ...[...refs.keys()].flatMap((ref) => /^refs\/remotes\/([^/]+)/.exec(ref)?.[1] ?? [])];
  const candidates = [
    "refs/remotes/origin/HEAD",
    ...USUAL_NAMES.flatMap((name) => [`refs/remotes/origin/${name}`, `refs/heads/${name}`]),
    ...remotes.flatMap((remote) => ["HEAD", ...USUAL_NAMES].map((name) => `refs/remotes/${remote}/${name}`)),
  ];
  const found = candidates.map((ref) => refs.get(ref)).find((commit) => commit !== undefined);
  if (found) return found;

  // In a clone, the only branch is more likely one that CI fetched for review than the default.
  const [only] = refs.values();
  if (only && refs.size === 1 && (await runGit(repository, ["remote"])) === "") return only;
  throw new ReticleError(
    "git",
    "Cannot tell which branch is the default. Name the base with --base REF, or review with --uncommitted.",
  );
}
