import { expect, test } from "vitest";
import { scrub } from "./faults.ts";

const KEY = "sk-proj-Zq81mXw4Tr7Lp02Vb6Nc";

test.each([KEY, "sk-proj-********b6Nc", "sk-...b6Nc", "s***c", "…6Nc", "b6Nc", "mXw4Tr7L", "sk-proj-Zq8"])(
  "removes %s",
  (echo) => {
    expect(scrub(`Bad key: "${echo}", see the docs.`, [KEY])).toBe('Bad key: "[…]", see the docs.');
  },
);

test("leaves a message without a key as it is", () => {
  const message = "Rate limit reached for gpt-6-luna... try again in 1.5s.";
  expect(scrub(message, [KEY, ""])).toBe(message);
});
