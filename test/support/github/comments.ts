import { linesInPatch } from "../forge/hosted-repository.ts";
import { paged, Reply } from "../forge/server.ts";
import { account, addComment, changedFiles, findPull, orNotFound, removeComment } from "./state.ts";

export const COMMENT_ROUTES = {
  "GET /issues/{issue_number}/comments": (world, request) =>
    list(world, request, of(world.state.comments, findPull(world, request.params.issue_number))),

  "POST /issues/{issue_number}/comments"(world, { params, body, actor }) {
    const { number } = findPull(world, params.issue_number);
    const fields = { number, login: actor.login, body: checkedBody(world, body.body) };
    return new Reply(201, render(world, addComment(world.state, world.state.comments, fields)));
  },

  "PATCH /issues/comments/{comment_id}": (world, request) => edit(world, world.state.comments, request),
  "DELETE /issues/comments/{comment_id}": (world, request) => remove(world, world.state.comments, request),
  "PATCH /pulls/comments/{comment_id}": (world, request) => edit(world, world.state.reviewComments, request),
  "DELETE /pulls/comments/{comment_id}": (world, request) => remove(world, world.state.reviewComments, request),

  "GET /issues/comments": (world, request) => listAll(world, request, world.state.comments),
  "GET /pulls/comments": (world, request) => listAll(world, request, world.state.reviewComments),

  "POST /issues/comments/{comment_id}/reactions": ({ state }, request) => react(state.comments, request),
  "POST /pulls/comments/{comment_id}/reactions": ({ state }, request) => react(state.reviewComments, request),

  "GET /pulls/comments/{comment_id}/reactions"({ state }, request) {
    const { reactions } = find(state.reviewComments, request.params.comment_id);
    return paged(
      reactions.map(({ login, content }) => ({ content, user: account(login) })),
      request,
      30,
    );
  },

  "GET /pulls/{pull_number}/comments": (world, request) =>
    list(world, request, of(world.state.reviewComments, findPull(world, request.params.pull_number))),

  "POST /pulls/{pull_number}/comments/{comment_id}/replies"(world, { params, body, actor: { login } }) {
    const { state } = world;
    const pull = findPull(world, params.pull_number);
    const { id, path, line, in_reply_to_id } = find(of(state.reviewComments, pull), params.comment_id);
    if (in_reply_to_id) throw new Error("GitHub supports no replies to replies");
    refuseIfPending(state, pull, login);
    const fields = { number: pull.number, login, path, line, in_reply_to_id: id, body: checkedBody(world, body.body) };
    return new Reply(201, render(world, addComment(state, state.reviewComments, fields)));
  },

  "GET /pulls/{pull_number}/reviews"(world, request) {
    const visible = of(world.state.reviews, findPull(world, request.params.pull_number))
      .filter((review) => review.state !== "PENDING" || review.login === request.actor?.login)
      .map(({ id, state, body, login }) => ({ id, state, body, user: account(login) }));
    return paged(visible, request, 30);
  },

  "DELETE /pulls/{pull_number}/reviews/{review_id}"({ state }, { params }) {
    const review = find(state.reviews, params.review_id);
    if (review.state !== "PENDING") refuse("Can not delete a non-pending pull request review");
    state.reviews = state.reviews.filter((other) => other !== review);
    return { id: review.id };
  },

  "POST /pulls/{pull_number}/reviews"(world, { params, body, actor: { login } }) {
    const { state } = world;
    const pull = findPull(world, params.pull_number);
    const { commit_id = pull.head, event, comments = [] } = body;
    refuseIfPending(state, pull, login);
    if (!world.repository.resolve(commit_id)) refuse("The commitOID is not part of the pull request");
    if (event) checkedBody(world, body.body);
    for (const comment of comments) checkAnchor(world, changedFiles(world, pull, commit_id), comment);

    const shared = { number: pull.number, login, commit_id };
    const review = { ...shared, id: ++state.lastId, body: body.body, comments, state: event ? "COMMENTED" : "PENDING" };
    state.reviews.push(review);
    if (event) for (const comment of comments) addComment(state, state.reviewComments, { ...shared, ...comment });
    return { id: review.id, state: review.state };
  },
};

