import { describe, expect, test } from "vitest";
import { buggy } from "../support/bug-finder.ts";
import { REFUTED } from "../support/model-server.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";

const TOO_LARGE = { status: 403, body: { message: "The blob is too large.", errors: [{ code: "too_large" }] } };
const TWO_BUGS = {
  before: { "a.ts": code("a"), "b.ts": code("b") },
  after: { "a.ts": code("a", { 15: buggy("one") }), "b.ts": code("b", { 15: buggy("two") }) },
};
const withhold = (github, name, fault = {}) =>
  github.inject({ at: ({ path }) => path.endsWith(`/contents/${name}`), times: Infinity, ...fault });

describe.for([TOO_LARGE, { status: 500 }])("a file whose content gets a $status", (fault) => {
  test("fails alone if it has no patch, and is read by the next run", async () => {
    const { github, run } = await setUpPullRequest({ ...TWO_BUGS, limits: { patchBytes: 10 } });
    withhold(github, "b.ts", fault);

    const result = await run();

    expect(result).toMatchObject({ status: "incomplete", standing: ["one"] });
    expect(result.review.files).toMatchObject([{ outcome: "reviewed" }, { outcome: "failed", reason: "unreadable" }]);
    github.clearFaults();
    expect(await run()).toMatchObject({ status: "complete", standing: ["one", "two"] });
  });

  test("is reviewed from its patch", async () => {
    const { github, run } = await setUpPullRequest(TWO_BUGS);
    withhold(github, "b.ts", fault);

    expect(await run()).toMatchObject({ status: "complete", standing: ["one", "two"] });
  });
});

test.for(["push", "forcePush"])("after a %s, a finding in an unreadable file stands unchecked", async (push) => {
  const { github, pull, run } = await setUpPullRequest({ ...TWO_BUGS, handlers: { recheck: REFUTED } });
  await run();
  pull[push]({ "b.ts": code("b", { 15: "mended();" }) });
  withhold(github, "b.ts");

  expect(await run()).toMatchObject({ status: "incomplete", standing: expect.arrayContaining(["two"]) });
  github.clearFaults();
  expect((await run()).standing).not.toContain("two");
});

test("a finding is not fixed while its lines may have moved to an unreadable file", async () => {
  const { github, pull, run, checkpoint } = await setUpPullRequest({ ...TWO_BUGS, limits: { patchBytes: 10 } });
  await run();
  pull.push({ "b.ts": null, "c.ts": code("c", { 3: buggy("two") }) });
  withhold(github, "c.ts");

  expect(await run()).toMatchObject({ status: "incomplete", standing: ["one", "two"] });
  github.clearFaults();
  expect(await run()).toMatchObject({ status: "complete", standing: ["one", "two"] });
  expect(checkpoint().fixed).toEqual([]);
});

test("the default branch's settings are not passed over, and a size is not blamed on the token", async () => {
  const before = { ...TWO_BUGS.before, ".reticle.yaml": "maxFindings: 1\n" };
  const { github, run } = await setUpPullRequest({ ...TWO_BUGS, before });
  withhold(github, ".reticle.yaml", TOO_LARGE);

  const { error, calls } = await run();

  expect(calls).toEqual([]);
  expect(error.message).toContain("run in a checkout");
  expect(error.message).not.toContain("permission");
});
