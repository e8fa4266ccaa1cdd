import { createVerify } from "node:crypto";
import Ajv from "ajv";
import { matchRoute, Reply } from "../forge/server.ts";
import { COMMENT_ROUTES } from "./comments.ts";
import { answerGraphQl } from "./graphql.ts";
import openapi from "./openapi.json" with { type: "json" };
import { PULL_ROUTES } from "./pulls.ts";
import { account, addToken, orNotFound } from "./state.ts";

const NOT_ACCESSIBLE = { message: "Resource not accessible by integration" };
const REPOSITORY = "/repos/{owner}/{repo}";

const REPOSITORY_ROUTES = {
  ...COMMENT_ROUTES,
  ...PULL_ROUTES,
  "GET /installation": ({ state }, { headers }) => ({ id: checkedApp(state, headers).installationId }),
  "GET /collaborators/{username}/permission": ({ state }, { params }) => ({
    permission: orNotFound(
      params.username.endsWith("[bot]") ? undefined : (state.permissions[params.username] ?? "read"),
    ),
  }),
  "GET /issues/{issue_number}"({ state, url }, { params }) {
    const number = Number(params.issue_number);
    const pull = state.pulls.find((candidate) => candidate.number === number);
    const { title, body, html_url = `${url}/issues/${number}` } = orNotFound(pull ?? state.issues[number]);
    return { number, title, body, html_url, ...(pull && { pull_request: {} }) };
  },
  "POST /statuses/{sha}"({ state, repository }, { params, body }) {
    if (!repository.resolve(params.sha)) return new Reply(422, { message: "No commit found for SHA" });
    if (body.description?.length > 140) return new Reply(422, { message: "Description is too long" });
    state.statuses.push({ sha: params.sha, ...body });
    return new Reply(201, body);
  },
};

const ROUTES = {
  ...Object.fromEntries(
    Object.entries(REPOSITORY_ROUTES).map(([route, handler]) => [route.replace(" ", ` ${REPOSITORY}`), handler]),
  ),
  "GET /user": (_, { actor }) =>
    actor.login.endsWith("[bot]") ? new Reply(403, NOT_ACCESSIBLE) : account(actor.login),
  "POST /app/installations/{installation_id}/access_tokens"({ state }, { params, headers }) {
    const app = checkedApp(state, headers);
    orNotFound(Number(params.installation_id) === app.installationId || undefined);
    const expires_at = new Date(Date.now() + 3_600_000).toISOString();
    return new Reply(201, { token: addToken(state, { login: app.login }), expires_at, permissions: {} });
  },
};

export function handleRequest(world, request) {
  const { state, apiPrefix } = world;
  const { method, path, headers } = request;
  if (!headers["user-agent"]) throw new Error("GitHub requires a User-Agent");
  if (state.remainingRequests-- <= 0) {
    const limit = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.floor(Date.now() / 1000) + 3_600 };
    return new Reply(403, { message: "API rate limit exceeded" }, limit);
  }

  const actor = state.tokens[headers.authorization?.replace(/^(bearer|token) /i, "")];
  const isForApp = /\/(installation|access_tokens)$/.test(path);
  // The repository is public: reading it takes no token.
  const needsToken = headers.authorization || method !== "GET" || path.endsWith("/user");
  if (!actor && needsToken && !isForApp) return new Reply(401, { message: "Bad credentials" });
  if (method === "POST" && path === world.graphQlPath) return answerGraphQl(world, actor, request.body);

  if (!path.startsWith(`${apiPrefix}/`)) throw new Error(`Outside the API: ${path}`);
  const { route, params } = matchRoute(Object.keys(ROUTES), method, path.slice(apiPrefix.length));
  checkAgainstOpenApi(route, request);
  if (params.owner) orNotFound(`${params.owner}/${params.repo}` === world.name || undefined);
  const permission = route.includes("/statuses/") ? "statuses" : "pullRequests";
  if (method !== "GET" && !isForApp && actor[permission] !== "write") return new Reply(403, NOT_ACCESSIBLE);
  return ROUTES[route](world, { ...request, params, actor });
}

const bodyChecker = new Ajv({ strict: false, removeAdditional: "all" });
const formats = { "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/ };
const queryChecker = new Ajv({ strict: false, coerceTypes: true, formats });

function checkAgainstOpenApi(route, { query, body }) {
  const operation = openapi.operations[route];
  const complain = (problem) => {
    throw new Error(`${route} breaks GitHub's OpenAPI description: ${problem}`);
  };
  for (const [name, value] of Object.entries(query)) {
    if (!operation.query[name] || !queryChecker.validate(operation.query[name], value))
      complain(`${name}=${String(value)}`);
  }
  if (body === undefined && !operation.body?.required) return;
  const known = structuredClone(body);
  if (!operation.body || !bodyChecker.validate(operation.body, known)) complain(bodyChecker.errorsText());
  if (JSON.stringify(known) !== JSON.stringify(body)) complain("the body has an unknown field");
}

function checkedApp({ app }, headers) {
  const [head, claims = "", signature = ""] = (headers.authorization ?? "").replace(/^bearer /i, "").split(".");
  const signed =
    app && createVerify("RSA-SHA256").update(`${head}.${claims}`).verify(app.publicKey, signature, "base64url");
  const { iss, exp } = signed ? JSON.parse(Buffer.from(claims, "base64url").toString()) : {};
  const secondsLeft = exp - Date.now() / 1000;
  if (signed && Number(iss) === app.id && secondsLeft > 0 && secondsLeft <= 600) return app;
  throw new Reply(401, { message: "A JSON web token could not be decoded" });
}
