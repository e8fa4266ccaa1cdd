import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cleanEnvironment, createRepository, scratchFolder } from "../../../test/support/repository.ts";
import { resolveTarget } from "./target.ts";
import { runsInOwnCi } from "./ci.ts";

const GITHUB = { GITHUB_TOKEN: "hub" };
const ENTERPRISE = { ...GITHUB, GITHUB_API_URL: "https://hub.example.com/api/v3/" };
const GITEA = { GITEA_URL: "https://example.com/tea/", GITEA_TOKEN: "tea" };
const GITLAB = { GITLAB_URL: "https://example.com:8443/lab", GITLAB_TOKEN: "lab" };
const ALL = { ...GITHUB, ...GITEA, ...GITLAB };
const ACTIONS = { ...GITHUB, GITHUB_ACTIONS: "true", GITHUB_REPOSITORY: "o/r", GITHUB_REF: "refs/pull/7/merge" };
const GITEA_ACTIONS = { ...ACTIONS, GITEA_ACTIONS: "true", GITHUB_SERVER_URL: "https://tea.example.com" };
const GITLAB_CI = {
  GITLAB_CI: "true",
  CI_API_V4_URL: "https://lab.example.com/api/v4",
  CI_PROJECT_PATH: "g/s/r",
  CI_MERGE_REQUEST_PROJECT_PATH: "g/s/r",
  CI_MERGE_REQUEST_IID: "7",
  CI_JOB_TOKEN: "job",
};

const resolve = (pullRequest, env, cwd = ".") => resolveTarget({ pullRequest, cwd, env });
const summarise = ({ forge, apiUrl, token, repository, number }) =>
  `${forge} ${apiUrl} ${token} ${repository} ${number}`;

describe("a URL", () => {
  test.each([
    ["https://github.com/o/r/pull/7", ALL, "github https://api.github.com hub o/r 7"],
    ["https://GitHub.com/o/r/pull/7/files?w=1#diff", { GH_TOKEN: "gh\n" }, "github https://api.github.com gh o/r 7"],
    ["https://github.com/o/pull/pull/7", {}, "github https://api.github.com undefined o/pull 7"],
    ["https://hub.example.com/o/r/pull/7", ENTERPRISE, "github https://hub.example.com/api/v3 hub o/r 7"],
    [
      "https://x.ghe.com/o/r/pull/7",
      { ...GITHUB, GITHUB_SERVER_URL: "https://x.ghe.com" },
      "github https://api.x.ghe.com hub o/r 7",
    ],
    [
      "https://github.com/o/r/pull/7",
      { GITHUB_API_URL: "http://127.0.0.1:9" },
      "github http://127.0.0.1:9 undefined o/r 7",
    ],
    ["https://example.com/tea/o/r/pulls/7", ALL, "gitea https://example.com/tea/api/v1 tea o/r 7"],
    ["https://codeberg.org/o/r/pulls/7", GITHUB, "gitea https://codeberg.org/api/v1 undefined o/r 7"],
    [
      "https://example.com:8443/lab/g/s/r/-/merge_requests/7/diffs",
      ALL,
      "gitlab https://example.com:8443/lab/api/v4 lab g/s/r 7",
    ],
    ["https://github.com/o/r/pull/7", GITEA_ACTIONS, "github https://api.github.com undefined o/r 7"],
  ])("%s", async (url, env, expected) => {
    expect(summarise(await resolve(url, env))).toBe(expected);
  });

  test.each([
    ["https://other.example.com/o/r/pull/7", ALL, "GITHUB_API_URL=https://other.example.com/api/v3"],
    ["https://github.com.example.com/o/r/pull/7", ALL, "GITHUB_API_URL="],
    ["https://github.com@example.com/o/r/pull/7", ALL, "GITHUB_API_URL=https://example.com/api/v3"],
    ["https://github.com/o/r/pull/7", ENTERPRISE, "GITHUB_API_URL=https://api.github.com"],
    ["http://example.com/tea/o/r/pulls/7", ALL, "GITEA_URL=http://example.com/tea"],
    ["https://example.com/teapot/o/r/pulls/7", ALL, "GITEA_URL=https://example.com/teapot"],
    ["https://codeberg.org/o/r/pulls/7", { GITEA_TOKEN: "tea" }, "GITEA_URL=https://codeberg.org"],
    ["https://gitlab.com/g/r/-/merge_requests/7", { GITLAB_TOKEN: "lab" }, "GITLAB_URL=https://gitlab.com"],
  ])("%s is refused, with the variable to set", async (url, env, cure) => {
    await expect(resolve(url, env)).rejects.toMatchObject({
      code: "untrusted-endpoint",
      message: expect.stringContaining(cure),
    });
  });

  test.each([
    "https://github.com/o/r/issues/7",
    "https://github.com/o/r%2F../pull/7",
    "https://",
    "seven",
    "0",
    "-1",
    "1.5",
  ])("%s is no pull request", async (given) => {
    await expect(resolve(given, ACTIONS)).rejects.toMatchObject({ code: "usage" });
  });

  test("a password in a variable is refused and not repeated", async () => {
    const refusal = resolve("https://example.com/o/r/pulls/7", { GITEA_URL: "https://me:hunter2@example.com" });
    await expect(refusal).rejects.toThrow(/^GITEA_URL is not a plain web address(?!.*hunter2)/);
  });
});

