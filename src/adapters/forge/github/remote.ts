import { posix } from "node:path";
import * as z from "zod";
import type { FileDiff, FileStatus } from "../../../core/change.ts";
import { unlessForgeFails } from "../../../core/error.ts";
import type { PullRequest } from "../../../ports/forge.ts";
import type { Environment } from "../../../settings/settings.ts";
import { encodePath, type Api } from "../api.ts";
import { fromPatch } from "../patches.ts";
import { CommitId, headMoved, MAX_FILE_BYTES, readTip, type Outline, type Remote } from "../remote.ts";
import type { PullReader } from "./pull.ts";
import {
  CommitReply,
  FileContentReply,
  linksIn,
  objectIdsIn,
  PullReply,
  regularFilesIn,
  TreeEntry,
  TreeReply,
} from "./replies.ts";

/** A comparison stops at this many files, and does not say so. */
const COMPARED_FILES_CAP = 300;
/** Not found, or too much for GitHub to work out. */
const NO_COMPARISON = [404, 406, 422];
const STATUSES: Record<string, FileStatus> = {
  added: "added",
  removed: "deleted",
  renamed: "renamed",
  copied: "copied",
};

const FileReply = z.object({
  filename: z.string(),
  previous_filename: z.string().nullish(),
  status: z.string(),
  additions: z.number().default(0),
  deletions: z.number().default(0),
  patch: z.string().nullish(),
});
const Commit = z.object({ sha: CommitId });
const CompareReply = z.object({
  status: z.string(),
  base_commit: Commit.nullish().catch(null),
  merge_base_commit: Commit.nullish(),
  commits: z.array(CommitReply).nullish(),
  total_commits: z.number().nullish(),
  files: z.array(FileReply).nullish(),
});

export interface PullSource {
  api: Api;
  env: Environment;
  pulls: PullReader;
}

export function createGitHubRemote(source: PullSource): Remote {
  const { api } = source;
  return {
    gitUser: "x-access-token",
    prefersGit: false,
    readOutline: (pullRequest) => readOutline(source, pullRequest),
    readFile: (ref, path) => readFile(api, ref, path),
    readLink: (ref, path) => readLink(api, ref, path),

    async compare(from, to) {
      const reply = await api.find(`/compare/${from}...${to}`, CompareReply, NO_COMPARISON);
      if (reply?.status === "identical") return [];
      if (reply?.status !== "ahead" || !reply.files || reply.files.length >= COMPARED_FILES_CAP) return undefined;
      return reply.files.map(toFileDiff);
    },

    async listFiles(ref) {
      const reply = await api.find(`/git/trees/${encodeURIComponent(ref)}?recursive=1`, TreeReply, [404, 409, 422]);
      const paths = regularFilesIn(reply?.tree);
      const [links, objectIds] = [linksIn(reply?.tree), objectIdsIn(reply?.tree)];
      if (reply?.tree && !reply.truncated) return { paths, links, complete: true, objectIds };
      // The guidelines at the root must not be lost with the rest.
      const root = await api.find(`/contents/?ref=${encodeURIComponent(ref)}`, z.array(TreeEntry));
      const atRoot = root?.filter(({ type }) => type === "file").map(({ path }) => path) ?? [];
      return { paths: [...new Set([...atRoot, ...paths])], links, complete: false, objectIds };
    },
  };
}

/** One comparison tells the merge base, the base's tip, the commits and, for all but large changes, the files. */
async function readOutline({ api, env, pulls }: PullSource, pullRequest: PullRequest): Promise<Outline> {
  const { head, baseBranch, defaultBranch } = pullRequest;
  const pull = await pulls.replyFor(pullRequest);
  const compareWith = (base: string): Promise<z.infer<typeof CompareReply> | undefined> =>
    api.find(`/compare/${encodePath(base)}...${head}`, CompareReply, NO_COMPARISON).catch(unlessForgeFails);

  // `base.sha` lags behind the branch, but once the head is merged it alone still tells where the change began.
  const withTip = pullRequest.state === "open" ? await compareWith(baseBranch) : undefined;
  const comparison = withTip?.merge_base_commit?.sha === head || !withTip ? await compareWith(pull.base.sha) : withTip;
  const tip = withTip?.base_commit?.sha ?? (withTip?.status === "ahead" ? withTip.merge_base_commit?.sha : undefined);
  const commits = comparison?.commits ?? [];
  const compared = comparison?.files;
  const isWhole = compared && compared.length < COMPARED_FILES_CAP && compared.length === pull.changed_files;
  const runnersMerge = env.GITHUB_REF === `refs/pull/${pullRequest.number}/merge` ? env.GITHUB_SHA : undefined;

  return {
    mergeBase: comparison?.merge_base_commit?.sha ?? pull.base.sha,
    mergeBaseIsGuess: !comparison?.merge_base_commit,
    baseTip: tip ?? pull.base.sha,
    trusted:
      (baseBranch === defaultBranch ? tip : undefined) ??
      (await readTip(api, `/branches/${encodePath(defaultBranch)}`)) ??
      defaultBranch,
    testMerges: [runnersMerge, pull.merge_commit_sha].flatMap((commit) => CommitId.safeParse(commit).data ?? []),
    commits,
    commitsAreCut: commits.length < (comparison?.total_commits ?? 0),
    readFiles: async () =>
      isWhole ? { files: compared.map(toFileDiff), unlistedFiles: 0 } : readPagedFiles(api, pullRequest),
  };
}

async function readPagedFiles(api: Api, { number, head }: PullRequest): ReturnType<Outline["readFiles"]> {
  const files = await api.list(`/pulls/${number}/files`, FileReply);
  // The list takes no commit, so a push between two pages would go unseen.
  const after = await api.get(`/pulls/${number}`, PullReply);
  if (after.head.sha !== head) throw headMoved();
  return { files: files.map(toFileDiff), unlistedFiles: Math.max(0, (after.changed_files ?? 0) - files.length) };
}

function toFileDiff({
  filename,
  previous_filename,
  additions,
  deletions,
  ...reply
}: z.infer<typeof FileReply>): FileDiff {
  const status = STATUSES[reply.status] ?? "modified";
  const moved = previous_filename && (status === "renamed" || status === "copied");
  const header = { path: filename, status, ...(moved && { oldPath: previous_filename }) };
  const file = fromPatch(header, reply.patch);
  return file.unavailable ? { ...file, additions, deletions } : file;
}

export async function readFile(api: Api, ref: string, path: string): Promise<Uint8Array | undefined> {
  const address = `/contents/${encodePath(path)}?ref=${encodeURIComponent(ref)}`;
  const file = await api.find(address, z.union([FileContentReply, z.array(z.unknown())]));
  // A folder comes as a list, and a symlink as the file that it points to.
  if (!file || Array.isArray(file) || (file.type ?? "file") !== "file" || (file.path ?? path) !== path)
    return undefined;
  if (file.content || !file.size) return Buffer.from(file.content ?? "", "base64");
  return file.size > MAX_FILE_BYTES ? undefined : api.bytes(address, "application/vnd.github.raw");
}

/** Gitea names the target. GitHub does so too, unless that is a file: then it answers with the file. */
export async function readLink(api: Api, ref: string, path: string): Promise<string | undefined> {
  const file = await api.find(`/contents/${encodePath(path)}?ref=${encodeURIComponent(ref)}`, FileContentReply);
  return file?.target ?? (file?.path ? posix.relative(posix.dirname(`/${path}`), `/${file.path}`) : undefined);
}
