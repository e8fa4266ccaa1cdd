import { join } from "node:path";
import { cacheFolder } from "../cache-folder.ts";
import { unlessForgeFails } from "../../core/error.ts";
import type { Comparison, Contents, Forge, PullRequestTarget } from "../../ports/forge.ts";
import type { Source } from "../../ports/source.ts";
import { asText, asTextSource } from "../../code/diff/as-text.ts";
import { diffCommits, openCommits } from "../git/commits.ts";
import { fetchCommits } from "../git/fetch.ts";
import { hasCommit, mergeBaseOf, openReadableClone, parentsOf } from "../git/remote-commits.ts";
import { ifGitFails, type Repository } from "../git/repository.ts";
import { ApiSource } from "./api-source.ts";
import { ChangeIndex } from "./change-index.ts";
import { webUrlOf } from "./hosts.ts";
import { memoize } from "./memoize.ts";
import type { ForgeOptions } from "./options.ts";
import { rebuildPatches } from "./patches.ts";
import { openRemoteFiles } from "./remote-files.ts";
import { CommitId, type Outline, type Remote } from "./remote.ts";
import { confirmMoves } from "./renames.ts";
import type { StandIn } from "./stand-in.ts";

type Code = Omit<Contents, "commitMessages" | "commits" | "allCommitsListed" | "fetchCommits">;

interface Places {
  remote: Remote;
  checkout(): Promise<Repository | undefined>;
  /** Undefined if there is no object cache, or the fetch fails. */
  fetched(commits: Record<string, string>): Promise<Repository | undefined>;
}

/** Reads a pull request's code from the cheapest place that has it: the checkout, the object cache, the API. */
export function createCodeReader(
  target: PullRequestTarget,
  options: ForgeOptions,
  remote: Remote,
): Pick<Forge, "readContents" | "compare"> {
  const { env, signal } = options;
  const url = `${webUrlOf(target.apiUrl)}/${target.repository}.git`;
  const login = target.token === undefined ? undefined : `${remote.gitUser}:${target.token}`;
  const fetch: Places["fetched"] = (commits) => {
    const folder = options.objectCache ?? join(cacheFolder(env), "git");
    return fetchCommits({ folder, url, login, commits, env, signal }).catch(ifGitFails(undefined));
  };
  const places: Places = {
    remote,
    checkout: memoize(async () =>
      options.checkout === undefined ? undefined : openReadableClone({ cwd: options.checkout, env, signal }),
    ),
    fetched: async (commits) => (options.objectCache !== undefined || remote.prefersGit ? fetch(commits) : undefined),
  };
  const headLabel = `pull-${target.number}`;

  return {
    async readContents(pullRequest) {
      const { head } = pullRequest;
      const outline = await remote.readOutline(pullRequest);
      const wanted = { [headLabel]: head, base: outline.baseTip, trusted: outline.trusted };
      const code =
        (await readFromGit(await places.checkout(), head, outline, remote)) ??
        (await readFromGit(await places.fetched(wanted), head, outline, remote)) ??
        (await readFromApi(places, head, outline));
      const commits = outline.commits.map(({ id }) => id);
      const commitMessages = outline.commits.map(({ message }) => message.trim()).filter(Boolean);
      return {
        ...code,
        source: asTextSource(code.source, code.files),
        async fetchCommits() {
          const checkout = await places.checkout();
          const hasBoth = checkout && (await hasCommit(checkout, head)) && (await hasCommit(checkout, code.mergeBase));
          return (hasBoth ? checkout : await fetch({ [headLabel]: head, base: outline.baseTip }))?.cwd;
        },
        commitMessages,
        commits,
        allCommitsListed: !outline.commitsAreCut && commits.includes(head),
      };
    },

    async compare(from, to) {
      if (!CommitId.safeParse(from).success) return { kind: "unusable" };
      if (from === to) return { kind: "ahead", files: [] };
      const local = await compareInGit(await places.checkout(), from, to);
      if (local) return local;
      const whole = await places.fetched({ [headLabel]: to });
      if (whole) return (await compareInGit(whole, from, to)) ?? { kind: "unusable" };
      const listed = await remote.compare(from, to);
      if (!listed) return { kind: "unusable" };
      const files = await rebuildPatches(listed, remote, from, to);
      const refs = { base: from, head: to, trusted: from };
      const parts = { refs, files, allListed: true, standIn: undefined, mergedIntoTrusted: false };
      return {
        kind: "ahead",
        files: await asText(files, new ApiSource({ ...parts, remote: openRemoteFiles(remote) })),
      };
    },
  };
}

