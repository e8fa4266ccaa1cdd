import { expect, test } from "vitest";
import { openRepository } from "../../src/adapters/forge/open.ts";
import { resolveBranchTarget } from "../../src/adapters/forge/target.ts";
import { startGitHub } from "../support/github/server.ts";
import { addComment } from "../support/github/state.ts";
import { cleanEnvironment } from "../support/repository.ts";
import { collect } from "./driver.ts";

async function setUp() {
  const github = await startGitHub();
  const pull = github.openPullRequest({ files: { "a.ts": "a\n" } });
  const token = github.addToken({ login: "author" });
  return { github, pull, repository: await openRepository({ ...pull.target, token }, { env: {} }) };
}

test("500 pull requests and their comments cost a tenth of a workflow's hourly requests", async () => {
  const { github, repository } = await setUp();
  const { state } = github;
  const [first] = state.pulls.splice(0);
  for (let number = 1; number <= 500; number++) {
    const createdAt = new Date(Date.UTC(2026, 0, 1, number)).toISOString().replace(".000", "");
    state.pulls.push({ ...first, number, createdAt });
    const fields = { number, createdAt, login: "github-actions[bot]", body: String(number) };
    addComment(state, state.comments, fields);
    for (const line of [1, 2, 3]) addComment(state, state.reviewComments, { ...fields, path: "a.ts", line });
  }

  repository.believe();
  const histories = await collect(repository.readHistories(await collect(repository.listPullRequests("all"))));

  expect(histories).toHaveLength(500);
  for (const { pullRequest, history } of histories) {
    const own = { body: String(pullRequest.number), ours: true };
    expect(history).toMatchObject({ comments: [own], threads: Array(3).fill({ opening: own }) });
  }
  expect(github.requests.length).toBeLessThanOrEqual(100);
});

test("named accounts replace the CI account", async () => {
  const { pull, repository } = await setUp();
  for (const login of ["github-actions[bot]", "acme-review[bot]", "acme-review"]) pull.comment(login, "Summary");
  repository.believe(["acme-review[bot]"]);
  const [{ history }] = await collect(repository.readHistories(await collect(repository.listPullRequests("open"))));
  expect(history.comments.map(({ ours }) => ours)).toEqual([false, true, false]);
});

test("an issue that has moved to another repository is not read, and a refusal is not an absence", async () => {
  const { github, repository } = await setUp();
  const moved = github.openIssue({ title: "A hole", html_url: `${github.origin}/acme/private/issues/1001` });
  expect(await repository.readIssue(moved)).toBeUndefined();
  github.inject({ at: /issues/, status: 403 });
  await expect(repository.readIssue(moved)).rejects.toMatchObject({ code: "forge" });
});

test("finds the pull request of the branch, and not a fork's that took its name", async () => {
  const { github, pull } = await setUp();
  github.openPullRequest({ files: { "b.ts": "b\n" }, fork: true }).update({ branch: "change-1" });
  const clone = pull.checkout("full");
  const find = () => resolveBranchTarget({ cwd: clone.root, env: cleanEnvironment(github.env) });

  clone.git("checkout", "--quiet", "--detach", pull.head);
  expect(await find()).toEqual(pull.target);
  clone.git("checkout", "--quiet", "-b", "change-1");
  clone.commit({ "a.ts": "not pushed\n" });
  expect(await find()).toEqual(pull.target);
  clone.git("checkout", "--quiet", "-b", "other");
  await expect(find()).rejects.toThrow("no open pull request for the branch other");
});
