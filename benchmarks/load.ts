// The service under load, all on loopback: the built command, a real Valkey, a fake GitHub and a scripted model.
//   npm run bench:load            needs valkey-server on PATH; add `-- -t storm` or `-- -t scaling` for one part
import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism, loadavg, constants, setPriority } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { bugFinder, buggy, bugNamedIn } from "../test/support/bug-finder.ts";
import { until } from "../test/support/gitea/process.ts";
import { startGitHub } from "../test/support/github/server.ts";
import { startModelServer } from "../test/support/model-server.ts";
import { deliver, delivery, pushed } from "../test/support/service/deliveries.ts";
import { endedReviews, isIdle, PRICES, SECRETS, startProcess } from "../test/support/service/processes.ts";
import { startValkey } from "../test/support/service/valkey.ts";

const STORM = { pulls: 200, pushes: 5, perSecond: 20, workers: 3, modelMs: 500, killAt: 400, restartAt: 550 };
const GAP_MS = 1000 / STORM.perSecond;
const OUTAGE_MS = 2_000;
/** A delivery from GitHub is about this large. */
const PADDING = "x".repeat(25_000);
const SCALING = { pulls: 16, modelMs: 4_000 };

test("storm: every accepted head is reviewed or superseded, and no comment is doubled", async () => {
  const { github, valkey, server, addWorkers } = await deploy(STORM.modelMs);
  const pulls = Array.from({ length: STORM.pulls }, () => preparePull(github, STORM.pushes));
  const workers = await addWorkers(STORM.workers);
  // In use they have machines of their own, and cannot take the CPU from `serve`.
  for (const { pid } of workers) setPriority(pid, constants.priority.PRIORITY_BELOW_NORMAL);
  const send = await startSender(server.url);

  const startedAt = performance.now();
  const loads: number[] = [];
  const faults: Promise<unknown>[] = [];
  const sent: Promise<{ status: number; ms: number }>[] = [];
  for (const [index, pull] of shuffled(pulls.flatMap((each) => each.heads.map(() => each))).entries()) {
    await delay(Math.max(0, startedAt + index * GAP_MS - performance.now()));
    if (index === STORM.killAt) faults.push(workers[0].end("SIGKILL"));
    if (index === STORM.restartAt) faults.push(valkey.kill().then(() => delay(OUTAGE_MS).then(valkey.start)));
    sent.push(pushNext(pull, send));
    loads.push(loadavg()[0]);
  }
  const [answers] = await Promise.all([Promise.all(sent), ...faults]);
  const sendingSeconds = round((performance.now() - startedAt) / 1000);
  while (!(await isIdle(server.url))) await delay(1_000);

  const audits = pulls.map((pull) => audit(pull, github));
  const total = (key) => audits.reduce((sum, each) => sum + each[key], 0);
  const times = answers.map(({ ms }) => ms).sort((a, b) => a - b);
  const percentile = (share) => round(times[Math.ceil(times.length * share) - 1]);
  const results = {
    answers: tally(answers.map(({ status }) => status)),
    webhookMs: { p50: percentile(0.5), p99: percentile(0.99), max: percentile(1) },
    attempts: tally(endedReviews(...workers).map(({ outcome }) => outcome)),
    takeovers: workers.flatMap(({ logs }) => logs).filter(({ msg }) => msg.includes("queued again")).length,
    heads: { reviewed: total("reviewed"), superseded: total("superseded"), lost: total("lost") },
    comments: { posted: total("posted"), missing: total("missing"), doubled: total("doubled") },
    deletedComments: github.requests.filter(({ method }) => method === "DELETE").length,
    seconds: { sending: sendingSeconds, inAll: round((performance.now() - startedAt) / 1000) },
    machine: { cores: availableParallelism(), loadBefore: round(loads[0]), peakLoad: round(Math.max(...loads)) },
  };
  console.log(results);
  expect(results).toMatchObject({ heads: { lost: 0 }, comments: { missing: 0, doubled: 0 } });
  expect(Object.keys(results.answers), "the outage was met").toEqual(["202", "503"]);
  expect(results.takeovers, "the worker died at work").toBeGreaterThan(0);
  expect(results.webhookMs.p99).toBeLessThanOrEqual(100);
});

test("scaling: with a slow model, 4 workers are at least 3.5 times as fast as 1", async () => {
  const [one, four] = [await timeBacklog(1), await timeBacklog(4)];
  const speedUp = one.seconds / four.seconds;
  console.log({ one, four, speedUp: speedUp.toFixed(2), cores: availableParallelism() });
  expect(speedUp).toBeGreaterThanOrEqual(3.5);
});

