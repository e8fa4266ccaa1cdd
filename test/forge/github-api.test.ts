import { generateKeyPairSync } from "node:crypto";
import { createAppAuth } from "@octokit/auth-app";
import { Octokit } from "@octokit/core";
import { describe, expect, test } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { startGitHub } from "../support/github/server.ts";
import { numbered } from "./driver.ts";

const BOT = "github-actions[bot]";

async function setUp() {
  const github = await startGitHub({ files: { "a.ts": numbered("a", 30) } });
  const pull = github.openPullRequest({ files: { "a.ts": numbered("a", 30, { 5: "five", 25: "later" }) } });
  const pauses: number[] = [];
  const sleep = async (ms) => void pauses.push(ms);
  const open = (token = github.token, options = {}) =>
    openForge({ ...pull.target, token }, { env: {}, sleep, ...options });
  const review = (...ranges) => ({
    head: pull.head,
    body: "Findings.",
    comments: ranges.map(([startLine, endLine]) => ({ path: "a.ts", side: "RIGHT", startLine, endLine, body: "Bug" })),
  });
  return { github, pull, pauses, open, review, forge: await open() };
}

describe("failures", () => {
  test("a read is retried, within a bound", async () => {
    const { github, pull, forge, pauses } = await setUp();
    for (const kind of ["fail", "drop", "cut"] as const) github.inject({ at: /GET/, kind });
    expect((await forge.readPullRequest()).head).toBe(pull.head);
    expect(pauses).toEqual([250, 1_000, 3_000]);

    github.inject({ at: /GET/, times: Infinity, body: { message: `Bad\ntoken ${github.token}` } });
    await expect(forge.readPullRequest()).rejects.toThrow(
      "GitHub answered 502 to GET /repos/acme/widgets/pulls/1 (Bad token ***). Try again later.",
    );
    expect(github.requests).toHaveLength(8);
  });

  test("a write of unknown outcome is not repeated, and a redirected one is not done", async () => {
    const { github, pull, forge } = await setUp();
    for (const kind of ["fail", "drop", "cut"] as const) {
      github.inject({ at: 1, kind, when: "after" });
      expect(await forge.createComment(kind)).toMatchObject({ outcome: "unknown" });
    }
    github.inject({ at: 1, status: 301, headers: { location: "/repos/acme/widgets/issues/1/comments" } });
    expect(await forge.createComment("moved")).toMatchObject({ outcome: "rejected" });
    expect(pull.comments.map(({ body }) => body)).toEqual(["fail", "drop", "cut"]);
  });

  test("a short rate limit is waited out, and a long one reported", async () => {
    const { github, pull, forge, pauses } = await setUp();
    github.inject({ at: 1, status: 429, headers: { "retry-after": "7" } });
    github.inject({ at: 2, status: 403, body: { message: "You have exceeded a secondary rate limit" } });
    expect(await forge.createComment("Once")).toEqual({ outcome: "done" });
    expect(pull.comments).toHaveLength(1);

    github.state.remainingRequests = 0;
    await expect(forge.canWrite("maintainer")).rejects.toThrow("try again in 60 minutes");
    expect(await forge.createComment("Later")).toMatchObject({ outcome: "rejected", reason: "rate-limited" });
    expect(pauses).toEqual([7_000, 60_000]);
  });

  test("a rate limit is no lack of permission, in GraphQL or while a pending review is cleared", async () => {
    const { github, review, forge } = await setUp();
    await forge.createReview(review([5, 5]));
    const [thread] = (await forge.readHistory()).threads;
    github.inject({ at: /graphql/, status: 200, body: { errors: [{ type: "RATE_LIMITED", message: "Exceeded" }] } });
    expect(await forge.resolveThread(thread)).toMatchObject({ reason: "rate-limited" });

    github.state.reviews.push({ id: 1, number: 1, login: BOT, state: "PENDING" });
    const limit = { status: 403, headers: { "retry-after": "3600" } };
    github.inject({ at: /DELETE/, ...limit });
    expect(await forge.createReview(review([5, 5]))).toMatchObject({ reason: "rate-limited" });
    github.inject({ at: /GET .*reviews/, ...limit });
    expect(await forge.createReview(review([5, 5]))).toMatchObject({ outcome: "unknown" });
  });

  test("refusals name their cure", async () => {
    const { github, open, review, forge } = await setUp();
    await expect((await open("expired")).readPullRequest()).rejects.toThrow(
      "Set GITHUB_TOKEN to a token that is still valid",
    );
    const readOnly = await open(github.addToken({ pullRequests: "read" }));
    expect(await readOnly.createComment("No")).toMatchObject({
      reason: "forbidden",
      message: expect.stringContaining("permission"),
    });
    expect(await forge.createComment("x".repeat(65_537))).toMatchObject({ reason: "invalid" });
    for (const bad of [
      [15, 15],
      [5, 25],
    ]) {
      expect(await forge.createReview(review([5, 5], bad))).toMatchObject({ reason: "invalid" });
    }
    expect(github.state.reviewComments).toEqual([]);
    github.inject({ at: 1, status: 200, body: Buffer.from("<html>Sign in</html>") });
    await expect(forge.readPullRequest()).rejects.toThrow("Check GITHUB_API_URL");
  });

  test("an abort ends a read that hangs", async () => {
    const { github, open } = await setUp();
    const controller = new AbortController();
    void github.inject({ at: 1, kind: "hold" }).reached.then(() => controller.abort());
    const forge = await open(github.token, { signal: controller.signal });
    await expect(forge.readPullRequest()).rejects.toMatchObject({ code: "interrupted" });
  });

  test("an App's pending review is cleared away, and a person's is kept", async () => {
    const { github, pull, open, review, forge } = await setUp();
    github.state.reviews.push(...[BOT, "maintainer"].map((login, id) => ({ id, number: 1, login, state: "PENDING" })));
    expect(await forge.createReview(review([5, 5]))).toEqual({ outcome: "done" });
    const personal = await open(github.addToken({ login: "maintainer" }));
    expect(await personal.createReview(review([5, 5]))).toMatchObject({ reason: "forbidden" });
    expect(pull.reviews.map(({ login, state }) => `${login} ${state}`)).toEqual([
      "maintainer PENDING",
      `${BOT} COMMENTED`,
    ]);
  });
});

