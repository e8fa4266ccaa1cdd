import { linesInPatch } from "../forge/hosted-repository.ts";
import { paged, Reply } from "../forge/server.ts";
import { addNote, findPull, only, orNotFound, user } from "./state.ts";

const MERGE_REQUEST = "/merge_requests/{iid}";

export const DISCUSSION_ROUTES = {
  [`GET ${MERGE_REQUEST}/discussions`](world, request) {
    const notes = notesOf(world, request.params);
    const discussions = [...new Set(notes.map((note) => note.discussion))].map((id) => ({
      id,
      notes: notes.filter((note) => note.discussion === id).map(render),
    }));
    return paged(discussions, request, 20);
  },

  [`POST ${MERGE_REQUEST}/discussions`](world, request) {
    only(request.body, "body", "position");
    checkPosition(world, findPull(world, request.params.iid), request.body.position);
    return create(world, request);
  },

  [`POST ${MERGE_REQUEST}/notes`](world, request) {
    only(request.body, "body");
    return create(world, request);
  },

  [`POST ${MERGE_REQUEST}/discussions/{discussion}/notes`](world, request) {
    only(request.body, "body");
    const { discussion, position } = orNotFound(
      notesOf(world, request.params).find((note) => note.discussion === request.params.discussion),
    );
    return create(world, request, { discussion, position });
  },

  [`PUT ${MERGE_REQUEST}/discussions/{discussion}`](world, { params, body, actor }) {
    only(body, "resolved");
    const opening = orNotFound(notesOf(world, params).find((note) => note.discussion === params.discussion));
    Object.assign(opening, { resolvedBy: body.resolved ? actor.login : undefined, resolvedMs: world.state.nowMs });
    return { id: params.discussion };
  },

  [`PUT ${MERGE_REQUEST}/notes/{note}`]: edit,
  [`PUT ${MERGE_REQUEST}/discussions/{discussion}/notes/{note}`]: edit,
  [`DELETE ${MERGE_REQUEST}/notes/{note}`]: remove,
  [`DELETE ${MERGE_REQUEST}/discussions/{discussion}/notes/{note}`]: remove,

  [`POST ${MERGE_REQUEST}/notes/{note}/award_emoji`](world, { params, body, actor: { login } }) {
    only(body, "name");
    const { awards } = findNote(world, params);
    if (awards.some((other) => other.login === login && other.name === body.name)) {
      return new Reply(404, { message: "404 Award Emoji Name has already been taken Not Found" });
    }
    awards.push({ login, name: body.name });
    return new Reply(201, body);
  },

  [`GET ${MERGE_REQUEST}/notes/{note}/award_emoji`](world, request) {
    const awards = findNote(world, request.params).awards.map(({ name, login }) => ({ name, user: user(login) }));
    return paged(awards, request, 20);
  },
};

function create(world, { params, body, actor }, place = { position: body.position }) {
  const fields = { iid: findPull(world, params.iid).iid, login: actor.login, ...place };
  return new Reply(201, render(addNote(world.state, { ...fields, body: checkedBody(world, body.body) })));
}

function edit(world, { params, body, actor }) {
  only(body, "body");
  const note = findNote(world, params);
  if (note.login !== actor.login) return new Reply(403, { message: "403 Forbidden" });
  return render(Object.assign(note, { body: checkedBody(world, body.body) }));
}

function remove(world, { params }) {
  world.state.notes.splice(world.state.notes.indexOf(findNote(world, params)), 1);
  return new Reply(204);
}

/** An added line has only its new number, a removed one only its old, and an unchanged one both. */
function checkPosition({ repository }, pull, position) {
  const commits = ["base_sha", "start_sha", "head_sha"];
  only(position, "position_type", ...commits, "old_path", "new_path", "old_line", "new_line");
  const version = pull.versions.find((refs) => commits.every((name) => refs[name] === position[name]));
  const file = (version ? repository.diff(version.base_sha, version.head_sha) : []).find(
    ({ path, oldPath }) => path === position.new_path && oldPath === position.old_path,
  );
  const onLine = (line) => line.old === position.old_line && line.new === position.new_line;
  if (position.position_type === "text" && file && linesInPatch(file.patch).some(onLine)) return;
  throw new Reply(400, { message: '400 Bad request - Note {:line_code=>["must be a valid line code"]}' });
}

function checkedBody({ limits }, body) {
  if (!body?.trim() || body.length > limits.bodyLength) throw new Reply(400, { message: { note: ["is invalid"] } });
  const outsideFences = body.replace(/^(`{3,}).*\n[^]*?^\1$/gm, "");
  const [action] = /^\/(approve|close|merge|label|assign|title|draft|rebase)\b/m.exec(outsideFences) ?? [];
  if (action) throw new Error(`GitLab would run the quick action ${action}`);
  return body;
}

function notesOf(world, params) {
  const { iid } = findPull(world, params.iid);
  return world.state.notes.filter((note) => note.iid === iid);
}

function findNote(world, params) {
  const inDiscussion = (note) => (params.discussion ?? note.discussion) === note.discussion;
  return orNotFound(notesOf(world, params).find((note) => note.id === Number(params.note) && inDiscussion(note)));
}

function render({ id, login, body, system = false, position, resolvedBy, createdMs, resolvedMs }) {
  const resolution = {
    resolved: resolvedBy !== undefined,
    resolved_by: resolvedBy ? user(resolvedBy) : null,
    resolved_at: resolvedBy ? new Date(resolvedMs).toISOString() : null,
  };
  return {
    id,
    body,
    system,
    author: user(login),
    created_at: new Date(createdMs).toISOString(),
    type: position ? "DiffNote" : null,
    position,
    ...(position && resolution),
  };
}
