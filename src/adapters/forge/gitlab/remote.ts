import * as z from "zod";
import type { FileDiff } from "../../../core/change.ts";
import type { PullRequest } from "../../../ports/forge.ts";
import type { Api } from "../api.ts";
import { unlessNotFound } from "../failure.ts";
import { objectIdsIn, linksIn, regularFilesIn, TreeEntry } from "../github/replies.ts";
import { fromPatch, withoutHunks, type FileHeader } from "../patches.ts";
import { textOf } from "../../../core/text.ts";
import { headMoved, MAX_COMMITS, MAX_FILE_BYTES, readTip, type Outline, type Remote } from "../remote.ts";
import { MergeRequestReply, type MergeRequestReader } from "./merge-request.ts";

/** GitLab's default limit on the files of one diff. */
const COMPARED_FILES_CAP = 1_000;
const TREE_PAGE_SIZE = 100;
const MAX_TREE_PAGES = 20;

const DiffReply = z.object({
  old_path: z.string(),
  new_path: z.string(),
  a_mode: z.string().nullish(),
  b_mode: z.string().nullish(),
  diff: z.string().nullish(),
  new_file: z.boolean().nullish(),
  renamed_file: z.boolean().nullish(),
  deleted_file: z.boolean().nullish(),
  collapsed: z.boolean().nullish(),
  too_large: z.boolean().nullish(),
});
const CommitReply = z.object({
  id: z.string().nullish(),
  message: z.string().nullish(),
  parent_ids: z.array(z.string()).nullish(),
});
const CompareReply = z.object({
  commits: z.array(CommitReply).nullish(),
  diffs: z.array(DiffReply),
  compare_timeout: z.boolean().nullish(),
});
const FileReply = z.object({ size: z.number().nullish(), content: z.string() });

export function createGitLabRemote(api: Api, mergeRequest: MergeRequestReader): Remote {
  return {
    gitUser: "oauth2",
    prefersGit: false,
    readOutline: (pullRequest) => readOutline(api, mergeRequest, pullRequest),

    async compare(from, to) {
      const reply = await api.find(`/repository/compare?from=${from}&to=${to}`, CompareReply, [400, 404]);
      if (!reply || reply.compare_timeout || reply.diffs.length >= COMPARED_FILES_CAP) return undefined;
      const descends =
        reply.commits?.some((commit) => commit.parent_ids?.includes(from)) ||
        (await readMergeBase(api, from, to)) === from;
      return descends ? reply.diffs.map(toFileDiff) : undefined;
    },

    async readFile(ref, path) {
      const file = await api.find(
        `/repository/files/${encodeURIComponent(path)}?ref=${encodeURIComponent(ref)}`,
        FileReply,
      );
      return file && (file.size ?? 0) <= MAX_FILE_BYTES ? Buffer.from(file.content, "base64") : undefined;
    },

    async readLink(ref, path) {
      return textOf(await this.readFile(ref, path));
    },

    async listFiles(ref) {
      const path = `/repository/tree?ref=${encodeURIComponent(ref)}`;
      const entries = await api.list(`${path}&recursive=true`, TreeEntry, MAX_TREE_PAGES).catch(unlessNotFound);
      if (!entries) return { paths: [], links: [], complete: false };
      const complete = entries.length < MAX_TREE_PAGES * TREE_PAGE_SIZE;
      // Folders come first in a long list, and the guidelines at the root must not fall off its end.
      const atRoot = complete ? [] : await api.list(path, TreeEntry, MAX_TREE_PAGES);
      return {
        paths: [...new Set(regularFilesIn([...atRoot, ...entries]))],
        links: linksIn([...atRoot, ...entries]),
        complete,
        objectIds: objectIdsIn(entries),
      };
    },
  };
}

async function readOutline(api: Api, mergeRequest: MergeRequestReader, pullRequest: PullRequest): Promise<Outline> {
  const { head, defaultBranch } = pullRequest;
  const refs = await mergeRequest.refsAt(head);
  const commits =
    (await api
      .list(`${mergeRequest.path}/commits`, CommitReply, ({ length }) => length > MAX_COMMITS)
      .catch(unlessNotFound)) ?? [];
  return {
    mergeBase: refs.base_sha,
    mergeBaseIsGuess: false,
    baseTip: refs.start_sha,
    trusted: (await readTip(api, `/repository/branches/${encodeURIComponent(defaultBranch)}`)) ?? defaultBranch,
    testMerges: [],
    commits: commits.map(({ id, message }) => ({ id: id ?? "", message: message ?? "" })).reverse(),
    commitsAreCut: commits.length > MAX_COMMITS,
    async readFiles() {
      const diffs = await api.list(`${mergeRequest.path}/diffs?per_page=30`, DiffReply);
      // The list takes no commit, so a push between two pages would go unseen.
      const after = await api.get(mergeRequest.path, MergeRequestReply);
      if ((after.diff_refs?.head_sha ?? after.sha) !== head) throw headMoved();
      // Past its limits GitLab does not count further, so at least one file is missing.
      const changed = (parseInt(after.changes_count ?? "") || 0) + (after.changes_count?.endsWith("+") ? 1 : 0);
      return { files: diffs.map(toFileDiff), unlistedFiles: Math.max(0, changed - diffs.length) };
    },
  };
}

async function readMergeBase(api: Api, one: string, other: string): Promise<string | undefined> {
  const path = `/repository/merge_base?refs[]=${one}&refs[]=${other}`;
  return (await api.find(path, z.object({ id: z.string() }), [400, 404]))?.id;
}

function toFileDiff(reply: z.infer<typeof DiffReply>): FileDiff {
  const { a_mode, b_mode, renamed_file, diff } = reply;
  const header: FileHeader = {
    path: reply.new_path,
    status: reply.new_file ? "added" : reply.deleted_file ? "deleted" : renamed_file ? "renamed" : "modified",
    ...(renamed_file && { oldPath: reply.old_path }),
    ...(a_mode && a_mode !== "0" && { oldMode: a_mode }),
    ...(b_mode && b_mode !== "0" && { newMode: b_mode }),
  };
  if (reply.collapsed || reply.too_large) return fromPatch(header, undefined);
  if (diff?.startsWith("Binary files ")) return { ...withoutHunks(header), binary: true };
  // Some versions put the two file names first.
  const patch = diff?.replace(/^--- .*\n\+\+\+ .*\n/, "");
  // Older versions leave a patch out without either flag.
  const isOnlyMoved = !patch && renamed_file && reply.collapsed === false && reply.too_large === false;
  return isOnlyMoved ? withoutHunks(header) : fromPatch(header, patch);
}
