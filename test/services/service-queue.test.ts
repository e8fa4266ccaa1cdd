// The queue's promises, on a real Valkey, with fake forges and short waits.
import { generateKeyPairSync } from "node:crypto";
import { Queue, Worker } from "bullmq";
import { describe, expect, test } from "vitest";
import { numbered } from "../forge/driver.ts";
import { buggy, bugNamedIn, bugsIn } from "../support/bug-finder.ts";
import { until } from "../support/gitea/process.ts";
import { startGitHub } from "../support/github/server.ts";
import { startGitLab } from "../support/gitlab/server.ts";
import { Raw, startModelServer } from "../support/model-server.ts";
import { commented, deliver, pushed } from "../support/service/deliveries.ts";
import { holdFinder, startService } from "../support/service/in-process.ts";
import { readMetrics } from "../support/service/processes.ts";

const withBug = (name) => ({ [`${name}.ts`]: numbered(name, 5, { 3: buggy(name) }) });
const bugsOn = (pull) => pull.threads.map(({ body }) => bugNamedIn(body)).sort();
const bugsAsked = (model) => model.callsOf("find").map(({ user }) => [...new Set(bugsIn(user))].sort());

async function openOne({ files, pull: fields = {}, ...options }: any = {}) {
  const forge = await (options.kind === "gitlab" ? startGitLab : startGitHub)({ files });
  const pull = forge.openPullRequest({ files: withBug("first"), ...fields });
  const service = await startService(forge, options);
  const push = (name) => (pull.push(withBug(name)), service.deliver(pushed(pull.target)));
  const review = async () => {
    await service.deliver(pushed(pull.target));
    await service.addWorker();
    await service.idle();
  };
  return { ...service, forge, pull, push, review };
}

describe("deliveries", () => {
  test.each(["github", "gitlab"])("on %s a burst is one review, and a redelivery does nothing", async (kind) => {
    const { pull, push, review, model, deliver, idle, outcomes } = await openOne({ kind });
    for (const name of ["second", "third"]) expect(await push(name)).toBe(202);
    await review();
    await deliver(pushed(pull.target));
    await idle();

    expect(outcomes()).toEqual(["complete", "complete"]);
    expect(bugsAsked(model)).toEqual([["first", "second", "third"]]);
    expect([bugsOn(pull), pull.comments.length]).toEqual([["first", "second", "third"], 1]);
  });

  test("a push during a review waits for it, though a worker is free, and is not lost", async () => {
    const { forge, pull, push, model, deliver, addWorker, idle, outcomes } = await openOne();
    await Promise.all([addWorker(), addWorker()]);
    const held = holdFinder(model);
    await deliver(pushed(pull.target));
    await held.reached;
    await push("second");
    // Queued later, so by its end the push has had every chance to start.
    await deliver(pushed(forge.openPullRequest({ files: withBug("other") }).target));
    await until("the other review", () => outcomes().length > 0);
    expect(bugsAsked(model)).toEqual([["first"], ["other"]]);

    held.release();
    await idle();
    expect(outcomes()).toEqual(["complete", "superseded", "complete"]);
    expect(bugsOn(pull)).toEqual(["first", "second"]);
  });

  test("a command on a draft survives a stranger's, a push, and a push whose webhook never comes", async () => {
    const { pull, push, model, deliver, addWorker, idle, outcomes } = await openOne({ pull: { draft: true } });
    await deliver(commented(pull.target, "stranger", "/reticle review"));
    await deliver(commented(pull.target, "maintainer", "/reticle review"));
    await push("second");
    const held = holdFinder(model);
    await addWorker();
    await held.reached;
    pull.push(withBug("third"));
    held.release();
    await idle();
    expect(outcomes()).toEqual(["superseded", "complete"]);
    expect(bugsOn(pull)).toEqual(["first", "second", "third"]);

    await push("fourth");
    await deliver(commented(pull.target, "stranger", "/reticle review"));
    await idle();
    expect(new Set(outcomes().slice(2))).toEqual(new Set(["not-reviewed"]));
  });

  test("a dismissal that arrives while the status is being written is applied next", async () => {
    const { forge, pull, deliver, addWorker, idle } = await openOne({ settings: { failOnSeverity: "high" } });
    const held = forge.inject({ at: ({ body }) => body?.state === "failure", kind: "hold" });
    await addWorker();
    await deliver(pushed(pull.target));
    await held.reached;
    pull.reply(pull.threads[0], "maintainer", "/reticle dismiss by design");
    await deliver(commented(pull.target, "maintainer", "/reticle dismiss by design"));
    held.release();
    await idle();
    expect(pull.statuses.map(({ state }) => state)).toEqual(["pending", "failure", "success"]);
  });

  test("a pull request that was closed while it waited is left alone", async () => {
    const { pull, review, model, outcomes } = await openOne({ pull: { state: "closed" } });
    await review();
    expect([outcomes(), model.calls, pull.comments]).toEqual([["not-reviewed"], [], []]);
  });

  test("a worker keeps to its own list of repositories", async () => {
    const { forge, pull, deliver, addWorker, idle } = await openOne();
    await deliver(pushed(pull.target));
    await addWorker({ repositories: { github: ["acme/other"] } });
    await idle();
    expect(forge.requests).toEqual([]);
  });

  test("a job of a later version is not run", async () => {
    const { forge, pull, valkey, addWorker, logs } = await openOne();
    const queue = new Queue("reviews", { connection: valkey.connect(), prefix: "reticle" });
    await queue.add("webhook", { version: 2, address: pull.target });
    await addWorker();
    await until("the refusal", () => logs.some(({ msg }) => msg.includes("cannot read the job")));
    expect(forge.requests).toEqual([]);
  });
});

