import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { pathKey } from "../review/scope.ts";
import { DEFAULT_SETTINGS } from "../settings/settings.ts";
import { readState } from "./state.ts";

/** What the first release left on a Gitea: four findings, one fixed, one dismissed by a reply and one by a reaction. */
const HISTORY = readFileSync(
  new URL("../../test/fixtures/stored/pull-request-history-v1.json", import.meta.url),
  "utf8",
);

function stateOf(json) {
  const forge: any = { readHistory: async () => JSON.parse(json) };
  const settings = { ...DEFAULT_SETTINGS, failOnSeverity: "high" as const };
  return readState({ forge, settings, canWrite: async (login) => login === "maintainer" });
}

test("a pull request of the first release opens whole, and its dismissals stay although the gate now wants reasons", async () => {
  const { memory, doubles } = await stateOf(HISTORY);
  const closures = memory.findings.map(({ finding, closure }) => [finding.title.split(" ").at(-1), closure]);
  expect(Object.fromEntries(closures)).toEqual({
    fixme: expect.objectContaining({ status: "fixed" }),
    byreason: { status: "dismissed", by: "maintainer", reason: "It is never null." },
    bythumb: { status: "dismissed", by: "maintainer", reason: "" },
    open: undefined,
  });
  expect(doubles).toEqual([]);
  expect(memory.lastReview?.excluded.toSorted()).toEqual(
    ["app/api/vendor/route.ts", "package-lock.json"].map(pathKey).toSorted(),
  );
  expect(memory.lastReview?.settingsHash).not.toBe("");
});

test("if its summary does not name every excluded file, all is read again", async () => {
  const { memory } = await stateOf(HISTORY.replace("- `package-lock.json`", "- and 1 more"));
  expect(memory.lastReview?.settingsHash).toBe("");
});
