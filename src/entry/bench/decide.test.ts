import { expect, test } from "vitest";
import { NO_USAGE } from "../../core/usage.ts";
import { decide } from "./decide.ts";

/** Each arm catches the bugs of the first `catches` changes, at `costUsd` a change. */
function decideAmong(changes, records: Record<string, [catches: number, costUsd: number]>) {
  const cases: any = Array.from({ length: changes }, (_, index) => ({
    size: index === 0 ? "large" : "small",
    changedLines: 1,
    trials: Object.entries(records).map(([arm, [catches, costUsd]]) => ({
      arm,
      status: "complete",
      usage: { ...NO_USAGE, costUsd },
      requests: {},
      tasks: {},
      findings: [],
      dropped: [],
      fates: [index < catches ? { outcome: "caught", rank: 1 } : { outcome: "not-found", rank: null }],
    })),
  }));
  const arms: any = Object.keys(records).map((name) => ({ name, approach: name, model: "m" }));
  return decide(cases, { arms, packing: "chunked", dryRun: false });
}

test.each([
  ["a lead in a small sample", 9, { retrieval: [9, 1], chunked: [0, 1] }, "chunked", "too-few"],
  ["a lead that chance explains", 20, { retrieval: [15, 1], chunked: [10, 1] }, "chunked", "no-difference"],
  ["a lead beyond chance", 20, { retrieval: [16, 2], chunked: [10, 1] }, "retrieval", "better"],
  ["as many for less", 20, { retrieval: [10, 0.5], chunked: [10, 1] }, "retrieval", "cheaper"],
  ["fewer for less", 20, { retrieval: [9, 0.5], chunked: [10, 1] }, "chunked", "no-difference"],
  ["nothing for less", 20, { retrieval: [0, 0.5], chunked: [0, 1] }, "chunked", "no-difference"],
  ["the baseline, which is no setting", 20, { baseline: [20, 1], chunked: [0, 1] }, "chunked", "no-difference"],
])("%s", (_, changes, records: any, name, basis) => {
  expect(decideAmong(changes, records).at(-1)).toMatchObject({ size: "all", choice: { name }, basis });
});

test("each size is decided on its own changes, and a winning baseline is shown", () => {
  expect(decideAmong(20, { baseline: [20, 1], chunked: [1, 0.5] })).toMatchObject([
    { size: "small", changes: 19, leader: { arm: "baseline" } },
    { size: "large", changes: 1, leader: { arm: "chunked" }, basis: "too-few" },
    { size: "all", changes: 20, leader: { arm: "baseline" } },
  ]);
});
