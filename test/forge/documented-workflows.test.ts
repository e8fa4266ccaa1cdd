import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";

function exampleIn(page, word) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  const blocks = [...text.matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, block]) => block);
  return parse(blocks.find((block) => block.includes(word))!);
}

test("the SARIF upload may read its run, and files the results under the head", () => {
  const { permissions, jobs } = exampleIn("github-action.md", "upload-sarif");
  expect(permissions).toMatchObject({ actions: "read", "security-events": "write" });
  expect(jobs.review.steps.at(-1).with).toMatchObject({
    ref: expect.stringMatching(/^refs\/pull\/.+\/head$/),
    sha: expect.stringContaining("pull_request.head.sha"),
  });
});

test("GitLab gets a Code Quality report on both sides, from jobs that are not named like our status", () => {
  const jobs = exampleIn("gitlab-and-gitea.md", "codequality");
  const reporting = Object.values<any>(jobs).filter((job) => job.artifacts.reports.codequality);
  expect(reporting.map(({ rules }) => rules[0].if)).toEqual([
    expect.stringContaining("merge_request_event"),
    expect.stringContaining("CI_DEFAULT_BRANCH"),
  ]);
  expect(jobs).not.toHaveProperty("reticle");
});
