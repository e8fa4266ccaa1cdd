import { paged } from "../forge/server.ts";
import { headPipelineOf } from "./pipelines.ts";
import { findPull, only, orNotFound, user } from "./state.ts";

export const REPOSITORY_ROUTES = {
  "GET ": ({ name }) => ({ id: 1, path_with_namespace: name, default_branch: "main" }),

  "GET /merge_requests"(world, request) {
    only(request.query, "state", "order_by", "per_page", "page");
    const pulls = world.state.pulls.filter((pull) => [pull.state, "all"].includes(request.query.state)).toReversed();
    if (request.query.order_by === "updated_at") pulls.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
    return paged(
      pulls.map((pull) => renderPull(world, pull)),
      request,
      20,
    );
  },

  "GET /merge_requests/{iid}": (world, { params }) => ({
    ...renderPull(world, findPull(world, params.iid)),
    head_pipeline: headPipelineOf(world.state, Number(params.iid)),
  }),

  "GET /repository/commits/{sha}": ({ repository }, { params }) => ({
    parent_ids: repository.git("rev-parse", `${orNotFound(repository.resolve(params.sha))}^@`).split("\n"),
  }),

  "GET /merge_requests/{iid}/versions"(world, request) {
    const versions = findPull(world, request.params.iid).versions.map(({ base_sha, start_sha, head_sha }) => ({
      base_commit_sha: base_sha,
      start_commit_sha: start_sha,
      head_commit_sha: head_sha,
    }));
    return paged(versions, request, 20);
  },

  "GET /merge_requests/{iid}/commits"(world, request) {
    const [{ start_sha, head_sha }] = findPull(world, request.params.iid).versions;
    const commits = world.repository.commits(start_sha, head_sha).map(({ sha, message }) => ({ id: sha, message }));
    return paged(commits.toReversed(), request, 20);
  },

  "GET /merge_requests/{iid}/diffs"(world, request) {
    const [{ base_sha, head_sha }] = findPull(world, request.params.iid).versions;
    return paged(renderDiffs(world, base_sha, head_sha), request, 20);
  },

  "GET /repository/compare"(world, { query }) {
    only(query, "from", "to");
    const { repository } = world;
    const [from, to] = [query.from, query.to].map((ref) => orNotFound(repository.resolve(ref)));
    return {
      commits: repository
        .commits(from, to)
        .map(({ sha, message, parents }) => ({ id: sha, message, parent_ids: parents })),
      diffs: renderDiffs(world, repository.mergeBase(from, to), to),
      compare_timeout: false,
    };
  },

  "GET /repository/merge_base": ({ repository }, { url }) => ({
    id: repository.mergeBase(...url.searchParams.getAll("refs[]")),
  }),

  "GET /repository/branches/{name}": ({ repository }, { params }) => ({
    commit: { id: orNotFound(repository.branches[params.name]) },
  }),

  "GET /repository/tree"({ repository }, request) {
    only(request.query, "ref", "recursive", "per_page", "page");
    const tree = repository.tree(orNotFound(repository.resolve(request.query.ref)));
    return paged(
      tree
        .filter(({ path }) => request.query.recursive || !path.includes("/"))
        .map(({ sha, ...entry }) => ({ id: sha, ...entry })),
      request,
      20,
    );
  },

  "GET /repository/files/{file}"({ repository }, { params, query }) {
    const tree = repository.tree(orNotFound(repository.resolve(query.ref)));
    const bytes = repository.blob(orNotFound(tree.find(({ path }) => path === params.file)).sha);
    return { file_path: params.file, size: bytes.length, encoding: "base64", content: bytes.toString("base64") };
  },
};

function renderPull(world, pull) {
  const { iid, title, description, labels, draft, state, branch, fork, versions, preparing } = pull;
  const [refs] = versions;
  const changes = world.repository.diff(refs.base_sha, refs.head_sha).length;
  return {
    iid,
    web_url: `${world.url}/-/merge_requests/${iid}`,
    title,
    description,
    labels,
    draft,
    state,
    author: user("author"),
    created_at: pull.createdAt,
    updated_at: pull.updatedAt,
    merged_at: state === "merged" ? pull.updatedAt : null,
    closed_at: state === "closed" ? pull.updatedAt : null,
    source_project_id: fork ? 2 : 1,
    target_project_id: 1,
    source_branch: branch,
    target_branch: "main",
    sha: refs.head_sha,
    changes_count: changes > world.limits.diffFiles ? `${world.limits.diffFiles}+` : String(changes),
    diff_refs: preparing ? null : refs,
  };
}

function renderDiffs({ repository, limits }, from, to) {
  const files = repository.diff(from, to).slice(0, limits.diffFiles);
  return files.map(({ path, oldPath, letter, oldMode, newMode, patch, binary }) => {
    const tooLarge = Buffer.byteLength(patch) > limits.patchBytes;
    return {
      old_path: oldPath,
      new_path: path,
      a_mode: oldMode.replace(/^0+$/, "0"),
      b_mode: newMode.replace(/^0+$/, "0"),
      diff: binary ? `Binary files a/${oldPath} and b/${path} differ\n` : tooLarge ? "" : patch,
      new_file: letter === "A",
      renamed_file: letter === "R",
      deleted_file: letter === "D",
      ...(limits.saysWhenWithheld && { collapsed: false, too_large: tooLarge }),
    };
  });
}