function refuseIfPending(state, pull, login) {
  if (of(state.reviews, pull).some((review) => review.state === "PENDING" && review.login === login)) {
    refuse("User can only have one pending review per pull request");
  }
}

function checkAnchor(world, files, { path, body, line, side = "RIGHT", start_line, start_side }) {
  checkedBody(world, body);
  const file = files.find((candidate) => candidate.path === path) ?? refuse("Path could not be resolved");
  if (Buffer.byteLength(file.patch) > world.limits.patchBytes)
    refuse("Pull request review thread diff hunk can't be blank");
  const lines = linesInPatch(file.patch);
  const hunkOf = (number, onSide) => lines.find((entry) => entry[onSide === "LEFT" ? "old" : "new"] === number)?.hunk;
  if (line === undefined || !hunkOf(line, side)) refuse("Line could not be resolved");
  if (start_line === undefined) return;
  if (start_line >= line) refuse("Pull request review thread start line must precede the end line.");
  if (!start_side || hunkOf(start_line, start_side) !== hunkOf(line, side)) {
    refuse("Pull request review thread start line must be part of the same hunk as the line.");
  }
}

function checkedBody({ limits }, body) {
  if (body?.trim() && body.length <= limits.bodyLength) return body;
  const message = body?.trim() ? "Body is too long (maximum is 65536 characters)" : "Body cannot be blank";
  throw new Reply(422, { message: "Validation Failed", errors: [{ code: "unprocessable", field: "data", message }] });
}

function refuse(error): never {
  throw new Reply(422, { message: "Unprocessable Entity", errors: [error] });
}

const of = (items, pull) => items.filter((item) => item.number === pull.number);
const find = (items, id) => orNotFound(items.find((item) => item.id === Number(id)));
const list = (world, request, comments) =>
  paged(
    comments.map((comment) => render(world, comment)),
    request,
    30,
  );

function listAll(world, request, comments) {
  const { sort, direction, since = "" } = request.query;
  const recent = comments.filter(({ createdAt }) => createdAt >= since);
  return list(world, request, sort && direction === "desc" ? recent.toReversed() : recent);
}

function react(comments, { params, body: { content }, actor: { login } }) {
  const { reactions } = find(comments, params.comment_id);
  const isNew = !reactions.some((other) => other.login === login && other.content === content);
  if (isNew) reactions.push({ login, content });
  return new Reply(isNew ? 201 : 200, { content });
}

function edit(world, comments, { params, body, actor }) {
  const comment = find(comments, params.comment_id);
  return render(world, Object.assign(comment, { body: checkedBody(world, body.body), editor: actor.login }));
}

function remove({ state }, comments, { params }) {
  removeComment(state, find(comments, params.comment_id).id);
  return new Reply(204);
}

function render(world, { id, number, login, body, editor, createdAt, reactions, path, line, in_reply_to_id }) {
  return {
    id,
    node_id: `C_${id}`,
    html_url: `${world.url}/pull/${number}#${path ? "discussion_r" : "issuecomment-"}${id}`,
    user: account(login),
    body,
    created_at: createdAt,
    updated_at: editor ? new Date(Date.parse(createdAt) + 1_000).toISOString() : createdAt,
    reactions: { total_count: reactions.length, "-1": reactions.filter(({ content }) => content === "-1").length },
    ...(!path && { issue_url: `${world.apiUrl}/repos/${world.name}/issues/${number}` }),
    ...(path && {
      path,
      line,
      in_reply_to_id,
      pull_request_url: `${world.apiUrl}/repos/${world.name}/pulls/${number}`,
    }),
  };
}
