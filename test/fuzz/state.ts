import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";
import { decodeSummary, decodeThreadState, encodeCheckpoint } from "../../src/pull-request/marker.ts";
import { findingComment } from "../../src/report/markdown-parts.ts";
import { mutateBytes, mutateValue, pick } from "./mutate.ts";
import type { Target } from "./target.ts";

const STORED = ["summary", "comment"].map((kind) => `test/fixtures/stored/pull-request-${kind}-v1.md`);
const PAYLOAD = /(?<=^<!-- reticle:\w+:\d+:)\S*/;
const MARKER_TOKENS = ["<!-- reticle:summary:2:x -->\n", "<!-- reticle:finding:1:", " -->", "\r", "\n", "=", "A", ":"];
const JSON_TOKENS = [...`{}[]",\\`.split(""), "null", '"__proto__":{},', "\\ud800", "\\n", "-->"];

export function stateTarget(): Target {
  const bodies = STORED.map((path) => readFileSync(path, "utf8"));
  return {
    // Damage to the packed text seldom passes its checksum, so most inputs are damaged first and packed afterwards.
    generate(random) {
      const body = pick(random, bodies);
      if (random(4) === 0) return mutateBytes(random, [Buffer.from(body)], MARKER_TOKENS);
      const json = inflateSync(Buffer.from(PAYLOAD.exec(body)![0], "base64"));
      const damaged = random(2)
        ? mutateBytes(random, [json], JSON_TOKENS)
        : (JSON.stringify(mutateValue(random, JSON.parse(json.toString()))) ?? "");
      return Buffer.from(body.replace(PAYLOAD, deflateSync(damaged).toString("base64")));
    },
    check(input) {
      const { checkpoint } = decodeSummary(input.toString());
      const thread = decodeThreadState(input.toString());
      if (checkpoint) {
        const again = decodeSummary(encodeCheckpoint(checkpoint)).checkpoint;
        assert.equal(JSON.stringify(again), JSON.stringify(checkpoint), "state changes when it is stored again");
      }
      for (const { finding } of [...(checkpoint?.findings ?? []), ...(thread ? [thread] : [])]) {
        assert.doesNotMatch(findingComment(finding), /<!--\s*reticle/, "stored text becomes a marker");
      }
      return checkpoint || thread ? "read" : "refused";
    },
  };
}
