import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../repository.ts";
import { renderPull } from "./pulls.ts";
import { addComment, findPull, now, removeComment } from "./state.ts";

/** Opens a pull request, and gives what people can do to it. */
export function openPullRequest(world, { files = {}, message, ...fields }) {
  const { state, repository } = world;
  const number = state.pulls.length + 1;
  const defaults = { title: "Change the widgets", body: "", author: "author", labels: [], draft: false, fork: false };
  state.pulls.push({
    ...defaults,
    number,
    createdAt: now(),
    state: "open",
    base: "main",
    branch: `change-${number}`,
    ...fields,
  });

  const pull = () => findPull(world, number);
  const own = (list) => list.filter((item) => item.number === number);
  const stored = ({ id }) => [...state.comments, ...state.reviewComments].find((comment) => comment.id === id);
  // As on GitHub, `base.sha` follows the branch only when the pull request is pushed to.
  const pushed = (head) =>
    Object.assign(pull(), { head, updatedAt: now(), baseSha: repository.branches[pull().base], testMerge: null }).head;
  const testMerge = () => (pull().testMerge ??= repository.testMerge(repository.branches[pull().base], pull().head));
  pushed(repository.commit(pull().branch, files, message, pull().base));

  return {
    number,
    url: `${world.url}/pull/${number}`,
    target: {
      forge: "github" as const,
      apiUrl: world.apiUrl,
      token: world.env.GITHUB_TOKEN,
      repository: world.name,
      number,
    },
    get head() {
      return pull().head;
    },
    get comments() {
      return own(state.comments);
    },
    get threads() {
      return own(state.reviewComments).filter((comment) => !comment.in_reply_to_id);
    },
    get reviews() {
      return own(state.reviews);
    },
    get statuses() {
      return state.statuses.filter((status) => status.sha === pull().head);
    },

    push: (contents, text?) => pushed(repository.commit(pull().branch, contents, text)),
    mergeFromBase: () => pushed(repository.merge(pull().branch, pull().base)),
    rebase: () => pushed(repository.rebase(pull().branch, pull().base)),
    forcePush: (contents?) => pushed(repository.squash(pull().branch, pull().base, contents)),
    update(changes) {
      Object.assign(pull(), changes);
      if (changes.base) pushed(pull().head);
    },
    merge() {
      Object.assign(pull(), { state: "closed", merged: true, testMerge: repository.merge(pull().base, pull().branch) });
    },

    comment: (login, body) => addComment(state, state.comments, { number, login, body }),
    /** Without a thread to reply to, `place` starts one. */
    reply(thread, login, body, place?) {
      const where = thread ? { path: thread.path, line: thread.line, in_reply_to_id: thread.id } : place;
      return addComment(state, state.reviewComments, { number, login, body, ...where });
    },
    react: (comment, login, content = "-1") => void stored(comment).reactions.push({ login, content }),
    /** Without a login, reopens it. */
    resolve: (thread, login?) => void (stored(thread).resolvedBy = login),
    edit: (comment, login, body) => void Object.assign(stored(comment), { body, editor: login }),
    remove: (comment) => removeComment(state, comment.id),

    checkout(kind: "merge" | "head" | "base" | "full" = "merge") {
      const only = { merge: testMerge, head: () => pull().head, base: () => repository.branches.main, full() {} };
      const clone = repository.clone(only[kind]());
      clone.git("remote", "add", "origin", `${world.url}.git`);
      return clone;
    },
    actionsEnv(eventName = "pull_request", payload = {}) {
      const subject =
        eventName === "issue_comment"
          ? { action: "created", issue: { number, pull_request: {} } }
          : { action: "synchronize", number, pull_request: renderPull(world, pull()) };
      const file = join(scratchFolder(), "event.json");
      const repositoryField = { full_name: world.name, default_branch: "main" };
      writeFileSync(file, JSON.stringify({ ...subject, repository: repositoryField, ...payload }));
      const onMerge = ["pull_request", "pull_request_review_comment"].includes(eventName);
      return {
        ...world.env,
        GITHUB_ACTIONS: "true",
        GITHUB_REPOSITORY: world.name,
        GITHUB_GRAPHQL_URL: world.origin + world.graphQlPath,
        GITHUB_EVENT_NAME: eventName,
        GITHUB_EVENT_PATH: file,
        GITHUB_REF: onMerge ? `refs/pull/${number}/merge` : "refs/heads/main",
        GITHUB_SHA: onMerge ? testMerge() : repository.branches.main,
      };
    },
  };
}