/** Only a yes counts: a shallow clone cannot tell that one commit does not descend from another. */
async function compareInGit(git: Repository | undefined, from: string, to: string): Promise<Comparison | undefined> {
  if (!git || (await mergeBaseOf(git, from, to)) !== from) return undefined;
  const files = await diffCommits(git, from, to).catch(ifGitFails(undefined));
  return files && { kind: "ahead", files };
}

async function readFromGit(
  git: Repository | undefined,
  head: string,
  outline: Outline,
  remote: Remote,
): Promise<Code | undefined> {
  if (!git || !(await hasCommit(git, head))) return undefined;
  const mergeBase = outline.mergeBaseIsGuess ? await mergeBaseOf(git, outline.baseTip, head) : outline.mergeBase;
  if (mergeBase === undefined) return undefined;
  const files = await diffCommits(git, mergeBase, head).catch(ifGitFails(undefined));
  if (!files) return undefined;

  const { trusted } = outline;
  const hasTrusted = trusted === mergeBase || (await hasCommit(git, trusted));
  const source = openCommits(git, { base: mergeBase, head, trusted: hasTrusted ? trusted : mergeBase });
  if (hasTrusted) return { mergeBase, files, unlistedFiles: 0, source };

  const rules = openRemoteFiles(remote).trusted(trusted);
  return { mergeBase, files, unlistedFiles: 0, source: withTrusted(source, rules) };
}

async function readFromApi(places: Places, head: string, outline: Outline): Promise<Code> {
  const { remote } = places;
  const checkout = await places.checkout();
  const { mergeBase, trusted } = outline;
  const { files: listed, unlistedFiles } = await outline.readFiles();
  const files = await rebuildPatches(listed, remote, mergeBase, head);
  const near = checkout && (await findNearCommit(checkout, head, outline));
  const standIn: StandIn | undefined = near && {
    source: openCommit(checkout, near.commit),
    holdsChange: near.holdsChange,
    readDrift: memoize(async () => {
      const drift = near.base === mergeBase ? [] : await remote.compare(mergeBase, near.base).catch(unlessForgeFails);
      return drift && new ChangeIndex(await confirmMoves(drift, remote, mergeBase, near.base));
    }),
  };
  const source = new ApiSource({
    remote: openRemoteFiles(remote),
    refs: { base: mergeBase, head, trusted },
    files,
    allListed: unlistedFiles === 0,
    standIn,
    mergedIntoTrusted: near?.base === trusted,
  });
  const code = { mergeBase, files: await asText(files, source), unlistedFiles, source };
  if (!checkout || !(await hasCommit(checkout, trusted))) return code;
  return { ...code, source: withTrusted(source, openCommit(checkout, trusted)) };
}

/** `base` is the newest commit of the base branch that `commit` holds. */
async function findNearCommit(
  checkout: Repository,
  head: string,
  { mergeBase, baseTip, testMerges }: Outline,
): Promise<{ commit: string; base: string; holdsChange: boolean } | undefined> {
  if (await hasCommit(checkout, head)) return { commit: head, base: mergeBase, holdsChange: true };
  for (const commit of testMerges) {
    const [base, merged] = await parentsOf(checkout, commit);
    if (base !== undefined && merged === head) return { commit, base, holdsChange: true };
  }
  for (const commit of new Set([mergeBase, baseTip])) {
    if (await hasCommit(checkout, commit)) return { commit, base: commit, holdsChange: false };
  }
  return undefined;
}

function openCommit(repository: Repository, commit: string): Source {
  return openCommits(repository, { base: commit, head: commit, trusted: commit });
}

function withTrusted(source: Source, trusted: Pick<Source, "read" | "list"> & Partial<Source>): Source {
  return {
    read: (path, revision) => (revision === "trusted" ? trusted : source).read(path, revision),
    list: (revision) => (revision === "trusted" ? trusted : source).list(revision),
    search: (query) => source.search(query),
    async close() {
      await Promise.all([source.close(), trusted.close?.()]);
    },
  };
}
