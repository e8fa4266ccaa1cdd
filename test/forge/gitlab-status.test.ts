import { expect, test } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { runPullRequest } from "../../src/entry/run/pull-request.ts";
import { startGitLab } from "../support/gitlab/server.ts";
import { cleanEnvironment, scratchFolder } from "../support/repository.ts";

async function setUp({ env = {}, onPause = (_pull) => {}, ...fields }: any = {}) {
  const gitlab = await startGitLab();
  const pull = gitlab.openPullRequest({ files: { "a.ts": "a\n" }, ...fields });
  const forge = await openForge(pull.target, { env, sleep: async () => void onPause(pull) });
  const set = async (state, gated = true) =>
    (await forge.setStatus(pull.head, { state, gated, description: "", url: pull.url })).outcome;
  const startMergedResults = (jobs) =>
    pull.startPipeline({ sha: gitlab.repository.testMerge(gitlab.commitToBase({ "b.ts": "b\n" }), pull.head), jobs });
  return { gitlab, pull, set, startMergedResults };
}

test("the fake shows the harm: a status without a pipeline replaces the failing one", async () => {
  const { gitlab, pull, startMergedResults } = await setUp({ ci: false });
  startMergedResults({ test: "failed" });
  await fetch(`${gitlab.apiUrl}/projects/${encodeURIComponent(gitlab.name)}/statuses/${pull.head}`, {
    method: "POST",
    headers: { "private-token": gitlab.token },
    body: JSON.stringify({ state: "success", context: "reticle" }),
  });
  expect(pull.headPipeline).toMatchObject({ source: "external", status: "success" });
});

test.for([
  ["success", "failed", "failed"],
  ["success", "success", "success"],
  ["failure", "success", "failed"],
  ["error", "success", "failed"],
  ["pending", "success", "pending"],
])("our %s joins a pipeline of merged results whose tests are %s", async ([state, tests, status]) => {
  const { pull, set, startMergedResults } = await setUp({ ci: false });
  const { id } = startMergedResults({ test: tests });
  expect(await set(state)).toBe("done");
  expect(pull.headPipeline).toMatchObject({ id, status });
});

test.for([
  ["there is none", () => {}],
  ["it is an earlier commit's", (pull) => (pull.startPipeline(), pull.push({ "a.ts": "b\n" }))],
  ["it runs in a fork", (pull) => pull.startPipeline({ project_id: 2 })],
])("no pipeline is made when %s", async ([, arrange]: any) => {
  const { gitlab, pull, set } = await setUp({ ci: false });
  arrange(pull);
  const pipelines = structuredClone(gitlab.state.pipelines);
  expect([await set("success"), await set("failure")]).toEqual(["rejected", "rejected"]);
  expect(gitlab.state).toMatchObject({ pipelines, statuses: [] });
});

test("a failed gate waits for a pipeline that is about to start", async () => {
  const { pull, set } = await setUp({ ci: false, onPause: (waiting) => waiting.startPipeline() });
  await set("failure");
  expect(pull.headPipeline).toMatchObject({ source: "merge_request_event", status: "failed" });
});

test.for([
  ["without a gate", {}, false],
  ["inside GitLab CI", { GITLAB_CI: "true" }, true],
])("%s, even an error leaves the pipeline alone", async ([, env, gated]: any) => {
  const { pull, set } = await setUp({ env });
  await set("error", gated);
  expect([pull.statuses, pull.headPipeline.status]).toEqual([[], "success"]);
});

test.for([
  ["none", "success"],
  ["high", "failed"],
])("with failOnSeverity %s, a run that fails leaves the pipeline at %s", async ([failOnSeverity, status]) => {
  const { gitlab, pull } = await setUp();
  const [cwd, env] = [scratchFolder(), cleanEnvironment(gitlab.env)];
  const settings: any = { provider: "anthropic", failOnSeverity };
  await expect(runPullRequest({ pullRequest: pull.url, post: true, cwd, env, settings })).rejects.toThrow("API_KEY");
  expect([pull.comments.length, pull.headPipeline.status]).toEqual([1, status]);
});