/** From the first review's start to the last one's end, with workers that take one pull request at a time. */
async function timeBacklog(workerCount) {
  const { github, server, addWorkers } = await deploy(SCALING.modelMs);
  const pulls = Array.from({ length: SCALING.pulls }, () => preparePull(github, 1));
  const workers = await addWorkers(workerCount, ["--concurrency", "1"]);
  for (const { pull } of pulls) await deliver(server.url, pushed(pull.target));
  for (let done = 1; done <= pulls.length; done++)
    await until("a review", () => endedReviews(...workers).length >= done);

  expect(pulls.map(({ pull }) => pull.threads.length)).toEqual(pulls.map(() => 1));
  const times = workers.flatMap(({ logs }) => logs.filter(({ job }) => job).map(({ time }) => Date.parse(time)));
  await Promise.all([server, ...workers].map((each) => each.end("SIGTERM")));
  return { seconds: round((Math.max(...times) - Math.min(...times)) / 1000), load: round(loadavg()[0]) };
}

async function deploy(modelMs) {
  const [github, valkey] = [await startGitHub(), await startValkey()];
  const slowly = (handler) => (call) => delay(modelMs).then(() => handler(call));
  const handlers = Object.entries(bugFinder()).map(([kind, handler]) => [kind, slowly(handler)]);
  const model = await startModelServer(Object.fromEntries(handlers));
  const config = { repositories: { github: ["acme/*"] }, dailyBudgetUsd: 100, ...model.settings, modelPrices: PRICES };
  const server = await startProcess("serve", { config, env: { REDIS_URL: valkey.url, ...SECRETS } });
  const env = { REDIS_URL: valkey.url, ...github.env };
  const addWorkers = (count, flags?) =>
    Promise.all(Array.from({ length: count }, () => startProcess("worker", { config, env, flags })));
  return { github, valkey, server, addWorkers };
}

/** Its commits, each with one more bug, are made beforehand. */
function preparePull(github, pushes) {
  const number = github.state.pulls.length + 1;
  const bugs = Array.from({ length: pushes }, (_, index) => `b${number}x${index}`);
  const [first, ...rest] = bugs.map((bug) => ({ [`${bug}.ts`]: `${buggy(bug)}\n` }));
  const pull = github.openPullRequest({ files: first });
  const heads = [pull.head, ...rest.map((files) => pull.push(files))];
  return { pull, bugs, heads, pushes: 0, accepted: [] as number[] };
}

/** What is refused is not sent again, as on GitHub. */
async function pushNext(prepared, send) {
  const index = prepared.pushes++;
  prepared.pull.update({ head: prepared.heads[index] });
  const payload = { ...JSON.parse(pushed(prepared.pull.target).body), padding: PADDING };
  const answer = await send(delivery("github", "pull_request", payload));
  if (answer.status === 202) prepared.accepted.push(index);
  return answer;
}

/** By what the forge shows, not by what the workers say. */
function audit({ pull, bugs, heads, accepted }, github) {
  const isReviewed = (head) => github.state.statuses.findLast(({ sha }) => sha === head)?.state === "success";
  const newest = heads.findLastIndex(isReviewed);
  const named = pull.threads.map(({ body }) => bugNamedIn(body));
  return {
    reviewed: accepted.filter((index) => isReviewed(heads[index])).length,
    superseded: accepted.filter((index) => !isReviewed(heads[index]) && index < newest).length,
    lost: accepted.filter((index) => index > newest).length,
    posted: named.length,
    missing: bugs.slice(0, newest + 1).filter((bug) => !named.includes(bug)).length,
    doubled: named.length - new Set(named).size + Math.max(0, pull.comments.length - 1),
  };
}

async function startSender(url) {
  const sender = fork(new URL("load.sender.mjs", import.meta.url), [String(GAP_MS)], { execArgv: [], env: {} });
  onTestFinished(() => void sender.kill());
  await once(sender, "message");
  const resolvers: ((answer) => void)[] = [];
  sender.on("message", (answer) => resolvers[answer.id](answer));
  return (request) => new Promise((resolve) => sender.send({ id: resolvers.push(resolve) - 1, url, request }));
}

/** The same order on every run. */
function shuffled(items) {
  let seed = 1;
  const keyed = items.map((item) => ({ item, key: (seed = (seed * 48_271) % (2 ** 31 - 1)) }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

const round = (value) => Math.round(value * 10) / 10;

const tally = (values) => values.reduce((counts, value) => ({ ...counts, [value]: (counts[value] ?? 0) + 1 }), {});
