import { expect, test } from "vitest";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { hideDefaultBranch } from "../support/github/unnamed-default.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";

const ONE_BUG = { before: { "a.ts": code("a") }, after: { "a.ts": code("a", { 5: buggy("one") }) } };
const codesOf = ({ review }) => review.warnings.map((warning) => warning.code);

test.for([
  ["reviewer[bot]", true],
  ["github-actions[bot]", false],
])("without GraphQL, a rerun as %s warns that its account was mistaken: %s", async ([login, warns]) => {
  // With the same words, the earlier summary looks like the one just written.
  const { github, run, summary } = await setUpPullRequest({ ...ONE_BUG, handlers: bugFinder({ reword: false }) });
  github.inject({ at: /graphql/, status: 404, times: Infinity });
  const token = github.addToken({ login });
  await run({ token });

  expect(codesOf(await run({ token })).includes("identity")).toBe(warns);
  expect(summary().includes("personal access token")).toBe(warns);
});

test("a base branch that stands in for the default branch is warned of", async () => {
  const { github, pull, run } = await setUpPullRequest(ONE_BUG);
  expect(codesOf(await run())).not.toContain("default-branch");

  hideDefaultBranch(github, pull, "main");
  expect(codesOf(await run())).toContain("default-branch");
});
