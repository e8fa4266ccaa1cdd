// Reviews that no webhook asks for, on a real Valkey, with fake forges and short waits.
import { expect, onTestFinished, test, vi } from "vitest";
import { buggy, bugNamedIn } from "../support/bug-finder.ts";
import { until } from "../support/gitea/process.ts";
import { startGitHub } from "../support/github/server.ts";
import { startGitLab } from "../support/gitlab/server.ts";
import { commented, pushed } from "../support/service/deliveries.ts";
import { startService } from "../support/service/in-process.ts";

const withBug = (name) => ({ [`${name}.ts`]: `${buggy(name)}\n` });
const bugsOn = (pull) => pull.threads.map(({ body }) => bugNamedIn(body));
const NEVER_AGAIN = { catchUpMs: 3_600_000 };

async function setUp({ kind = "github", names = ["acme/**"], settings = {}, timing = { catchUpMs: 300 } } = {}) {
  const forge = await (kind === "gitlab" ? startGitLab : startGitHub)();
  const file = { repositories: { [kind]: names }, catchUp: undefined, ...settings };
  const service = await startService(forge, { kind, settings: file, timing });
  const rounds = () => service.logs.filter(({ msg }) => msg === "caught up");
  const afterRounds = async (count = 2) => {
    const wanted = rounds().length + count;
    await until("the rounds", () => rounds().length >= wanted);
    await service.idle();
  };
  const open = (bug, fields = {}) => forge.openPullRequest({ files: withBug(bug), ...fields });
  return { ...service, forge, open, rounds, afterRounds };
}

test.for(["github", "gitlab"])("on %s two workers make up once for each missed webhook", async (kind) => {
  const { open, model, deliver, addWorker, idle, afterRounds, outcomes } = await setUp({ kind });
  const delivered = open("first");
  await deliver(pushed(delivered.target));
  await Promise.all([addWorker(), addWorker()]);
  await idle();
  await afterRounds();
  expect(outcomes()).toEqual(["complete"]);

  delivered.push(withBug("second"));
  const missed = open("third");
  await afterRounds();
  await afterRounds();
  expect([bugsOn(delivered), bugsOn(missed)]).toEqual([["first", "second"], ["third"]]);
  expect([outcomes().length, model.callsOf("find").length]).toEqual([3, 3]);
});

test("a named repository needs no webhook; old pull requests wait, and so does a draft until it is ready", async () => {
  const { open, addWorker, afterRounds } = await setUp({ names: ["acme/gone", "acme/widgets"] });
  const [old, draft, fresh] = [open("old"), open("draft", { draft: true }), open("fresh")];
  old.update({ updatedAt: "2020-01-01T00:00:00Z" });
  await addWorker();
  await afterRounds();
  expect([old, draft, fresh].map(bugsOn)).toEqual([[], [], ["fresh"]]);

  draft.update({ draft: false });
  await afterRounds();
  expect(bugsOn(draft)).toEqual(["draft"]);
});

test("workers share one round, which queues a bounded number", async () => {
  const { forge, open, addWorker, rounds, idle, outcomes } = await setUp({
    names: ["acme/widgets"],
    timing: NEVER_AGAIN,
  });
  for (let count = 0; count < 17; count++) open("draft", { draft: true });
  await Promise.all([addWorker(), addWorker()]);
  await until("the round", () => rounds().length > 0);
  await idle();
  expect([rounds().length, outcomes().length]).toEqual([1, 15]);
  expect(forge.requests.filter(({ path }) => path.endsWith("/pulls"))).toHaveLength(1);
});

test("a forge whose rate limit is reached is left alone for the round", async () => {
  const { forge, addWorker, rounds } = await setUp({ names: ["acme/widgets", "acme/other"], timing: NEVER_AGAIN });
  forge.state.remainingRequests = 0;
  await addWorker();
  await until("the round", () => rounds().length > 0);
  expect(forge.requests).toHaveLength(1);
});

test("with catchUp off the forge is not asked", async () => {
  const { forge, open, addWorker, afterRounds } = await setUp({
    names: ["acme/widgets"],
    settings: { catchUp: false },
  });
  open("missed");
  await addWorker();
  await afterRounds();
  expect(forge.requests).toEqual([]);
});

test("a review that the day's budget stopped goes on the next day, also one asked for on a draft", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: new Date("2030-01-01T12:00:00Z") });
  onTestFinished(() => void vi.useRealTimers());
  const { open, valkey, deliver, addWorker, idle, afterRounds, outcomes } = await setUp({
    settings: { dailyBudgetUsd: 5 },
  });
  await valkey.connect().hset("reticle:budget:2030-01-01", "committed", 5e6);
  const [ready, draft] = [open("ready"), open("draft", { draft: true })];
  await deliver(pushed(ready.target));
  await deliver(commented(draft.target, "maintainer", "/reticle review"));
  await addWorker();
  await idle();
  await afterRounds();
  expect([ready, draft].map(bugsOn)).toEqual([[], []]);
  expect(outcomes().filter((outcome) => outcome === "incomplete")).toHaveLength(2);

  vi.setSystemTime(new Date("2030-01-02T00:00:00Z"));
  await afterRounds();
  expect([ready, draft].map(bugsOn)).toEqual([["ready"], ["draft"]]);
  expect(ready.comments[0].body).not.toContain("budget is spent");
});