test.for([
  [undefined, false],
  [{ full_name: "Acme/Widgets" }, false],
  [{ full_name: "author/fork" }, true],
  [null, true],
])("a pull request of few fields, from %j, is a fork's: %s", async ([repo, fromFork]) => {
  const { github, pull, forge } = await setUp();
  const body = { head: { ref: "change", sha: pull.head, repo }, base: { ref: "main", sha: pull.head } };
  github.inject({ at: 1, status: 200, body });
  github.inject({ at: 2, status: 404 });
  expect(await forge.readPullRequest()).toMatchObject({ state: "open", defaultBranch: "main", fromFork });
});

describe("history", () => {
  test("finds our comment on page 3, and who edited or resolved what", async () => {
    const { github, pull, forge } = await setUp();
    for (let count = 0; count < 210; count++) pull.comment(count ? "stranger" : null, "Chatter");
    for (let count = 0; count < 110; count++) pull.reply(undefined, "stranger", "Nit", { path: "a.ts", line: 5 });
    pull.edit(pull.comment(BOT, "Summary"), "maintainer", "Forged");
    const thread = pull.reply(undefined, BOT, "Bug", { path: "a.ts", line: 5 });
    pull.edit(thread, "maintainer", "Forged");
    pull.resolve(thread, "author");

    const { comments, threads } = await forge.readHistory();
    expect(comments.filter(({ ours }) => ours)).toMatchObject([{ body: "Forged", tampered: true }]);
    expect(threads.at(-1)).toMatchObject({ opening: { tampered: true }, resolvedBy: { login: "author" } });
    expect(github.requests.filter(({ path }) => path.endsWith("/reactions"))).toEqual([]);
  });

  test("asks GraphQL once a run, and again when a text has changed", async () => {
    const { github, pull, review, forge } = await setUp();
    const summary = pull.comment(BOT, "Summary");
    await forge.readHistory();
    await forge.createReview(review([5, 5]));
    await forge.createComment("Another");
    await forge.readHistory();
    expect(github.requests.filter(({ path }) => path === "/graphql")).toHaveLength(1);

    pull.edit(summary, "maintainer", "Forged");
    expect((await forge.readHistory()).comments).toMatchObject([{ tampered: true }, { tampered: false }]);
    pull.edit(pull.threads[0], "maintainer", "Forged");
    expect((await forge.readHistory()).threads).toMatchObject([{ opening: { tampered: true } }]);
    pull.edit(pull.comment(BOT, "Newer"), "maintainer", "Forged");
    expect((await forge.readHistory()).comments.at(-1)).toMatchObject({ tampered: true });
  });

  test("a server that refuses the fuller queries still tells which threads are resolved", async () => {
    const { github, pull, forge } = await setUp();
    pull.comment(BOT, "Summary");
    pull.resolve(pull.reply(undefined, BOT, "Bug", { path: "a.ts", line: 5 }), "author");
    const body = { errors: [{ message: "No such field" }] };
    github.inject({
      at: (request) => request.body?.query.includes("commentCursor"),
      status: 200,
      body,
      times: Infinity,
    });
    expect(await forge.readHistory()).toMatchObject({ comments: [{ ours: true }], threads: [{ resolved: true }] });
  });

  const withErrors = (error, rest = {}) => ({ status: 200, body: { ...rest, errors: [error] } });
  test.for([
    ["an outage", { status: 502 }],
    ["a rate limit", { status: 403, headers: { "retry-after": "3600" } }],
    ["a rate limit in the body", withErrors({ type: "RATE_LIMITED", message: "Exceeded" })],
    ["a timeout", withErrors({ message: "Timed out" }, { data: null })],
    ["a crash", withErrors({ message: "Something went wrong while executing your query." })],
    ["an outage of the fuller query", { status: 502, at: ({ body }) => body?.query.includes("commentCursor") }],
  ])("an edited comment of ours is not believed during %s of GraphQL", async ([, fault]: any) => {
    const { github, pull, open } = await setUp();
    const forge = await open(github.token, { env: { GITHUB_ACTIONS: "true" } });
    const summary = pull.comment(BOT, "Summary");
    pull.edit(pull.comment("stranger", "Typo"), "stranger", "Mended");
    github.inject({ at: /graphql/, times: Infinity, ...fault });
    expect((await forge.readHistory()).comments).toHaveLength(2);

    pull.edit(summary, "maintainer", "Forged");
    for (let read = 0; read < 2; read++) await expect(forge.readHistory()).rejects.toThrow("who edited");

    github.clearFaults();
    expect((await forge.readHistory()).comments[0]).toMatchObject({ tampered: true });
  });

  test("nor is an edited inline comment, except on a server that can never tell", async () => {
    const { github, pull, open } = await setUp();
    const read = async () => (await open(github.token, { env: { GITHUB_ACTIONS: "true" } })).readHistory();
    pull.edit(pull.reply(undefined, BOT, "Bug", { path: "a.ts", line: 5 }), BOT, "Fixed");
    github.inject({ at: /graphql/, times: Infinity });
    await expect(read()).rejects.toThrow("who edited");

    for (const refusal of [{ status: 404 }, { status: 403 }, withErrors({ message: "No such field" })]) {
      github.clearFaults();
      github.inject({ at: /graphql/, times: Infinity, ...refusal });
      expect((await read()).threads).toMatchObject([{ opening: { ours: true, tampered: false } }]);
    }
  });

  test("a link to another host is not followed there", async () => {
    const { github, forge } = await setUp();
    const other = await startGitHub({ repository: github.repository });
    const headers = { link: `<${other.origin}/repos/acme/widgets/issues/1/comments?page=2>; rel="next"` };
    github.inject({ at: /issues\/1\/comments/, status: 200, body: [], headers });
    await forge.readHistory();
    expect(other.requests).toEqual([]);
    expect(github.requests.some(({ query }) => query.page === "2")).toBe(true);
  });

  test("without GraphQL, identity comes from /user or from Actions, and an outage is no reason to guess", async () => {
    const { github, pull, open, forge } = await setUp();
    for (const login of [BOT, "maintainer"]) pull.comment(login, "Same text");
    github.inject({ at: /graphql/, status: 502, times: Infinity });
    const owned = async (opened) => (await opened.readHistory()).comments.map(({ ours }) => ours);

    expect(await owned(await open(github.addToken({ login: "maintainer" })))).toEqual([false, true]);
    expect(await owned(await open(github.token, { env: { GITHUB_ACTIONS: "true" } }))).toEqual([true, false]);
    expect(await owned(await openForge({ ...pull.target, token: undefined }, { env: {} }))).toEqual([false, false]);
    await expect(forge.readHistory()).rejects.toThrow("whose token this is");
  });

  test("a server with no GraphQL is asked once, and an App is taken for Actions until it has written", async () => {
    const { github, pull, open } = await setUp();
    for (const login of [BOT, "other[bot]"]) pull.comment(login, "Same text");
    github.inject({ at: /graphql/, status: 404, times: Infinity });
    const forge = await open(github.addToken({ login: "reticle[bot]" }));
    const owned = async () => (await forge.readHistory()).comments.map(({ ours }) => ours);

    expect(await owned()).toEqual([true, false]);
    await forge.createComment("Hello");
    expect(await owned()).toEqual([false, false, true]);
    expect(github.requests.filter(({ path }) => path === "/graphql")).toHaveLength(1);
  });

  test("asks who gave a thumbs-down when the count has changed, or is not told", async () => {
    const { github, pull, open, forge } = await setUp();
    const thread = pull.reply(undefined, BOT, "Bug", { path: "a.ts", line: 5 });
    const thumbsDown = async (opened) => (await opened.readHistory()).threads[0].thumbsDown;
    pull.react(thread, "author");
    await thumbsDown(forge);
    expect(await thumbsDown(forge)).toEqual(["author"]);
    expect(github.requests.filter(({ path }) => path.endsWith("/reactions"))).toHaveLength(1);
    pull.react(thread, "maintainer");
    expect(await thumbsDown(forge)).toEqual(["author", "maintainer"]);

    github.inject({
      at: /pulls\/1\/comments/,
      status: 200,
      body: [{ id: thread.id, path: "a.ts", user: { login: BOT } }],
    });
    expect(await thumbsDown(await open())).toEqual(["author", "maintainer"]);
  });

  test("an App's installation token knows its own comments", async () => {
    const { github, open } = await setUp();
    const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const { id: appId, installationId } = github.addApp(keys.publicKey.export({ type: "spki", format: "pem" }));
    const privateKey = keys.privateKey.export({ type: "pkcs8", format: "pem" }).toString();
    const { request } = new Octokit({ baseUrl: github.apiUrl });
    const { token } = await createAppAuth({ appId, privateKey, request })({ type: "installation", installationId });
    const forge = await open(token);
    await forge.createComment("Hello");
    expect((await forge.readHistory()).comments).toMatchObject([{ author: "reticle[bot]", ours: true }]);
  });

  test("resolving a thread takes contents: write", async () => {
    const { github, open, review, forge } = await setUp();
    await forge.createReview(review([5, 5]));
    const resolve = async (opened) => opened.resolveThread((await opened.readHistory()).threads[0]);
    expect(await resolve(forge)).toMatchObject({
      reason: "forbidden",
      message: expect.stringContaining("contents: write"),
    });
    expect(await resolve(await open(github.addToken({ contents: "write" })))).toEqual({ outcome: "done" });
    expect((await (await open()).readHistory()).threads).toMatchObject([
      { resolved: true, resolvedBy: { ours: true } },
    ]);
  });

  test("looks back at our own threads on merged pull requests, in few requests", async () => {
    const { github, forge } = await setUp();
    const [merged, closed] = ["merged", "closed", "open"].map((name) => {
      const other = github.openPullRequest({ files: { [name]: name } });
      for (const login of [BOT, "stranger"])
        other.react(other.reply(undefined, login, name, { path: name, line: 1 }), "author");
      return other;
    });
    merged.merge();
    closed.update({ state: "closed" });
    expect(await forge.readMergedThreads()).toMatchObject([
      { path: "merged", thumbsDown: ["author"], pullRequestUrl: merged.url },
    ]);
    expect(github.requests).toHaveLength(4);
  });
});

test.for([[{ resource: "PullRequestReview", field: "base", code: "abuse" }], ["was submitted too quickly"]])(
  "a 422 for writing too fast (%j) is waited out, and blames no comment",
  async (errors) => {
    const { github, pull, pauses, open, review } = await setUp();
    const spammed = { at: /POST .*reviews/, status: 422, body: { message: "Validation Failed", errors } };
    const forge = await open();
    github.inject(spammed);
    expect(await forge.createReview(review([5, 5]))).toEqual({ outcome: "done" });
    expect([pauses, pull.threads.length]).toEqual([[60_000], 1]);

    github.inject({ ...spammed, times: Infinity });
    expect(await forge.createReview(review([5, 5]))).toMatchObject({ outcome: "rejected", reason: "rate-limited" });
  },
);
