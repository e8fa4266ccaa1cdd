import { expect, test } from "vitest";
import { createDailyBudget, readCommittedUsd } from "../../src/entry/service/daily-budget.ts";
import { startValkey } from "../support/service/valkey.ts";

const NOON = new Date("2030-01-01T12:00:00Z");
const exactly = (usd, fields = {}) => ({ minUsd: usd, maxUsd: usd, keepBackUsd: 0, ...fields });

async function startFleet(options = {}) {
  const valkey = await startValkey();
  const clock = { now: NOON };
  const addWorker = () => {
    const connection = valkey.connect();
    const budget = createDailyBudget(connection, { capUsd: 1, leaseMs: 30_000, now: () => clock.now, ...options });
    return { ...budget, die: () => connection.disconnect() };
  };
  const observer = valkey.connect();
  return { valkey, clock, addWorker, observer, usedUsd: (day = NOON) => readCommittedUsd(observer, day) };
}

test("racing workers never pass the cap, and use nearly all of it", async () => {
  const { addWorker, usedUsd } = await startFleet();
  let [spentUsd, heldUsd, peakUsd] = [0, 0, 0];
  const spend = async (worker) => {
    for (let grant; (grant = await worker.reserve(exactly(0.125)));) {
      heldUsd += grant.grantedUsd;
      peakUsd = Math.max(peakUsd, spentUsd + heldUsd);
      await usedUsd();
      [spentUsd, heldUsd] = [spentUsd + 1 / 64, heldUsd - grant.grantedUsd];
      await grant.settle(1 / 64);
    }
  };
  await Promise.all(Array.from({ length: 16 }, () => spend(addWorker())));
  expect(peakUsd).toBeLessThanOrEqual(1);
  expect([spentUsd, await usedUsd()]).toEqual([57 / 64, 57 / 64]);
});

test("grants what is left, keeps back what is asked, and settles once", async () => {
  const { addWorker, usedUsd } = await startFleet();
  const worker = addWorker();
  const grant = await worker.reserve({ minUsd: 0.5, maxUsd: 2, keepBackUsd: 0.25 });
  expect(grant?.grantedUsd).toBe(0.75);
  await grant!.settle(0.5);
  await grant!.settle(0);
  expect(await usedUsd()).toBe(0.5);
  expect(await worker.reserve(exactly(0.5, { keepBackUsd: 0.01 }))).toBeUndefined();
  expect(await worker.reserve(exactly(0))).toMatchObject({ grantedUsd: 0 });
});

test("a call that outlasts its lease is waited for, unless the waiter is stopped", async () => {
  const { addWorker, observer } = await startFleet({ leaseMs: 1_500 });
  const slow = await addWorker().reserve(exactly(0.75));
  const stop = new AbortController();
  const waiting = [addWorker().reserve(exactly(0.5)), addWorker().reserve(exactly(0.5, { signal: stop.signal }))];
  await observer.blpop("nothing", 3);
  stop.abort();
  expect(await waiting[1]).toBeUndefined();
  await slow!.settle(0.25);
  expect(await waiting[0]).toMatchObject({ grantedUsd: 0.5 });
});

test("a dead worker's reservation counts as spent, and nobody waits for it for ever", async () => {
  const { addWorker, usedUsd } = await startFleet({ leaseMs: 300 });
  const doomed = addWorker();
  await doomed.reserve(exactly(0.75));
  doomed.die();
  expect(await addWorker().reserve(exactly(0.5))).toBeUndefined();
  expect(await addWorker().reserve(exactly(0.1, { maxUsd: 0.5 }))).toMatchObject({ grantedUsd: 0.25 });
  expect(await usedUsd()).toBe(1);
});

test("each day starts anew, and a call belongs to the day of its grant", async () => {
  const { addWorker, clock, usedUsd } = await startFleet();
  const late = await addWorker().reserve(exactly(1));
  clock.now = new Date("2030-01-02T00:00:00Z");
  await (await addWorker().reserve(exactly(1)))!.settle(0.25);
  await late!.settle(0.5);
  expect([await usedUsd(), await usedUsd(clock.now)]).toEqual([0.5, 0.25]);
});

test("large amounts stay exact, and outlive a restart", async () => {
  const { valkey, addWorker, usedUsd } = await startFleet({ capUsd: 1_000_000 });
  const grant = await addWorker().reserve(exactly(100_000));
  await valkey.kill();
  await valkey.start();
  await grant!.settle(99_999.5);
  expect(await usedUsd()).toBe(99_999.5);
});
