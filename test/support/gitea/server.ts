/**
 * A real Gitea on loopback, for test/services.
 *
 *   const gitea = await startGitea();                                   // in beforeAll; afterAll(() => gitea.stop())
 *   const project = await gitea.createProject({ "a.ts": "…" });          // inside a test; private, named acme/widgets-N
 *   await project.addWebhook(url, secret);
 *   const pull = await project.openPullRequest({ files: { "a.ts": "…" } });
 *   await runPullRequest({ pullRequest: pull.url, post: true, cwd, env: cleanEnvironment(gitea.env) });
 *
 * `gitea.env` holds the token of "reticle". "maintainer" and "author" may write too; "stranger" may only read.
 * Code:    await pull.push(files), .mergeFromBase(), .rebase(), .forcePush(files), .merge(); project.commitToBase(files)
 * People:  await pull.comment(login, body), .reply(thread, login, body), .react(thread, login), .resolve(thread, login)
 * Look:    await pull.readComments(), .readThreads(), .readStatuses(); gitea.api(login, "GET /path", body)
 * Browser: any account signs in with PASSWORD; createProject(files, { private: false }) needs none.
 */
import { createHostedRepository } from "../forge/hosted-repository.ts";
import { PASSWORD, runGitea } from "./process.ts";
import { openPullRequest } from "./pull-request.ts";

const ACCESS = { reticle: "write", maintainer: "admin", author: "write", stranger: "read" };
/** What the manual asks for. */
const REVIEWER_SCOPES = ["write:repository", "write:issue", "read:user", "read:organization"];

/** `settings` is added to app.ini. */
export async function startGitea({ settings = "" } = {}) {
  const { url, stop } = await runGitea(settings);
  const api = async (login, route, body?) => {
    const [method, path] = route.split(" ");
    const headers = { authorization: `Basic ${btoa(`${login}:${PASSWORD}`)}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok)
      throw Object.assign(new Error(`${route}: ${response.status} ${text}`), { status: response.status });
    return text ? JSON.parse(text) : undefined;
  };

  for (const username of Object.keys(ACCESS)) {
    const account = { username, email: `${username}@example.com`, password: PASSWORD, must_change_password: false };
    await api("admin", "POST /admin/users", account);
  }
  await api("admin", "POST /orgs", { username: "acme" });
  const { sha1: token } = await api("reticle", "POST /users/reticle/tokens", {
    name: "tests",
    scopes: REVIEWER_SCOPES,
  });
  const gitea = { url, apiUrl: `${url}/api/v1`, token, env: { GITEA_URL: url, GITEA_TOKEN: token }, api, stop };

  let projects = 0;
  return {
    ...gitea,
    createProject: (files, fields = {}) => createProject(gitea, `widgets-${++projects}`, files, fields),
  };
}

async function createProject(gitea, shortName, files, fields) {
  const { api, url } = gitea;
  const name = `acme/${shortName}`;
  await api("admin", "POST /orgs/acme/repos", { name: shortName, private: true, default_branch: "main", ...fields });
  for (const [login, permission] of Object.entries(ACCESS)) {
    await api("admin", `PUT /repos/${name}/collaborators/${login}`, { permission });
  }

  const repository = createHostedRepository(files);
  const remote = `${url.replace("//", `//author:${PASSWORD}@`)}/${name}.git`;
  const publish = (branch) => void repository.git("push", "--quiet", "--force", remote, branch);
  publish("main");

  const project = { ...gitea, name, repository, remote, publish };
  return {
    name,
    repository,
    openPullRequest: (pull = {}) => openPullRequest(project, pull),
    openIssue: async (issue) => (await api("author", `POST /repos/${name}/issues`, issue)).number,
    tokenOf: async (login) =>
      (await api(login, `POST /users/${login}/tokens`, { name: shortName, scopes: REVIEWER_SCOPES })).sha1,
    commitToBase(contents) {
      const commit = repository.commit("main", contents);
      publish("main");
      return commit;
    },
    addWebhook: (address, secret, events = ["pull_request", "issue_comment"]) =>
      api("admin", `POST /repos/${name}/hooks`, {
        type: "gitea",
        active: true,
        events,
        config: { url: address, secret, content_type: "json" },
      }),
  };
}
