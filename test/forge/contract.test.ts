import { describe, expect, test } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { startGitHub } from "../support/github/server.ts";
import { startGitLab } from "../support/gitlab/server.ts";
import { driveFake } from "./driver.ts";
import { testPullRequestLife } from "./life-contract.ts";
import { testForgePort } from "./port-contract.ts";

// test/services/gitea.test.ts holds a real Gitea to the same contract.

describe("GitHub", () => {
  testForgePort(driveFake((options) => startGitHub({ ...options, enterprise: true })));
  testPullRequestLife(driveFake(startGitHub), { suggestionFence: "```suggestion\n" });
});

describe("GitLab", () => {
  testForgePort(driveFake(startGitLab));
  testPullRequestLife(driveFake(startGitLab), { suggestionFence: "```suggestion:-0+0\n" });
});

test.for([
  { start: startGitHub, bot: "dependabot[bot]" },
  { start: startGitLab, bot: "project_7_bot_4ffca233" },
])("reopens a thread, and tells $bot from a person", async ({ start, bot }) => {
  const fake = await start();
  fake.state.tokens[fake.token].contents = "write";
  const pull = fake.openPullRequest({ files: { "a.ts": "a\n" } });
  const forge = await openForge(pull.target, { env: {} });
  const comment = { path: "a.ts", oldPath: "a.ts", side: "RIGHT", startLine: 1, endLine: 1, body: "Bug" };
  await forge.createReview({ head: pull.head, body: "One.", comments: [comment] });
  for (const login of [bot, "author"]) pull.reply(pull.threads[0], login, "Noted.");
  pull.resolve(pull.threads[0], "author");

  const [thread] = (await forge.readHistory()).threads;
  expect(thread).toMatchObject({ resolved: true, replies: [{ byBot: true }, { byBot: false }] });
  expect(await forge.unresolveThread(thread)).toEqual({ outcome: "done" });
  expect((await forge.readHistory()).threads).toMatchObject([{ resolved: false, resolvedBy: undefined }]);
});

test("says so when GitHub cuts the list of commits", async () => {
  const pull = (await startGitHub({ limits: { comparedCommits: 1 } })).openPullRequest({ files: { "a.ts": "a\n" } });
  pull.push({ "a.ts": "b\n" });
  const forge = await openForge(pull.target, { env: {} });
  const contents = await forge.readContents(await forge.readPullRequest());
  expect(contents).toMatchObject({ commits: [pull.head], allCommitsListed: false });
});
