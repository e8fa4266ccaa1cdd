import { posix } from "node:path";
import { paged, Reply } from "../forge/server.ts";
import { account, changedFiles, findPull, orNotFound } from "./state.ts";

const STATUSES = { A: "added", D: "removed", M: "modified", R: "renamed" };
const UNCOUNTED = { additions: 0, deletions: 0 };

export const PULL_ROUTES = {
  "GET ": ({ name }) => ({ full_name: name, default_branch: "main" }),

  "GET /pulls"(world, request) {
    const { state = "open" } = request.query;
    const pulls = world.state.pulls.filter((pull) => state === "all" || pull.state === state).toReversed();
    if (request.query.sort === "updated") pulls.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
    return paged(
      pulls.map((pull) => renderBrief(world, pull)),
      request,
      30,
    );
  },

  "GET /pulls/{pull_number}"(world, { params, headers }) {
    const { repository, limits } = world;
    const pull = findPull(world, params.pull_number);
    if (!headers.accept?.includes("diff")) return renderPull(world, pull);
    const diff = repository.diffText(repository.mergeBase(pull.baseSha, pull.head), pull.head);
    if (changedFiles(world, pull).length <= limits.diffFiles && diff.split("\n").length <= limits.diffLines) {
      return Buffer.from(diff);
    }
    const errors = [{ resource: "PullRequest", field: "diff", code: "too_large" }];
    return new Reply(406, { message: "Sorry, the diff exceeded the maximum number of files or lines", errors });
  },

  "GET /pulls/{pull_number}/files"(world, request) {
    const files = changedFiles(world, findPull(world, request.params.pull_number));
    return paged(renderFiles(world, files.slice(0, world.limits.listedFiles)), request, 30);
  },

  "GET /compare/{basehead}"(world, { params }) {
    const { repository, limits } = world;
    const [base, head] = params.basehead.split("...").map((ref) => commitOf(world, ref));
    const mergeBase = repository.mergeBase(base, head);
    const status =
      base === head ? "identical" : mergeBase === base ? "ahead" : mergeBase === head ? "behind" : "diverged";
    return {
      status,
      base_commit: { sha: base },
      merge_base_commit: { sha: mergeBase },
      total_commits: repository.commits(base, head).length,
      commits: repository
        .commits(base, head)
        .slice(-limits.comparedCommits)
        .map(({ sha, message }) => ({ sha, commit: { message } })),
      files: renderFiles(world, repository.diff(mergeBase, head).slice(0, limits.comparedFiles)),
    };
  },

  "GET /branches/{branch}": ({ repository }, { params }) => ({
    commit: { sha: orNotFound(repository.branches[params.branch]) },
  }),

  "GET /git/trees/{tree_sha}"(world, { params, query }) {
    if (!query.recursive) throw new Error("This fake lists only whole trees");
    const tree = world.repository.tree(commitOf(world, params.tree_sha));
    return { tree: tree.slice(0, world.limits.treeEntries), truncated: tree.length > world.limits.treeEntries };
  },

  "GET /contents/{path}"(world, { params, query, headers }) {
    const { repository, limits } = world;
    const tree = repository.tree(commitOf(world, query.ref ?? "main"));
    const inside = tree.filter(({ path }) => posix.dirname(path) === (params.path || "."));
    if (inside.length > 0) return inside.map(({ path }) => ({ type: "file", path }));

    const find = (wanted) => tree.find(({ path }) => path === wanted);
    const named = orNotFound(find(params.path));
    const pointsTo = () => posix.join(posix.dirname(named.path), repository.blob(named.sha).toString());
    const entry = named.mode === "120000" ? find(pointsTo()) : named;
    if (entry?.type !== "blob")
      return {
        type: entry ? "submodule" : "symlink",
        path: named.path,
        ...(!entry && { target: repository.blob(named.sha).toString() }),
      };

    const bytes = repository.blob(entry.sha);
    if (headers.accept?.includes("raw")) return bytes;
    const content = bytes.length > limits.inlineContentBytes ? "" : bytes.toString("base64").replace(/.{60}/g, "$&\n");
    return { type: "file", path: entry.path, size: bytes.length, encoding: content ? "base64" : "none", content };
  },
};

export function renderPull(world, pull) {
  return { ...renderBrief(world, pull), merged: pull.merged ?? false, changed_files: changedFiles(world, pull).length };
}

function renderBrief(world, pull) {
  const repo = (full_name) => ({ full_name, default_branch: "main", fork: full_name !== world.name });
  return {
    number: pull.number,
    html_url: `${world.url}/pull/${pull.number}`,
    title: pull.title,
    body: pull.body || null,
    user: account(pull.author),
    labels: pull.labels.map((name) => ({ name })),
    state: pull.state,
    draft: pull.draft,
    created_at: pull.createdAt,
    updated_at: pull.updatedAt,
    closed_at: pull.state === "closed" ? pull.updatedAt : null,
    merged_at: pull.merged ? pull.updatedAt : null,
    merge_commit_sha: pull.testMerge ?? null,
    head: { ref: pull.branch, sha: pull.head, repo: repo(pull.fork ? `${pull.author}/fork` : world.name) },
    base: { ref: pull.base, sha: pull.baseSha, repo: repo(world.name) },
  };
}

function renderFiles({ limits }, files) {
  return files.map(({ path, oldPath, letter, sha, patch, ...counts }) => {
    const { additions, deletions } = Buffer.byteLength(patch) > limits.countedBytes ? UNCOUNTED : counts;
    return {
      sha,
      filename: path,
      previous_filename: letter === "R" ? oldPath : undefined,
      status: STATUSES[letter],
      additions,
      deletions,
      changes: additions + deletions,
      patch: patch && Buffer.byteLength(patch) <= limits.patchBytes ? patch.replace(/\n$/, "") : undefined,
    };
  });
}

function commitOf({ repository, state }, ref) {
  return orNotFound(state.forgotten.includes(ref) ? undefined : repository.resolve(ref));
}
