import { addPipeline, headPipelineOf } from "./pipelines.ts";
import { addNote } from "./state.ts";

/** Opens a merge request, and gives what people can do to it. */
export function openMergeRequest(world, { files = {}, message, ...fields }) {
  const { state, repository } = world;
  const iid = state.pulls.length + 1;
  const defaults = { title: "Change the widgets", description: null, labels: [], draft: false, state: "opened" };
  const pull = {
    ...defaults,
    iid,
    ci: true,
    createdAt: new Date().toISOString(),
    branch: `change-${iid}`,
    versions: [],
    ...fields,
  };
  state.pulls.push(pull);

  const startPipeline = (changes = {}) =>
    addPipeline(state, { iid, sha: pull.versions[0].head_sha, jobs: { test: "success" }, ...changes });
  const pushed = (head) => {
    const start = repository.branches.main;
    pull.versions.unshift({ base_sha: repository.mergeBase(start, head), start_sha: start, head_sha: head });
    addNote(state, { iid, login: "author", body: "added 1 commit", system: true });
    pull.updatedAt = new Date().toISOString();
    if (pull.ci) startPipeline();
    return head;
  };
  pushed(repository.commit(pull.branch, files, message));

  const written = () => state.notes.filter((note) => note.iid === iid && !note.system);
  const opens = (note) => written().find(({ discussion }) => discussion === note.discussion) === note;
  const stored = ({ id }) => state.notes.find((note) => note.id === id);
  const resolve = (note, login) => void Object.assign(stored(note), { resolvedBy: login, resolvedMs: state.nowMs });
  return {
    number: iid,
    url: `${world.url}/-/merge_requests/${iid}`,
    target: { forge: "gitlab" as const, apiUrl: world.apiUrl, token: world.token, repository: world.name, number: iid },
    get head() {
      return pull.versions[0].head_sha;
    },
    get comments() {
      return written().filter((note) => !note.position);
    },
    get threads() {
      return written()
        .filter((note) => note.position && opens(note))
        .map((note) => ({
          ...note,
          path: note.position.new_path,
          line: note.position.new_line ?? note.position.old_line,
        }));
    },
    get statuses() {
      return state.statuses.filter((status) => status.sha === pull.versions[0].head_sha);
    },
    get headPipeline() {
      return headPipelineOf(state, iid);
    },

    startPipeline,
    push: (contents, text?) => pushed(repository.commit(pull.branch, contents, text)),
    mergeFromBase: () => pushed(repository.merge(pull.branch, "main")),
    rebase: () => pushed(repository.rebase(pull.branch, "main")),
    forcePush: (contents?) => pushed(repository.squash(pull.branch, "main", contents)),
    update: (changes) => void Object.assign(pull, changes),
    merge() {
      repository.merge("main", pull.branch);
      pull.state = "merged";
    },

    comment: (login, body) => addNote(state, { iid, login, body }),
    reply: ({ discussion, position }, login, body) => addNote(state, { iid, login, body, discussion, position }),
    react: (note, login, name = "thumbsdown") => void stored(note).awards.push({ login, name }),
    resolve,
    /** What GitLab does when a push changes a thread's line. `resolves` is the project's setting for that. */
    outdate(note, pusher, { resolves }) {
      if (resolves && !stored(note).resolvedBy) resolve(note, pusher);
      state.nowMs += 200;
      const body = `changed this line in [version ${pull.versions.length} of the diff](${world.url})`;
      addNote(state, { iid, login: pusher, body, system: true, discussion: note.discussion, position: note.position });
    },
  };
}
