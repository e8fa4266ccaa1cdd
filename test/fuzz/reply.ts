import assert from "node:assert/strict";
import { CATEGORIES, SEVERITIES } from "../../src/core/finding.ts";
import { finderFormat } from "../../src/review/find/reply.ts";
import { readReply } from "../../src/adapters/model/read-reply.ts";
import { verdictFormat } from "../../src/review/verify/reply.ts";
import { mutateBytes, mutateValue, pick } from "./mutate.ts";
import type { Target } from "./target.ts";

const FINDER = finderFormat({ brief: false, mayLookUp: true });
const VERIFIER = verdictFormat(false);

const place = { path: "src/a.ts", startLine: 10, endLine: 12, quote: 'if (a["k"]) {\n  return `${b}`;' };
const lookups = [{ kind: "definition", query: "loadUser" }];
const finding = {
  ...place,
  side: "RIGHT",
  title: "It's null here",
  message: "Unknown users give {}… so this throws.",
  rule: "null-dereference",
  category: "correctness",
  severity: "high",
  confidence: 0.9,
  suggestion: null,
  evidence: [place],
  lookups,
};
const REPLIES = [
  { summary: "A change.", findings: [] },
  { summary: "A change.", findings: [finding, { ...finding, confidence: "85%", severity: "Minor" }] },
  { explanation: "It holds.", lookups: [], grounded: true, impactConfirmed: true, fixValid: true, severity: "low" },
  { explanation: "Show me more.", lookups, grounded: false, impactConfirmed: false, fixValid: false, sameAs: "a1" },
];
const WRAPPERS = [
  (json) => json,
  (json) => `Here it is:\n\`\`\`json\n${json}\n\`\`\`\nDone.`,
  (json) => `<think>Perhaps {"findings": [...]}</think>\n${json}`,
  (json) => json.replaceAll("\\n", "\n"),
];
const TOKENS = [
  ...`{}[]"':,\\\n “”…`.split(""),
  "...",
  "//",
  "/*",
  "```",
  "<think>",
  "</think>",
  "null",
  '{"a":',
  "\\u",
  "\0",
];

export function replyTarget(): Target {
  return {
    generate(random) {
      const reply = pick(random, REPLIES);
      const json = JSON.stringify(random(2) ? mutateValue(random, reply) : reply, null, random(3)) ?? "";
      const text = Buffer.from(pick(random, WRAPPERS)(json));
      return random(4) ? mutateBytes(random, [text], TOKENS) : text;
    },
    check(input) {
      const text = input.toString();
      const found = readReply(text, FINDER);
      if (found.ok) checkFinder(found.value, text);
      const verdict = readReply(text, VERIFIER);
      if (verdict.ok) checkVerdict(verdict.value, text);
      return found.ok || verdict.ok ? "read" : "refused";
    },
  };
}

function checkFinder({ candidates, malformed }, text) {
  for (const { path, title, message, category, severity, confidence, startLine } of candidates) {
    assert.ok(path && title && message, "a candidate lacks its text");
    assert.ok(CATEGORIES.includes(category) && SEVERITIES.includes(severity), "a candidate has an unknown rating");
    assert.ok(confidence >= 0 && confidence <= 1, "a confidence is out of range");
    assert.ok(Number.isSafeInteger(startLine) && startLine >= 0, "a line number is out of range");
  }
  const looksClean = candidates.length + malformed.length === 0;
  // A key is read whatever its case and separators.
  const holdsEmptyList = /findings[^[]*\[[^{]*\]|^\s*\[\s*]\s*$/i.test(text.replace(/[^a-z\d[\]{]/gi, ""));
  assert.ok(!looksClean || holdsEmptyList, "a reply with findings is read as clean");
}

function checkVerdict({ grounded, lookups: asked }, text) {
  assert.ok(grounded !== undefined || asked.length > 0, "a verdict neither decides nor asks");
  assert.ok(!grounded || /true|yes/i.test(text), "a finding is confirmed by a reply that does not say so");
}