describe("faults", () => {
  const outage = new Raw({ status: 503, headers: { "retry-after-ms": "1" } });

  test("a forge's outage is sat out without a word", async () => {
    const { forge, pull, review, outcomes } = await openOne();
    forge.inject({ at: /GET .*pulls\/1$/, times: 4 });
    await review();
    expect(outcomes()).toEqual(["retrying", "complete"]);
    expect(pull.statuses.map(({ state }) => state)).toEqual(["pending", "success"]);
  });

  test("a model's outage shows at once, and the review is finished when it is over", async () => {
    const { pull, review, model, outcomes } = await openOne();
    const { find } = model.handlers;
    model.handlers.find = (call) => (outcomes().length === 0 ? outage : find(call));
    await review();
    expect(outcomes()).toEqual(["retrying", "complete"]);
    expect([pull.statuses.map(({ state }) => state), bugsOn(pull)]).toEqual([
      ["pending", "error", "success"],
      ["first"],
    ]);
  });

  test("retries end, the pull request says so, and the next push starts afresh", async () => {
    const { forge, pull, push, review, idle, outcomes } = await openOne();
    forge.inject({ at: /GET .*(compare|branches)/, status: 409, times: Infinity });
    await review();
    expect(outcomes()).toEqual(["retrying", "retrying", "failed"]);
    expect(pull.comments[0].body).toMatch(/The review of \w+ failed.*409/);
    expect(pull.statuses).toMatchObject([{ state: "error" }]);

    forge.clearFaults();
    await push("second");
    await idle();
    expect(pull.comments).toMatchObject([{ body: expect.not.stringContaining("failed") }]);
    expect(bugsOn(pull)).toEqual(["first", "second"]);
  });

  test("broken settings are not retried; they are named on the pull request and not in the log", async () => {
    const { pull, review, outcomes, logs } = await openOne({ files: { ".reticle.yaml": "profile: hushhush\n" } });
    await review();
    expect(outcomes()).toEqual(["failed"]);
    expect(pull.comments[0].body).toContain("hushhush");
    expect(JSON.stringify(logs)).not.toContain("hushhush");
  });

  test("an App with the wrong key says so in the log, once", async () => {
    const keys = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
    const forge = await startGitHub();
    forge.addApp(keys().publicKey);
    const pem = keys().privateKey.export({ type: "pkcs8", format: "pem" });
    const env = { GITHUB_API_URL: forge.apiUrl, GITHUB_APP_ID: "7", GITHUB_APP_PRIVATE_KEY: pem };
    const { deliver, addWorker, idle, logs } = await startService(forge, { env });
    await deliver(pushed(forge.openPullRequest({ files: withBug("first") }).target));
    await addWorker();
    await idle();
    expect(logs.filter(({ msg }) => msg === "review ended")).toMatchObject([
      { level: "error", shown: false, error: { message: expect.stringContaining("GITHUB_APP_PRIVATE_KEY") } },
    ]);
  });

  test("a run that hangs on the forge is stopped", async () => {
    const options = { settings: { deadlineMinutes: 0.001 }, timing: { overtimeMs: 2_000 } };
    const { forge, pull, review, outcomes } = await openOne(options);
    forge.inject({ at: /GET .*compare/, kind: "hold" });
    await review();
    expect(outcomes()).toEqual(["failed"]);
    expect(pull.comments[0].body).toContain("It was stopped after");
  });

  test("a job that three workers have died on is given up, with a notice", async () => {
    const { pull, valkey, model, deliver, addWorker, idle } = await openOne();
    await deliver(pushed(pull.target));
    const options = { prefix: "reticle", lockDuration: 50, stalledInterval: 50, maxStalledCount: 9 };
    const silent = new Worker("reviews", null, { connection: { url: valkey.url }, ...options });
    await silent.startStalledCheckTimer();
    for (let deaths = 0; deaths < 3; deaths++) await until("the job", () => silent.getNextJob("token"));
    await silent.close(true);

    await addWorker();
    await idle();
    expect(pull.comments[0].body).toContain("3 workers in a row stopped");
    expect(model.calls).toEqual([]);
  });

  test("a worker that is cut off from the queue stops its review, which is then done once", async () => {
    const { pull, valkey, model, deliver, addWorker, idle, outcomes } = await openOne({ timing: { leaseMs: 4_000 } });
    await addWorker();
    const held = holdFinder(model);
    await deliver(pushed(pull.target));
    await held.reached;
    valkey.freeze();
    await until("the worker to let go", () => outcomes().length > 0);
    expect([pull.threads, pull.comments]).toMatchObject([[], [{ body: expect.stringContaining("Reviewing") }]]);
    valkey.thaw();
    await idle();
    expect([outcomes(), bugsOn(pull)]).toEqual([["handed-over", "complete"], ["first"]]);
  });

  test("a review that lasts several leases keeps its job", async () => {
    const { pull, valkey, model, deliver, addWorker, idle, outcomes } = await openOne({ timing: { leaseMs: 3_000 } });
    await Promise.all([addWorker(), addWorker()]);
    const held = holdFinder(model);
    await deliver(pushed(pull.target));
    await held.reached;
    await valkey.connect().blpop("nothing", 7);
    held.release();
    await idle();
    expect(outcomes()).toEqual(["complete"]);
  });
});

