import { expect, onTestFinished, test, vi } from "vitest";
import { startPace } from "./pace.ts";

test("reports speed and time left, not too often, and promises nothing once the guess is passed", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const events: unknown[] = [];
  const pace = startPace("writing", 100, (event) => events.push(event));
  const after = (elapsedMs, doneTokens) => {
    vi.advanceTimersByTime(elapsedMs);
    pace(doneTokens);
  };
  after(2000, 20);
  after(100, 21);
  after(8900, 110);

  expect(events).toEqual([
    { kind: "local-model", phase: "writing", tokensPerSecond: 10, secondsLeft: 8 },
    { kind: "local-model", phase: "writing", tokensPerSecond: 10, secondsLeft: null },
  ]);
});