describe("a number", () => {
  test("takes the repository from the origin remote", async () => {
    const clone = createRepository();
    const env = cleanEnvironment(ALL);
    await expect(resolve(7, env, clone.root)).rejects.toThrow("no origin remote");
    for (const [remote, expected] of [
      ["git@github.com:o/r.git", "github https://api.github.com hub o/r 7"],
      ["ssh://git@github.com:22/o/r", "github https://api.github.com hub o/r 7"],
      ["https://me:secret@example.com/tea/o/r.git/", "gitea https://example.com/tea/api/v1 tea o/r 7"],
      ["git@example.com:g/s/r.git", "gitlab https://example.com:8443/lab/api/v4 lab g/s/r 7"],
    ]) {
      clone.git("config", "remote.origin.url", remote);
      expect(summarise(await resolve("#7", env, clone.root))).toBe(expected);
    }
    clone.git("config", "remote.origin.url", "https://other.example.com/o/r.git");
    await expect(resolve(7, env, clone.root)).rejects.toMatchObject({ code: "untrusted-endpoint" });
  });
});

describe("in CI", () => {
  test.each([
    [ACTIONS, "github https://api.github.com hub o/r 7"],
    [GITEA_ACTIONS, "gitea https://tea.example.com/api/v1 hub o/r 7"],
    [{ ...GITEA_ACTIONS, GITEA_TOKEN: "tea" }, "gitea https://tea.example.com/api/v1 tea o/r 7"],
    [{ ...GITEA_ACTIONS, ...GITEA }, "gitea https://tea.example.com/api/v1 hub o/r 7"],
    [{ ...GITLAB_CI, GITLAB_TOKEN: "lab" }, "gitlab https://lab.example.com/api/v4 lab g/s/r 7"],
  ])("nothing need be given: %#", async (env, expected) => {
    const target = await resolve(undefined, env);
    expect(summarise(target)).toBe(expected);
    expect(runsInOwnCi(target, env)).toBe(true);
    expect(runsInOwnCi({ ...target, repository: "other/r" }, env)).toBe(false);
    expect(runsInOwnCi({ ...target, apiUrl: "https://example.com" }, env)).toBe(false);
  });

  test("a comment's event names the pull request, and an issue's does not", async () => {
    const env = { ...ACTIONS, GITHUB_REF: "refs/heads/main", GITHUB_EVENT_PATH: join(scratchFolder(), "event.json") };
    writeFileSync(env.GITHUB_EVENT_PATH, JSON.stringify({ issue: { number: 9, pull_request: {} } }));
    expect((await resolve(undefined, env)).number).toBe(9);
    writeFileSync(env.GITHUB_EVENT_PATH, JSON.stringify({ issue: { number: 9 } }));
    await expect(resolve(undefined, env)).rejects.toThrow("--pr");
  });

  test("a fork's GitLab pipeline is not the project's own CI", async () => {
    const env = { ...GITLAB_CI, GITLAB_TOKEN: "lab", CI_PROJECT_PATH: "fork/r" };
    expect(runsInOwnCi(await resolve(undefined, env), env)).toBe(false);
  });

  test("GitLab's job token is not enough", async () => {
    await expect(resolve(undefined, GITLAB_CI)).rejects.toThrow(/CI_JOB_TOKEN .* post\. Set GITLAB_TOKEN/);
  });
});
