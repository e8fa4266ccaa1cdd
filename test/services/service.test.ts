// The built command in separate processes, with its real waits, on a real Valkey.
import { generateKeyPairSync } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { numbered } from "../forge/driver.ts";
import { bugFinder, buggy, bugNamedIn, bugsIn } from "../support/bug-finder.ts";
import { until } from "../support/gitea/process.ts";
import { startGitea } from "../support/gitea/server.ts";
import { startGitHub } from "../support/github/server.ts";
import { startModelServer } from "../support/model-server.ts";
import { deliver, pushed, SECRET } from "../support/service/deliveries.ts";
import { holdFinder } from "../support/service/in-process.ts";
import { endedReviews, isIdle, PRICES, readMetrics, SECRETS, startProcess } from "../support/service/processes.ts";
import { startValkey } from "../support/service/valkey.ts";

const MODEL_KEY = "sk-only-for-tests";

async function deploy(kind, credentials) {
  const valkey = await startValkey();
  const model = await startModelServer(bugFinder());
  const config = { repositories: { [kind]: ["acme/*"] }, dailyBudgetUsd: 5, ...model.settings, modelPrices: PRICES };
  const server = await startProcess("serve", { config, env: { REDIS_URL: valkey.url, ...SECRETS } });
  const env = { REDIS_URL: valkey.url, OPENAI_API_KEY: MODEL_KEY, ...credentials };
  return { valkey, model, server, addWorker: () => startProcess("worker", { config, env }) };
}

test("on a real Gitea, pushes and commands arrive by webhook and are reviewed by two workers", async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const { model, server, addWorker } = await deploy("gitea", gitea.env);
  const workers = [await addWorker(), await addWorker()];
  expect(new URL(server.url).hostname).toBe("127.0.0.1");
  const reviews = async (count) => {
    await until(`review ${count}`, async () => endedReviews(...workers).length >= count && isIdle(server.url));
    return endedReviews(...workers);
  };
  const project = await gitea.createProject({ "a.ts": numbered("a", 40), "b.ts": numbered("b", 40) });
  await project.addWebhook(`${server.url}/webhooks/gitea`, SECRET);

  const pull = await project.openPullRequest({ files: { "a.ts": numbered("a", 40, { 17: buggy("first") }) } });
  const firstHead = pull.head;
  const places = async () => (await pull.readThreads()).map(({ path, line, body }) => [path, line, bugNamedIn(body)]);
  expect(await reviews(1)).toMatchObject([{ outcome: "complete", head: firstHead, since: null }]);
  expect(await places()).toEqual([["a.ts", 17, "first"]]);

  await pull.push({ "b.ts": numbered("b", 40, { 31: buggy("second") }) });
  expect((await reviews(2))[1]).toMatchObject({ outcome: "complete", head: pull.head, since: firstHead });
  expect(model.callsOf("find").map(({ user }) => bugsIn(user))).toEqual([["first"], ["second"]]);
  expect((await places())[1]).toEqual(["b.ts", 31, "second"]);

  const [id] = /\b[0-9a-f]{12}\b/.exec((await pull.readThreads())[0].body.split("-->")[1])!;
  await pull.comment("maintainer", `/reticle dismiss ${id} by design`);
  expect((await reviews(3))[2]).toMatchObject({ outcome: "complete", findings: 1, calls: 0 });
  await pull.reply((await pull.readThreads())[1], "maintainer", "/reticle dismiss by design");
  expect((await reviews(4))[3]).toMatchObject({ outcome: "complete", findings: 0, calls: 0 });
  await pull.merge();
  await reviews(5);

  // Gitea also told of each of our own comments and edits.
  const accepted = server.logs.filter(({ outcome }) => outcome === "accepted").map(({ trigger }) => trigger);
  expect(accepted).toEqual(["push", "push", "dismissal", "line-comments", "merged"]);
  expect(await places()).toHaveLength(2);
  expect((await pull.readComments()).filter(({ user }) => user.login === "reticle")).toHaveLength(1);

  const served = await readMetrics(server.url);
  expect(served['reticle_webhook_seconds_count{forge="gitea",outcome="ignored"}']).toBeGreaterThan(0);
  const [one, two] = await Promise.all(workers.map(({ url }) => readMetrics(url)));
  expect(served.reticle_daily_budget_used_usd).toBeGreaterThan(0);
  expect(one.reticle_cost_usd_total + two.reticle_cost_usd_total).toBeCloseTo(served.reticle_daily_budget_used_usd, 5);

  const logged = JSON.stringify([server, ...workers].map(({ logs }) => logs));
  for (const text of [gitea.token, SECRET, MODEL_KEY, "bug(", "export const", "a.ts", "by design"]) {
    expect(logged).not.toContain(text);
  }
  for (const each of [server, ...workers]) expect(await each.end("SIGTERM")).toEqual({ exitCode: 0, stderr: "" });
});

