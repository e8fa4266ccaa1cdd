import { Reply } from "../forge/server.ts";

/** Older versions leave a patch out without saying so. */
export const LIMITS = { bodyLength: 1_000_000, diffFiles: 1_000, patchBytes: 200_000, saysWhenWithheld: true };

/** Access 40 is Maintainer, 30 Developer and 20 Reporter. */
export const USERS = [
  { id: 1, username: "reticle", access: 30 },
  { id: 2, username: "maintainer", access: 40 },
  { id: 3, username: "author", access: 30 },
  { id: 4, username: "reporter", access: 20 },
  { id: 5, username: "stranger", access: undefined },
  { id: 6, username: "project_7_bot_4ffca233", access: 30 },
];

export function createState() {
  return {
    lastId: 100,
    /** Moves only when a test moves it. */
    nowMs: Date.UTC(2026, 0, 1),
    pulls: [],
    notes: [],
    statuses: [],
    pipelines: [],
    issues: [],
    tokens: {},
  };
}

export function user(login) {
  return { id: USERS.find(({ username }) => username === login)!.id, username: login };
}

/** Without a `discussion` the note starts one. */
export function addNote(state, fields) {
  const id = ++state.lastId;
  const note = { id, discussion: id.toString(16).padStart(40, "d"), awards: [], createdMs: state.nowMs, ...fields };
  state.notes.push(note);
  return note;
}

export function orNotFound(value) {
  if (value === undefined) throw new Reply(404, { message: "404 Not found" });
  return value;
}

export function findPull({ state }, iid) {
  return orNotFound(state.pulls.find((pull) => pull.iid === Number(iid)));
}

export function only(fields, ...known) {
  const unknown = Object.keys(fields).find((name) => !known.includes(name));
  if (unknown) throw new Error(`GitLab documents no ${unknown} here`);
}
