import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const SCHEMA_FILE = new URL("../../../node_modules/@octokit/graphql-schema/schema.graphql", import.meta.url);
const TYPES_IN_USE =
  /^(Query|Mutation|Repository|PullRequest|PageInfo|Actor|User|Bot|(Resolve|Unresolve)ReviewThread\w+|(IssueComment|PullRequestReview(Thread|Comment))(Connection)?)$/;
const documents = new Map();
let schema;

/** Runs the query on GitHub's own schema. */
export function answerGraphQl(world, actor, { query, variables }) {
  const { buildSchema, executeSync, parse, validate } = require("graphql");
  schema ??= buildSchema(readSchemaPart(), { assumeValid: true, noLocation: true });
  if (!documents.has(query)) {
    const [problem] = validate(schema, parse(query));
    if (problem) throw problem;
    documents.set(query, parse(query));
  }

  const rootValue = rootFor(world, actor);
  const { data, errors } = executeSync({
    schema,
    document: documents.get(query),
    rootValue,
    variableValues: variables,
  });
  const unexpected = errors?.find((error) => !error.originalError?.type);
  if (unexpected) throw unexpected;
  return {
    data,
    errors: errors?.map(({ message, path, originalError }) => ({ type: originalError.type, path, message })),
  };
}

/** Building all of the schema takes half a second in each test file. Other types become scalars, which have no fields. */
function readSchemaPart() {
  const text = readFileSync(SCHEMA_FILE, "utf8")
    .replace(/"""[^]*?"""/g, "")
    // Comments' ids overflow it, and on review comments it is past its announced removal.
    .replace(/^ +databaseId: Int\b/gm, "  removedId: Int");
  const definitions = text.matchAll(/^(?:type|interface|input|enum|union|scalar) (\w+)[^]*?(?=^\w|(?![^]))/gm);
  const parts = [...definitions].map(([definition, name]) =>
    TYPES_IN_USE.test(name)
      ? definition.replace(/implements[^{]*/, name === "User" || name === "Bot" ? "implements Actor " : "")
      : `scalar ${name}`,
  );
  return parts.join("\n");
}

function rootFor({ state, name }, actor) {
  const comment = ({ id, editor }) => ({ id: `C_${id}`, editor: editor && actorNode(editor) });
  const thread = (opening) => ({
    id: `T_${opening.id}`,
    isResolved: opening.resolvedBy !== undefined,
    resolvedBy: opening.resolvedBy && { login: opening.resolvedBy },
    comments: connection(
      [opening, ...state.reviewComments.filter((reply) => reply.in_reply_to_id === opening.id)],
      comment,
    ),
  });
  const pullRequest = ({ number }) => {
    const own = (list) => list.filter((item) => item.number === number && !item.in_reply_to_id);
    return {
      comments: connection(own(state.comments), comment),
      reviewThreads: connection(own(state.reviewComments), thread),
    };
  };
  const setResolver = ({ threadId }, resolverOf) => {
    const opening = state.reviewComments.find(({ id }) => `T_${id}` === threadId) ?? fail("NOT_FOUND", "No such node");
    if (actor.contents !== "write") fail("FORBIDDEN", "Resource not accessible by integration");
    opening.resolvedBy = resolverOf(opening);
    return { thread: thread(opening) };
  };

  return {
    viewer: { login: actor.login },
    repository: (args) =>
      `${args.owner}/${args.name}` === name ? { pullRequest } : fail("NOT_FOUND", "No such repository"),
    resolveReviewThread: ({ input }) => setResolver(input, (opening) => opening.resolvedBy ?? actor.login),
    unresolveReviewThread: ({ input }) => setResolver(input, () => undefined),
  };
}

function actorNode(login) {
  return { __typename: login.endsWith("[bot]") ? "Bot" : "User", login: login.replace("[bot]", "") };
}

function connection(items, render) {
  return ({ first, after }) => {
    if (!(first >= 1 && first <= 100)) throw new Error("A connection needs `first`, from 1 to 100");
    const start = Number(after ?? 0);
    const pageInfo = { hasNextPage: start + first < items.length, endCursor: String(start + first) };
    return { nodes: items.slice(start, start + first).map(render), pageInfo };
  };
}

function fail(type, message): never {
  throw Object.assign(new Error(message), { type });
}
