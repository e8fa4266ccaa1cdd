// Needs `act` and `actionlint` on PATH. act runs the Action with the `node` that it finds there.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/bundle.mjs";
import { WORKFLOW_TEXT } from "../../src/entry/action/workflow.ts";
import { buggy } from "../support/bug-finder.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { cleanEnvironment, createRepository, scratchFolder } from "../support/repository.ts";

const exec = promisify(execFile);
const [, ADDRESS, TAG] = /uses: (\S+\/reticle@(\S+))/.exec(WORKFLOW_TEXT)!;

/** A copy of this project in a repository of its own, so that releasing it tags nothing here. */
function copyProject() {
  const project = createRepository();
  for (const path of ["src", "scripts", "action.yml", "package.json", "tsconfig.json"]) {
    cpSync(join(ROOT, path), join(project.root, path), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), join(project.root, "node_modules"), "junction");
  project.commit({ ".gitignore": "node_modules\ndist/\n" });
  const runScript = () => exec(process.execPath, ["scripts/release.mjs"], { cwd: project.root, env: project.env });
  return { project, runScript };
}

test("the released bundle reviews a pull request under act, and takes a dismissal", async () => {
  const { project, runScript } = copyProject();
  const main = project.git("rev-parse", "main");
  await runScript();
  expect(project.git("rev-parse", "main", `${TAG}^`).split("\n")).toEqual([main, main]);
  expect(project.git("status", "--porcelain", "--ignored")).toBe("!! node_modules");
  await expect(runScript()).rejects.toThrow("tags never move");
  const action = join(scratchFolder(), "action");
  project.git("clone", "--quiet", "--branch", TAG, project.root, action);

  const { github, pull, model, commented, threadOf, status } = await setUpPullRequest({
    before: { "a.ts": code("a") },
    after: { "a.ts": code("a", { 5: buggy("one") }) },
  });
  github.commitToBase({ ".reticle.yaml": JSON.stringify({ ...model.settings, failOnSeverity: "high" }) });
  const workflow = join(scratchFolder(), "reticle.yml");
  writeFileSync(workflow, WORKFLOW_TEXT);

  const act = async (event, payload?) => {
    const runner = pull.actionsEnv(event, payload);
    const variables = ["GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_GRAPHQL_URL", "GITHUB_REPOSITORY"];
    const args = [
      [event, "--workflows", workflow, "--eventpath", runner.GITHUB_EVENT_PATH],
      ["--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--action-offline-mode"],
      ["--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1", "--no-cache-server"],
      ["--local-repository", `${ADDRESS}=${action}`, "--secret", `GITHUB_TOKEN=${github.token}`],
      variables.flatMap((name) => ["--env", `${name}=${runner[name]}`]),
    ].flat();
    const env = cleanEnvironment({ ACT_DISABLE_VERSION_CHECK: "1" });
    const {
      code: exitCode = 0,
      stdout,
      stderr,
    } = await exec("act", args, { cwd: pull.checkout().root, env }).catch((error) => error);
    return { exitCode, log: stdout + stderr };
  };

  const opened = await act("pull_request");
  expect(opened.log).toContain("findings=1");
  expect(opened.exitCode).toBe(1);
  expect(commented()).toEqual(["one"]);

  const requests = github.requests.length;
  expect(
    (await act("issue_comment", { comment: { body: "Looks good", user: { login: "maintainer" } } })).exitCode,
  ).toBe(0);
  const own = await act("issue_comment", { comment: { body: pull.threads[0].body, user: { login: "reticle[bot]" } } });
  expect([pull.threads[0].body.includes("/reticle"), own.log.includes("findings=")]).toEqual([true, false]);
  expect(github.requests).toHaveLength(requests);

  pull.reply(threadOf("one"), "maintainer", "/reticle dismiss by design");
  const comment = { body: "/reticle dismiss by design", user: { login: "maintainer" } };
  const dismissed = await act("pull_request_review_comment", { action: "created", comment });
  expect(dismissed.log).toContain("findings=0");
  expect(dismissed.exitCode).toBe(0);
  expect(status().state).toBe("success");
});

test("actionlint passes the workflow from init and those in the manual", async () => {
  const pages = [".", "docs"]
    .flatMap((folder) => readdirSync(join(ROOT, folder)).map((name) => join(folder, name)))
    .filter((path) => path.endsWith(".md"));
  const blocks = pages.flatMap((page) => [
    ...readFileSync(join(ROOT, page), "utf8").matchAll(/^```ya?ml\n([^]*?)^```/gm),
  ]);
  const workflows = blocks.map(([, text]) => text).filter((text) => /^jobs:/m.test(text));
  expect(workflows.length).toBeGreaterThan(1);

  const { root, env } = createRepository();
  const folder = join(root, ".github/workflows");
  mkdirSync(folder, { recursive: true });
  cpSync(join(ROOT, "action.yml"), join(root, "action/action.yml"));
  mkdirSync(join(root, "action/dist/action"), { recursive: true });
  writeFileSync(join(root, "action/dist/action/main.js"), "");
  // As a local action, its inputs and outputs are checked too.
  for (const [index, text] of [WORKFLOW_TEXT, ...workflows].entries()) {
    writeFileSync(join(folder, `${index}.yml`), text);
    writeFileSync(join(folder, `${index}-local.yml`), text.replace(ADDRESS, "./action"));
  }

  const { code: exitCode = 0, stdout } = await exec("actionlint", [], { cwd: root, env }).catch((error) => error);
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: "" });
});
