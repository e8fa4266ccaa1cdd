/**
 * A stateful GitHub on loopback, backed by a real git repository.
 *
 *   const github = await startGitHub({ files: { "a.ts": "…" } });         // main's first commit
 *   const pull = github.openPullRequest({ files: { "a.ts": "…" } });      // also title, body, draft, fork, labels, base, author
 *   await runPullRequest({ pullRequest: pull.url, post: true, cwd, env: cleanEnvironment(github.env) });
 *
 * Code:     pull.push(files), .mergeFromBase(), .rebase(), .forcePush(files), .merge(), .update({ draft, base, state }),
 *           github.commitToBase(files), github.forget(commit), github.openIssue({ title, body }); pull.head; pull.checkout("merge" | "head" | "full").root
 * People:   "maintainer" and "author" may write, anyone else may not (github.state.permissions).
 *           pull.comment(login, body), .reply(thread, login, body), .react(thread, login, "-1"), .resolve(thread, login),
 *           .edit(comment, login, body), .remove(comment)
 * Look:     pull.comments, .threads (opening comments: path, line, start_line, side, body, resolvedBy), .reviews,
 *           .statuses (of the head, oldest first); github.requests ({ method, path, body, status, isWrite })
 * Actions:  pull.actionsEnv(eventName?, payload?) gives a runner's variables and event file.
 * Tokens:   github.token is github-actions[bot] without contents: write.
 *           github.addToken({ login, contents: "write", pullRequests: "read", statuses: "none" }); github.addApp(publicKey)
 * Faults:   github.inject({ at: 3 | /POST .*reviews/, kind: "fail" | "drop" | "cut" | "hold", when: "before" | "after", times })
 *           gives { reached, release }; github.clearFaults(); github.limits; github.state.remainingRequests
 * Replay:   const restore = github.snapshot(); …; restore();
 *
 * A request that GitHub's OpenAPI description or GraphQL schema does not allow fails the test.
 */
import { createHostedRepository } from "../forge/hosted-repository.ts";
import { startForgeServer } from "../forge/server.ts";
import { openPullRequest } from "./pull-request.ts";
import { handleRequest } from "./router.ts";
import { addToken, createState, LIMITS } from "./state.ts";

export async function startGitHub(options = {}) {
  const { files = { "README.md": "# Widgets\n" }, name = "acme/widgets", enterprise = false, onFinished } = options;
  const repository = options.repository ?? createHostedRepository(files);
  const state = createState();
  const limits = { ...LIMITS, ...options.limits };
  const apiPrefix = enterprise ? "/api/v3" : "";
  const graphQlPath = enterprise ? "/api/graphql" : "/graphql";

  const server = await startForgeServer({
    handle: (request) => handleRequest(world, request),
    git: { name, root: repository.root, allows: (_, token) => state.tokens[token] !== undefined },
    onFinished,
  });
  const { origin } = server;
  const apiUrl = origin + apiPrefix;
  const token = addToken(state, { login: "github-actions[bot]" });
  const env = { GITHUB_API_URL: apiUrl, GITHUB_SERVER_URL: origin, GITHUB_TOKEN: token };
  const world = {
    name,
    repository,
    state,
    limits,
    apiPrefix,
    graphQlPath,
    origin,
    apiUrl,
    env,
    url: `${origin}/${name}`,
  };

  return {
    ...server,
    ...world,
    token,
    openPullRequest: (fields = {}) => openPullRequest(world, fields),
    /** Numbered from 1001, clear of the pull requests. */
    openIssue(fields) {
      const number = 1001 + Object.keys(state.issues).length;
      state.issues[number] = fields;
      return number;
    },
    commitToBase: (contents, branch = "main") => repository.commit(branch, contents),
    /** As if the commit had been collected after a force-push. */
    forget: (commit) => void state.forgotten.push(commit),
    addToken: (fields) => addToken(state, fields),
    addApp: (publicKey) => (state.app = { id: 7, installationId: 70, login: "reticle[bot]", publicKey }),
    snapshot() {
      const saved = structuredClone([state, repository.branches]);
      return () => {
        const [savedState, savedBranches] = structuredClone(saved);
        Object.assign(state, savedState);
        Object.assign(repository.branches, savedBranches);
      };
    },
  };
}