async function deployApp() {
  const github = await startGitHub({ files: { "a.ts": numbered("a", 9) } });
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const pem = privateKey.export({ type: "pkcs1", format: "pem" }).toString().replaceAll("\n", "\\n");
  const { id } = github.addApp(publicKey);
  const credentials = { GITHUB_API_URL: github.apiUrl, GITHUB_APP_ID: String(id), GITHUB_APP_PRIVATE_KEY: pem };
  const open = (bug) => github.openPullRequest({ files: { "a.ts": numbered("a", 9, { 5: buggy(bug) }) } });
  return { github, open, ...(await deploy("github", credentials)) };
}

test("a killed worker's job is taken over, and its reservation stays spent", async () => {
  const { github, open, model, server, addWorker } = await deployApp();
  const pull = open("orphan");
  const doomed = await addWorker();
  const held = holdFinder(model);
  await deliver(server.url, pushed(pull.target));
  await held.reached;
  await doomed.end("SIGKILL");
  const reservedUsd = (await readMetrics(server.url)).reticle_daily_budget_used_usd;

  const heir = await addWorker();
  await until("the takeover", async () => endedReviews(heir).length > 0);
  expect(pull.threads).toMatchObject([{ login: "reticle[bot]", path: "a.ts", line: 5 }]);
  expect(github.requests.find(({ path }) => path.endsWith("/access_tokens")).body).toEqual({
    repositories: ["widgets"],
  });
  expect(reservedUsd).toBeGreaterThan(0);
  const usedUsd = (await readMetrics(server.url)).reticle_daily_budget_used_usd;
  expect(usedUsd).toBeCloseTo(reservedUsd + endedReviews(heir)[0].costUsd, 5);
});

test("on SIGTERM a worker finishes its review and takes no other", async () => {
  const { open, model, server, addWorker } = await deployApp();
  const [first, second] = [open("first"), open("second")];
  const worker = await addWorker();
  const held = holdFinder(model);
  await deliver(server.url, pushed(first.target));
  await held.reached;

  const ended = worker.end("SIGTERM");
  await until("the drain", () => worker.logs.some(({ msg }) => msg === "draining"));
  await deliver(server.url, pushed(second.target));
  held.release();
  expect(await ended).toEqual({ exitCode: 0, stderr: "" });
  expect([first.threads.length, second.threads.length]).toEqual([1, 0]);

  const next = await addWorker();
  await until("the other review", async () => endedReviews(next).length > 0);
  expect([first.threads.length, second.threads.length]).toEqual([1, 1]);
});

test("both stop on SIGTERM while the queue is down", async () => {
  const { valkey, server, addWorker } = await deployApp();
  const worker = await addWorker();
  await valkey.kill();
  await until("the outage to show", async () => (await fetch(`${worker.url}/healthz`)).status === 503);
  for (const each of [server, worker]) expect(await each.end("SIGTERM")).toEqual({ exitCode: 0, stderr: "" });
});
