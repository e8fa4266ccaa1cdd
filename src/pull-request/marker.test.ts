import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fitCheckpoint } from "./fit-checkpoint.ts";
import { decodeSummary, decodeThreadState, encodeCheckpoint, encodeThreadState } from "./marker.ts";

const stored = (name) =>
  readFileSync(new URL(`../../test/fixtures/stored/pull-request-${name}`, import.meta.url), "utf8");
const markerOf = (kind, json) => `<!-- reticle:${kind}:1:${deflateSync(json).toString("base64")} -->`;
const CHECKPOINT = decodeSummary(stored("summary-v1.md")).checkpoint!;
const RUNS = { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 100) };

/** Text that does not compress. */
const noise = (seed, length) =>
  createHash("shake256", { outputLength: length / 2 })
    .update(String(seed))
    .digest("hex");

test("what version 1 left on pull requests is still read", () => {
  expect(CHECKPOINT).toMatchObject({ baseBranch: "main", overflow: "none", reading: { status: "complete" } });
  expect(CHECKPOINT.fixed).toHaveLength(1);
  expect(decodeThreadState(stored("comment-v1.md"))?.finding).toEqual(CHECKPOINT.findings[0].finding);
});

test("a stored comment keeps its finding's test", () => {
  expect(decodeThreadState(stored("comment-reproduced.md"))?.finding).toMatchObject({
    copy: { index: 1, count: 2 },
    reproduction: {
      status: "reproduced",
      test: { path: "bug.test.js", content: expect.stringContaining("total([])") },
      symptom: "Reduce of empty array",
    },
  });
});

describe("decoding", () => {
  test("gives the state or nothing, whatever is done to the marker", () => {
    const marker = encodeCheckpoint(CHECKPOINT);
    fc.assert(
      fc.property(fc.nat(marker.length), fc.nat(20), fc.string({ unit: "binary" }), (at, cut, text) => {
        const damaged = marker.slice(0, at) + text + marker.slice(at + cut);
        expect([CHECKPOINT, undefined]).toContainEqual(decodeSummary(damaged).checkpoint);
        expect(decodeThreadState(damaged)).toBeUndefined();
      }),
      RUNS,
    );
  });

  test.for([
    ["a head that git would take for an option", { head: "--output=x" }],
    ["an id that is markup", { fixed: ["<b>"] }],
    ["a negative cost", { costUsd: -1 }],
    ["state that inflates beyond the bound", { summary: "x".repeat(2_000_000) }],
  ])("refuses %s", ([, fields]: any) => {
    const decode = (state) => decodeSummary(markerOf("summary", JSON.stringify(state))).checkpoint;
    expect(decode({ ...CHECKPOINT, addedLater: true })).toEqual(CHECKPOINT);
    expect(decode({ ...CHECKPOINT, ...fields })).toBeUndefined();
  });

  test("reads values that a later release may add, as those that lose least", () => {
    const [tracked] = CHECKPOINT.findings;
    const finding = {
      ...tracked.finding,
      severity: "grave",
      category: "privacy",
      proof: "run",
      origin: "plugin",
      more: 1,
    };
    const later = {
      ...CHECKPOINT,
      reading: { ...CHECKPOINT.reading, status: "paused", models: { provider: "new", review: "a", verify: "b" } },
      pending: [{ path: "a.ts", unread: { outcome: "skipped", reason: "too-old" } }],
      findings: [{ ...tracked, finding, status: "snoozed", comment: "folded" }],
    };
    expect(decodeSummary(markerOf("summary", JSON.stringify(later))).checkpoint).toMatchObject({
      reading: { status: "incomplete", models: { provider: "new" } },
      pending: [{ path: "a.ts", unread: { outcome: "failed" } }],
      findings: [{ status: "open", finding: { id: finding.id, severity: "critical" } }],
    });
  });

  test("takes a marker only from the start of a comment", () => {
    expect(decodeThreadState(`> ${stored("comment-v1.md")}`)).toBeUndefined();
  });
});

test("a comment's marker leaves room for the comment, however large the finding", () => {
  const { finding, head } = CHECKPOINT.findings[0];
  const large = noise(0, 20_000);
  const evidence = Array.from({ length: 20 }, (_, n) => ({ ...finding.evidence[0], snippet: noise(n, 20_000) }));
  const texts = { title: large, message: large, snippet: large, suggestion: large };
  const marker = encodeThreadState({ ...finding, ...texts, evidence }, head, []);

  expect(marker.length).toBeLessThan(10_000);
  expect(decodeThreadState(marker)?.finding).toMatchObject({ id: finding.id, suggestion: null });
});

test("a checkpoint always fits, and what it leaves out has a comment or is read again", () => {
  const [template] = CHECKPOINT.findings;
  const comments = fc.array(fc.constantFrom("posted", "held"), { maxLength: 20 });
  fc.assert(
    fc.property(comments, fc.nat(60), fc.integer({ min: 1000, max: 6000 }), (kinds, pendingCount, maxLength) => {
      const findings: any[] = kinds.map((comment, n) => {
        const finding = { ...template.finding, id: `f${n}`, path: `f${n}.ts`, message: noise(n, 600) };
        return { ...template, comment, finding };
      });
      const pending = Array.from({ length: pendingCount }, (_, n) => ({ path: noise(-n, 80) }));

      const marker = fitCheckpoint({ ...CHECKPOINT, findings, pending }, maxLength);

      expect(marker.length).toBeLessThanOrEqual(maxLength);
      const kept = decodeSummary(marker).checkpoint!;
      const isRead = (path) => kept.overflow === "everything" || kept.pending.some((file) => file.path === path);
      const isKept = (id) => kept.findings.some(({ finding }) => finding.id === id);
      expect(pending.filter(({ path }) => !isRead(path))).toEqual([]);
      expect(
        findings.filter(({ comment, finding }) => comment === "held" && !isKept(finding.id) && !isRead(finding.path)),
      ).toEqual([]);
    }),
    RUNS,
  );
});
