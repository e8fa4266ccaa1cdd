import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { numbered } from "../forge/driver.ts";
import { testPullRequestLife } from "../forge/life-contract.ts";
import { testForgePort } from "../forge/port-contract.ts";
import { startGitea } from "../support/gitea/server.ts";
import { cleanEnvironment } from "../support/repository.ts";

let gitea;
beforeAll(async () => {
  // Small pages, so that every list has several.
  gitea = await startGitea({ settings: "[api]\nMAX_RESPONSE_ITEMS = 3\nDEFAULT_GIT_TREES_PER_PAGE = 2\n" });
});
afterAll(() => gitea?.stop());

const startProject = async (files) => ({ ...(await gitea.createProject(files)), env: gitea.env });

testForgePort(startProject);
testPullRequestLife(startProject, { suggestionFence: "```diff\n" });

async function openPull(env = cleanEnvironment()) {
  const project = await gitea.createProject({ "a.ts": numbered("a", 9), "b.ts": "b\n", "c/d.ts": "d\n" });
  const pull = await project.openPullRequest({ files: { "a.ts": numbered("a", 9, { 5: "five" }) } });
  const forge = await openForge(pull.target, { env });
  const comment = (text) => ({
    path: "a.ts",
    oldPath: "a.ts",
    side: "RIGHT",
    startLine: 5,
    endLine: 5,
    body: `<!-- reticle:x -->${text}`,
  });
  const post = (text, head = pull.head) => forge.createReview({ head, body: "One.", comments: [comment(text)] });
  const leavePending = (body) =>
    gitea.api("reticle", `POST /repos/${project.name}/pulls/1/reviews`, {
      event: "PENDING",
      body: "Draft",
      comments: [{ path: "a.ts", new_position: 4, body }],
    });
  return { project, pull, forge, post, leavePending };
}

test("a pending review left by a failure is neither read nor published", async () => {
  const { pull, forge, post, leavePending } = await openPull();
  await leavePending("<!-- reticle:x -->left over");
  expect((await forge.readHistory()).threads).toEqual([]);
  expect(await post("new")).toEqual({ outcome: "done" });
  expect(await post("failing", "1".repeat(40))).toMatchObject({ outcome: "unknown" });

  expect((await pull.readReviews()).map(({ state }) => state)).toEqual(["COMMENT"]);
  expect(await pull.readThreads()).toMatchObject([{ body: "<!-- reticle:x -->new" }]);
});

test("the draft of a person who lent their token is left alone", async () => {
  const { pull, post, leavePending } = await openPull();
  await leavePending("My own thought");
  expect(await post("new")).toMatchObject({ outcome: "rejected", reason: "forbidden" });
  expect(await pull.readReviews()).toMatchObject([{ state: "PENDING", comments_count: 1 }]);
});

test("reads every page of reviews and comments; two findings on one line stay two threads", async () => {
  const { forge, post } = await openPull();
  for (let count = 0; count < 7; count++) {
    await post(count);
    await forge.createComment(`Comment ${count}`);
  }
  const { threads, comments } = await forge.readHistory();
  expect([threads.length, comments.length]).toEqual([7, 7]);
});

test("a team that may only read cannot dismiss, and one that may write can", async () => {
  const { project, pull } = await openPull();
  const mayWrite = async (login) => (await openForge(pull.target, { env: cleanEnvironment() })).canWrite(login);
  const addTeam = async (permission) => {
    const username = `${permission}-member`;
    await gitea.api("admin", "POST /admin/users", {
      username,
      email: `${username}@example.com`,
      password: "unused-here",
    });
    const units_map = { "repo.code": permission, "repo.pulls": permission };
    const { id } = await gitea.api("admin", "POST /orgs/acme/teams", { name: permission, permission, units_map });
    await gitea.api("admin", `PUT /teams/${id}/members/${username}`);
    await gitea.api("admin", `PUT /teams/${id}/repos/${project.name}`);
    return id;
  };

  const writers = await addTeam("write");
  expect(await mayWrite("write-member")).toBe(true);
  await addTeam("read");
  expect(await mayWrite("read-member")).toBe(false);
  await gitea.api("admin", `PUT /teams/${writers}/members/reticle`);
  expect([await mayWrite("write-member"), await mayWrite("read-member")]).toEqual([true, false]);
});

test.for([
  ["wiki", { "repo.wiki": "write" }],
  ["issues", { "repo.issues": "write" }],
  ["triage", { "repo.issues": "write", "repo.code": "read", "repo.pulls": "none" }],
])("a team that may write only something else (%s) cannot dismiss", async ([name, units_map]: any) => {
  const { project, pull } = await openPull();
  const username = `${name}-member`;
  await gitea.api("admin", "POST /admin/users", {
    username,
    email: `${username}@example.com`,
    password: "unused-here",
  });
  const { id } = await gitea.api("admin", "POST /orgs/acme/teams", { name, permission: "write", units_map });
  await gitea.api("admin", `PUT /teams/${id}/members/${username}`);
  await gitea.api("admin", `PUT /teams/${id}/repos/${project.name}`);
  const mayWrite = async (login) => (await openForge(pull.target, { env: cleanEnvironment() })).canWrite(login);

  expect(await mayWrite(username)).toBe(false);
  await gitea.api("admin", `PUT /teams/${id}/members/reticle`);
  await gitea.api("admin", `PUT /repos/${project.name}/collaborators/reticle`, { permission: "admin" });
  expect([await mayWrite(username), await mayWrite("author")]).toEqual([false, true]);
});

test("on a person's repository, the owner and the writers can dismiss", async () => {
  await gitea.api("maintainer", "POST /user/repos", { name: "own" });
  for (const [login, permission] of Object.entries({ reticle: "write", author: "write", stranger: "read" })) {
    await gitea.api("maintainer", `PUT /repos/maintainer/own/collaborators/${login}`, { permission });
  }
  const target = {
    forge: "gitea" as const,
    apiUrl: gitea.apiUrl,
    token: gitea.token,
    repository: "maintainer/own",
    number: 1,
  };
  const forge = await openForge(target, { env: {} });
  const answers = await Promise.all(["maintainer", "author", "stranger"].map((login) => forge.canWrite(login)));
  expect(answers).toEqual([true, true, false]);
});

test("without git, the diff and the files come from the API", async () => {
  const { pull, forge } = await openPull(cleanEnvironment({ PATH: "" }));
  const { files, source } = await forge.readContents(await forge.readPullRequest());
  onTestFinished(() => source.close());
  expect(files).toMatchObject([{ path: "a.ts", addedRanges: [[5, 5]] }]);
  expect(await source.list("trusted")).toEqual(["a.ts", "b.ts", "c/d.ts"]);
  expect(await source.read("c/d.ts", "trusted")).toBe("d\n");
  expect(await source.search({ texts: ["five"], wholeWord: true, maxMatches: 9 })).toMatchObject({ complete: false });
  const first = pull.head;
  expect(await forge.compare(first, await pull.push({ "b.ts": "c\n" }))).toEqual({ kind: "unusable" });
});
