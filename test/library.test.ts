import { expect, test } from "vitest";
import { plan, renderJson, ReticleError, review, reviewPullRequest } from "../src/index.ts";
import { CONFIRMED, found, startModelServer } from "./support/model-server.ts";
import { cleanEnvironment, scratchFolder } from "./support/repository.ts";

const diff = "--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-return user?.name;\n+return user.name;\n";

async function setUp(fields = {}) {
  const model = await startModelServer({
    find: found({ path: "a.js", quote: "return user.name;", ...fields }),
    verify: CONFIRMED,
  });
  return { model, options: { cwd: scratchFolder(), env: cleanEnvironment(), diff, settings: model.settings } };
}

test("plans and reviews a diff outside any repository, and reports progress", async () => {
  const { options } = await setUp();
  const steps: string[] = [];
  expect((await plan(options)).files).toMatchObject([{ path: "a.js", outcome: "planned" }]);
  const result = await review({
    ...options,
    onProgress: (event) => steps.push("step" in event ? event.step : event.kind),
  });
  expect(JSON.parse(renderJson(result))).toMatchObject({
    status: "complete",
    findings: [{ path: "a.js", startLine: 1 }],
  });
  expect([...new Set(steps)]).toEqual(["planned", "find", "verify"]);
});

test.each([
  [review, { maxCostUsd: 1 }, "put it in options.settings"],
  [plan, { bsae: "main" }, "There is no option bsae"],
  [plan, { paths: "src" }, "options.paths"],
  [review, { diff: 5 }, "expected text or bytes"],
  [reviewPullRequest, { base: "main" }, "There is no option base"],
])("refuses a wrong option %#", async (run: any, options, words) => {
  const error = await run({ cwd: scratchFolder(), env: cleanEnvironment(), ...options }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ReticleError);
  expect(error).toMatchObject({ code: "usage", message: expect.stringContaining(words) });
});

const breakDisplay = () => {
  throw new Error("The display broke.");
};

test.each([breakDisplay, async () => breakDisplay()])(
  "a progress callback that fails does not cost the review, case %#",
  async (onProgress) => {
    const { options } = await setUp();
    expect((await review({ ...options, onProgress })).findings).toHaveLength(1);
  },
);

test("a secret that a model writes is masked like any other", async () => {
  const secret = `ghp_${"A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"}`;
  const { options, model } = await setUp({
    title: secret,
    message: `It logs ${secret}.`,
    suggestion: `return "${secret}";`,
  });
  const result = await review(options);
  expect(result.findings).toMatchObject([{ suggestion: null }]);
  expect(JSON.stringify([result, model.callsOf("verify")])).not.toContain(secret);
});
