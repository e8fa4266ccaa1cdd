import { ReticleError } from "../../../core/error.ts";
import type { PullRequest } from "../../../ports/forge.ts";
import { parseDiff } from "../../../code/diff/parse.ts";
import { encodePath, type Api } from "../api.ts";
import { unlessNotFound } from "../failure.ts";
import type { PullReader } from "../github/pull.ts";
import { readFile, readLink } from "../github/remote.ts";
import { CommitReply, linksIn, regularFilesIn, TreeReply } from "../github/replies.ts";
import { headMoved, MAX_COMMITS, readTip, type Outline, type Remote } from "../remote.ts";

const MAX_TREE_PAGES = 20;

/** The commits are fetched with git. What is here serves a server that has git over HTTP switched off. */
export function createGiteaRemote(api: Api, pulls: PullReader): Remote {
  return {
    gitUser: "x-access-token",
    prefersGit: true,
    readOutline: (pullRequest) => readOutline(api, pulls, pullRequest),
    // Gitea's comparison has no patches.
    compare: async () => undefined,
    readFile: (ref, path) => readFile(api, ref, path),
    readLink: (ref, path) => readLink(api, ref, path),

    async listFiles(ref) {
      const paths: string[] = [];
      const links: string[] = [];
      for (let page = 1; page <= MAX_TREE_PAGES; page++) {
        const reply = await api.find(`/git/trees/${encodeURIComponent(ref)}?recursive=true&page=${page}`, TreeReply);
        if (!reply) break;
        paths.push(...regularFilesIn(reply.tree));
        links.push(...linksIn(reply.tree));
        if (!reply.truncated || !reply.tree?.length) return { paths, links, complete: true };
      }
      return { paths, links, complete: false };
    },
  };
}

async function readOutline(api: Api, pulls: PullReader, pullRequest: PullRequest): Promise<Outline> {
  const { number, head, state, baseBranch, defaultBranch } = pullRequest;
  const pull = await pulls.replyFor(pullRequest);
  const path = `/pulls/${number}/commits?files=false&verification=false&stat=false`;
  const commits = (await api.list(path, CommitReply, ({ length }) => length > MAX_COMMITS).catch(unlessNotFound)) ?? [];
  const mergeBase = pull.merge_base ?? pull.base.sha;
  const isOpen = state === "open";
  const tip =
    isOpen && baseBranch === defaultBranch
      ? pull.base.sha
      : await readTip(api, `/branches/${encodePath(defaultBranch)}`);

  return {
    mergeBase,
    // Gitea updates it some time after a push.
    mergeBaseIsGuess: isOpen,
    baseTip: isOpen ? pull.base.sha : mergeBase,
    trusted: tip ?? defaultBranch,
    testMerges: [],
    commits: commits.toReversed(),
    commitsAreCut: commits.length > MAX_COMMITS,
    async readFiles() {
      // The diff and the commits follow a ref that lags behind a push, too.
      if (commits.length > 0 && !commits.some(({ id }) => id === head)) throw headMoved();
      const diff = await api.bytes(`/pulls/${number}.diff`, "text/plain");
      if (!diff) throw new ReticleError("forge", "Gitea gives neither the commits nor the diff. Check GITEA_TOKEN.");
      if ((await pulls.read()).head !== head) throw headMoved();
      return { files: diff.length > 0 ? parseDiff(diff) : [], unlistedFiles: 0 };
    },
  };
}
