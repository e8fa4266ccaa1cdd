/**
 * A stateful GitLab on loopback, backed by a real git repository and written from GitLab's API documentation.
 * It is driven like the GitHub fake:
 *
 *   const gitlab = await startGitLab({ files: { "a.ts": "…" } });
 *   const pull = gitlab.openPullRequest({ files: { "a.ts": "…" } });
 *   await runPullRequest({ pullRequest: pull.url, post: true, cwd, env: cleanEnvironment(gitlab.env) });
 *
 * Each push starts a pipeline whose tests pass, unless the merge request has `ci: false`; see pull.startPipeline(fields)
 * and pull.headPipeline. The project is in a subgroup and the server under a sub-path.
 * An unknown route or field fails the test, and so does a note that GitLab would run as a quick action.
 */
import { createHostedRepository } from "../forge/hosted-repository.ts";
import { matchRoute, Reply, startForgeServer } from "../forge/server.ts";
import { DISCUSSION_ROUTES } from "./discussions.ts";
import { openMergeRequest } from "./merge-request.ts";
import { PIPELINE_ROUTES } from "./pipelines.ts";
import { REPOSITORY_ROUTES } from "./repository.ts";
import { createState, LIMITS, orNotFound, user, USERS } from "./state.ts";

const SUB_PATH = "/code";

const PROJECT_ROUTES = {
  ...DISCUSSION_ROUTES,
  ...PIPELINE_ROUTES,
  ...REPOSITORY_ROUTES,
  "GET /members/all/{id}": (_, { params }) => ({
    access_level: orNotFound(USERS.find(({ id }) => id === Number(params.id))?.access),
  }),
  "GET /issues/{iid}": ({ state }, { params }) => orNotFound(state.issues[params.iid - 1]),
};

const ROUTES = {
  ...Object.fromEntries(
    Object.entries(PROJECT_ROUTES).map(([route, handler]) => [route.replace(" ", " /projects/{project}"), handler]),
  ),
  "GET /user": (_, { actor }) => user(actor.login),
  "GET /users": (_, { query }) => USERS.filter(({ username }) => username === query.username),
};

export async function startGitLab(options = {}) {
  const { files = { "README.md": "# Widgets\n" }, name = "acme/tools/widgets", onFinished } = options;
  const repository = createHostedRepository(files);
  const state = createState();
  const server = await startForgeServer({
    handle: (request) => handleRequest(world, request),
    git: { name: `${SUB_PATH.slice(1)}/${name}`, root: repository.root, allows: (_, token) => token in state.tokens },
    onFinished,
  });
  const webUrl = server.origin + SUB_PATH;
  const token = "glpat-fake";
  state.tokens[token] = { login: "reticle", scope: "api" };
  const env = { GITLAB_URL: webUrl, GITLAB_TOKEN: token };
  const limits = { ...LIMITS, ...options.limits };
  const world = { name, repository, state, limits, env, token, apiUrl: `${webUrl}/api/v4`, url: `${webUrl}/${name}` };

  return {
    ...server,
    ...world,
    openPullRequest: (fields = {}) => openMergeRequest(world, fields),
    openIssue: ({ body, ...fields }) => state.issues.push({ description: body, confidential: false, ...fields }),
    commitToBase: (contents) => repository.commit("main", contents),
  };
}

function handleRequest(world, request) {
  const { method, path, headers } = request;
  const actor = world.state.tokens[headers["private-token"]];
  if (!actor) return new Reply(401, { message: "401 Unauthorized" });
  if (method !== "GET" && actor.scope !== "api") return new Reply(403, { error: "insufficient_scope" });
  if (!path.startsWith(`${SUB_PATH}/api/v4/`)) throw new Error(`Outside the API: ${path}`);
  const { route, params } = matchRoute(Object.keys(ROUTES), method, path.slice(`${SUB_PATH}/api/v4`.length));
  if (params.project) orNotFound(params.project === world.name || undefined);
  return ROUTES[route](world, { ...request, params, actor });
}