describe("the queue's outage", () => {
  test("is answered with 503, even by a server that starts during it, and loses nothing accepted", async () => {
    const { url, pull, valkey, addServer, addWorker, idle } = await openOne();
    const request = pushed(pull.target);
    expect(await deliver(url, request)).toBe(202);
    await valkey.kill();
    const late = await addServer();
    await addWorker();
    for (const server of [url, late.url]) {
      expect([await deliver(server, request), (await fetch(`${server}/healthz`)).status]).toEqual([503, 503]);
    }
    const metrics = await readMetrics(url);
    expect(Object.keys(metrics).filter((name) => /queue_jobs|budget/.test(name))).toEqual([]);
    expect(metrics['reticle_webhook_seconds_count{forge="github",outcome="queue-down"}']).toBe(1);

    await valkey.start();
    await idle();
    expect(bugsOn(pull)).toEqual(["first"]);
    await until("the late server", async () => (await fetch(`${late.url}/healthz`)).ok);
    expect(await deliver(late.url, request)).toBe(202);
  });

  test("is answered with 503 when the server is silent, or full", async () => {
    const { url, pull, valkey, deliver } = await openOne();
    valkey.freeze();
    expect([await deliver(pushed(pull.target)), (await fetch(`${url}/healthz`)).status]).toEqual([503, 503]);
    valkey.thaw();
    await valkey.connect().config("SET", "maxmemory", "1");
    expect(await deliver(pushed(pull.target))).toBe(503);
  });
});

describe("the operator's limits", () => {
  test("a repository's file tunes its review, and cannot move it elsewhere", async () => {
    const elsewhere = await startModelServer();
    const own = { baseURL: elsewhere.baseURL, models: { review: "dear" }, codingStandards: "Never use tabs." };
    const { pull, review, model } = await openOne({ files: { ".reticle.yaml": JSON.stringify(own) } });
    await review();
    expect(elsewhere.calls).toEqual([]);
    expect(model.callsOf("find")).toMatchObject([{ model: "finder" }]);
    expect(JSON.stringify(model.calls[0].body)).toContain("Never use tabs.");
    expect(pull.comments[0].body).toContain("operator decides");
  });

  test("a spent daily budget stops calls, and is named as the reason", async () => {
    const { pull, review, model, outcomes } = await openOne({ settings: { dailyBudgetUsd: 0.0001 } });
    await review();
    expect([outcomes(), model.calls]).toEqual([["incomplete"], []]);
    expect(pull.comments[0].body).toContain("daily budget is spent");
  });

  test("retries share the review's cap", async () => {
    const { review, model, logs } = await openOne({ settings: { maxCostUsd: 0.07 } });
    model.handlers.find = new Raw({ content: "No JSON.", usage: { prompt_tokens: 1_000, completion_tokens: 8_000 } });
    await review();
    const costs = logs.filter(({ msg }) => msg === "review ended").map(({ costUsd }) => costUsd);
    expect(costs.length).toBeGreaterThan(1);
    expect(costs[0] * 3).toBeGreaterThan(0.07);
    expect(costs.reduce((sum, usd) => sum + usd)).toBeLessThanOrEqual(0.07);
  });
});
