import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../settings/settings.ts";
import { EMPTY_MEMORY } from "./memory.ts";
import { merge } from "./merge.ts";
import { select } from "./select.ts";

let count = 0;
function finding(fields = {}): any {
  const id = `id${++count}`;
  const place = { path: "src/a.ts", side: "RIGHT", startLine: count * 10, endLine: count * 10 };
  const rating = { severity: "medium", category: "correctness", confidence: 0.8, proof: "confirmed" };
  return {
    id,
    origin: "model",
    ruleId: `correctness/${id}`,
    title: id,
    message: id,
    evidence: [],
    snippet: "",
    likelihood: null,
    ...place,
    ...rating,
    ...fields,
  };
}

function run(entries, { settings = {}, learnings = [], earlier = [], files = [] }: any = {}) {
  const verified = entries.map((entry) => (entry.finding ? entry : { finding: entry }));
  const policy = { settings: { ...DEFAULT_SETTINGS, ...settings }, learnings, isFilteredOut: () => false };
  const findings = earlier.map(({ dismissed, ...rest }) => ({
    head: "now",
    provenAt: "before",
    needsRecheck: false,
    closure: dismissed ? { status: "dismissed", by: "maintainer", reason: "Intended." } : undefined,
    ...rest,
    finding: { ...rest.finding, state: "standing" },
  }));
  const merged = merge({ ...EMPTY_MEMORY, findings }, verified, "now", policy);
  const selected = select(merged.memory.findings, files, false, policy);
  return { ...selected, dropped: [...selected.dropped, ...merged.dropped] };
}

/** What became of each, in the order given. */
function fates(entries, options?) {
  const { dropped } = run(entries, options);
  return entries.map((entry) => dropped.find(({ id }) => id === (entry.finding ?? entry).id)?.reason ?? "kept");
}

describe("duplicates", () => {
  const here = { startLine: 5, endLine: 5 };

  test("of one place and rule, the most confident stays", () => {
    const same = { ...here, ruleId: "correctness/off-by-one" };
    expect(fates([finding({ ...same, confidence: 0.6 }), finding({ ...same, confidence: 0.9 })])).toEqual([
      "duplicate",
      "kept",
    ]);
  });

  test("the worst account leads, however unsure, and the other's symptom stays", () => {
    const same = { ...here, ruleId: "correctness/x" };
    const low = finding({ ...same, severity: "low", confidence: 0.9 });
    const critical = finding({ ...same, severity: "critical", confidence: 0.7 });
    expect(run([low, critical]).findings).toMatchObject([{ ...critical, symptoms: [{ message: low.message }] }]);
  });

  test("a worse repeat raises an earlier finding under its id", () => {
    const old = finding({ ...here, severity: "low" });
    const worse = { finding: finding({ severity: "critical", category: "security" }), sameAs: old.id };
    expect(run([worse], { earlier: [{ finding: old }] }).findings).toMatchObject([
      { id: old.id, title: worse.finding.title, severity: "critical", symptoms: [{ title: old.title }] },
    ]);
  });

  test("a dismissal hides neither another secret on its line, nor a check's finding under a model's", () => {
    const secret = { ...here, origin: "check", severity: "critical", category: "security", ruleId: "security/secret" };
    const after = (old, fields) => fates([finding(fields)], { earlier: [{ finding: finding(old), dismissed: true }] });
    expect(after(secret, secret)).toEqual(["dismissed"]);
    expect(after(secret, { ...secret, snippet: "another" })).toEqual(["kept"]);
    expect(after({ ...secret, origin: "model", ruleId: "security/injection" }, secret)).toEqual(["kept"]);
  });

  test("one bug in two wordings is one, and two bugs on one line are two", () => {
    const entries = [
      finding({
        ...here,
        title: "The loop skips the last item",
        message: "The bound is one short, so the last item is skipped.",
      }),
      finding({
        ...here,
        title: "Loop skips last item",
        message: "The last item is skipped: the bound is short.",
        confidence: 0.7,
      }),
      finding({ ...here, title: "The total overflows", message: "Large carts pass the integer limit." }),
    ];
    expect(fates(entries)).toEqual(["kept", "duplicate", "kept"]);
  });

  test("the best proven repeat of an earlier latent finding is kept under its id, unless a gate stops it", () => {
    const place = { startLine: 1, endLine: 1 };
    const earlier = [{ finding: finding({ ...place, id: "old", proof: "latent" }), dismissed: false }];
    const repeats = [finding({ ...place, confidence: 0.9 }), finding(place)];

    expect(run(repeats, { earlier })).toMatchObject({
      findings: [{ id: "old", state: "standing", confidence: 0.9 }],
      dropped: [{ reason: "duplicate", sameAs: "old" }],
    });
    expect(fates([finding({ ...place, confidence: 0.1 })], { earlier })).toEqual(["below-threshold"]);
    for (const weak of [{ proof: "latent" }, { proof: "unchecked" }]) {
      expect(fates([finding({ ...place, ...weak })], { earlier })).toEqual(["duplicate"]);
    }
  });

  test("a proven finding does not give way to a more confident latent one", () => {
    const same = { ...here, ruleId: "correctness/x" };
    expect(fates([finding({ ...same, proof: "latent", confidence: 1 }), finding(same)])).toEqual(["duplicate", "kept"]);
  });

  test("a copy that a gate stops does not take the place of one that passes", () => {
    const same = { ...here, ruleId: "correctness/x" };
    const settings = { categoryThresholds: { correctness: { minSeverity: "high" } } };
    const entries = [finding({ ...same, confidence: 1 }), finding({ ...same, severity: "high" })];
    expect(fates(entries, { settings })).toEqual(["below-threshold", "kept"]);
  });

  test("the verifier's word joins distant findings, through a chain", () => {
    const [a, b, c] = [0.9, 0.8, 0.7].map((confidence) => finding({ confidence }));
    expect(fates([a, { finding: b, sameAs: a.id }, { finding: c, sameAs: b.id }])).toEqual([
      "kept",
      "duplicate",
      "duplicate",
    ]);
  });

  test("a dismissal covers what was dismissed, and nothing worse", () => {
    const place = { startLine: 7, endLine: 7 };
    const old = finding({ ...place, severity: "medium", ruleId: "correctness/old" });
    const earlier = [{ finding: old, dismissed: true }];
    const fateOf = (fields) => fates([finding({ ...place, ...fields })], { earlier })[0];
    expect(fateOf({ severity: "critical", ruleId: "correctness/other" })).toBe("kept");
    expect(fateOf({ severity: "critical", ruleId: "correctness/old" })).toBe("kept");
    expect(fates([{ finding: finding({ severity: "high" }), sameAs: old.id }], { earlier })).toEqual(["kept"]);
    expect(fateOf({ severity: "medium", ruleId: "correctness/other" })).toBe("dismissed");
  });

  test("an earlier finding is repeated by the same lines and category, unless the verifier tells them apart", () => {
    const old = finding(here);
    const earlier = [{ finding: old, dismissed: false }];
    expect(fates([finding(here)], { earlier })).toEqual(["duplicate"]);
    expect(fates([finding(here)], { earlier: [{ finding: old, dismissed: true }] })).toEqual(["dismissed"]);
    expect(fates([finding({ ...here, category: "security" })], { earlier })).toEqual(["kept"]);
    expect(fates([{ finding: finding(here), differentFrom: [old.id] }], { earlier })).toEqual(["kept"]);
    expect(fates([{ finding: finding({ category: "security" }), sameAs: old.id }], { earlier })).toEqual(["duplicate"]);
  });
});

describe("gates", () => {
  test("a path beats a category, field by field; the last path wins; either can loosen", () => {
    const settings = {
      confidenceThreshold: 0.7,
      categoryThresholds: { security: { minConfidence: 0.3, minSeverity: "medium" } },
      pathThresholds: [
        { glob: "legacy/**", minConfidence: 0.95 },
        { glob: "legacy/hot/**", minConfidence: 0.1 },
      ],
    };
    const cases = [
      [{ confidence: 0.7 }, "kept"],
      [{ confidence: 0.6 }, "below-threshold"],
      [{ confidence: 0.4, category: "security" }, "kept"],
      [{ confidence: 0.9, category: "security", path: "legacy/a.ts" }, "below-threshold"],
      [{ confidence: 0.2, category: "security", path: "legacy/hot/a.ts" }, "kept"],
      [{ severity: "low", category: "security", path: "legacy/hot/a.ts" }, "below-threshold"],
    ];
    const entries = cases.map(([fields]) => finding(fields));
    expect(fates(entries, { settings })).toEqual(cases.map(([, fate]) => fate));
  });

  test("suppressAdvisory drops the four advisory categories", () => {
    const entries = ["style", "maintainability", "docs", "test", "performance"].map((category) =>
      finding({ category }),
    );
    expect(fates(entries, { settings: { suppressAdvisory: true } })).toEqual([...Array(4).fill("advisory"), "kept"]);
  });

  test("a phrase matches title, message or rule in any case, within its path", () => {
    const learnings = [{ phrase: "Magic Number" }, { phrase: "/sleep", path: "test/**" }];
    const entries = [
      finding({ title: "A magic number" }),
      finding({ message: "MAGIC NUMBER here" }),
      finding({ ruleId: "test/sleep", path: "test/a.ts" }),
      finding({ ruleId: "test/sleep" }),
    ];
    expect(fates(entries, { learnings })).toEqual(["learned", "learned", "learned", "kept"]);
  });

  test.for([
    ["log", "Anyone can login without a password", "kept"],
    ["log", "The catalog is empty", "kept"],
    ["log", "The token is written to the log.", "learned"],
    ["café", "Two cafés are listed", "kept"],
    ["c++", "Not valid c++17", "learned"],
    ["日志", "密码被写入日志文件", "learned"],
  ])("the phrase %j matches whole words: %j is %s", ([phrase, title, fate]) => {
    expect(fates([finding({ title })], { learnings: [{ phrase }] })).toEqual([fate]);
  });

  test("what a dismissal taught never hides a security, critical or built-in finding", () => {
    const learnings = [{ phrase: "unchecked", rule: "x/y" }];
    const variants = [{}, { ruleId: "x/z" }, { category: "security" }, { severity: "critical" }, { origin: "check" }];
    const entries = variants.map((fields) => finding({ title: "Unchecked input", ruleId: "x/y", ...fields }));
    expect(fates(entries, { learnings })).toEqual(["learned", "kept", "kept", "kept", "kept"]);
  });
});

test("the cap goes by severity, then confidence, and keeps the rest whole", () => {
  const [low, unsure, sure] = [finding({ severity: "low", confidence: 1 }), finding({ confidence: 0.6 }), finding()];
  const { findings, dropped } = run([low, unsure, sure], { settings: { maxFindings: 2 } });
  expect(findings).toEqual([sure, unsure]);
  expect(dropped).toMatchObject([{ ...low, reason: "over-cap" }]);
});

describe("with likelihoods", () => {
  const titles = (findings) => findings.map(({ title }) => title);
  const ranked = (title, severity, likelihood) => finding({ title, severity, likelihood });

  test("they choose who gets a place, and severity the order", () => {
    const entries = [
      ranked("a", "low", 0.9),
      ranked("b", "medium", 0.6),
      ranked("c", "medium", 0.7),
      ranked("d", "medium", 0.8),
    ];
    expect(titles(run(entries, { settings: { maxFindings: 3 } }).findings)).toEqual(["d", "c", "a"]);
    expect(titles(run(entries, { settings: { maxFindings: 3, ranking: "severity" } }).findings)).toEqual([
      "b",
      "c",
      "d",
    ]);
  });

  test("an unlikely finding is minor unless it is serious, unranked or posted, and still counts for the gate", () => {
    const entries = [ranked("a", "medium", 0.1), ranked("b", "high", 0.1), ranked("c", "low", null)];
    const earlier = [{ finding: ranked("d", "low", 0.1), placement: "posted" }];
    const { findings, dropped, gate } = run(entries, { earlier, settings: { failOnSeverity: "medium" } });
    expect(titles(findings)).toEqual(["b", "c", "d"]);
    expect(dropped).toMatchObject([{ title: "a", reason: "minor" }]);
    expect(gate.failures).toEqual([expect.stringContaining("2 findings")]);
  });
});

test.for([
  [100, {}, 8],
  [1000, {}, 12],
  [9000, {}, 20],
  [9000, { maxFindings: 8 }, 8],
  [9000, { ranking: "severity" }, 8],
])("the cap for %i lines under %j is %i", ([additions, settings, cap]: any) => {
  const files = [
    { outcome: "reviewed", additions, deletions: 0 },
    { outcome: "excluded", additions: 1e6, deletions: 0 },
  ];
  expect(
    run(
      Array.from({ length: 30 }, () => finding()),
      { settings, files },
    ).findings,
  ).toHaveLength(cap);
});

test("adding a candidate never turns a failing gate green", () => {
  const ids = ["a", "b", "c", "d", "e", "f", "g", "h"];
  const oneOf = fc.constantFrom;
  const account = fc.record({
    line: fc.nat(2),
    severity: oneOf("critical", "high", "medium", "low"),
    category: oneOf("correctness", "security", "docs"),
    rule: oneOf("x", "y", "general"),
    title: oneOf("Lost update", "Magic number", "Wrong total"),
    confidence: oneOf(0.3, 0.7, 1),
    proof: oneOf("confirmed", "latent", "unsettled", "unchecked"),
    origin: oneOf("model", "model", "check"),
    likelihood: oneOf(null, 0.1, 0.9),
    sameAs: fc.option(oneOf(...ids)),
    differentFrom: fc.subarray(ids, { maxLength: 2 }),
    dismissed: fc.boolean(),
  });
  const settings = fc.record({
    failOnSeverity: oneOf("critical", "high", "medium"),
    suppressAdvisory: fc.boolean(),
    maxFindings: fc.nat(2),
  });
  const build = ({ line, rule, sameAs, differentFrom, dismissed, ...fields }, index) => {
    const place = { startLine: line, endLine: line };
    const words = { id: ids[index], ruleId: `${fields.category}/${rule}`, message: fields.title };
    return { finding: finding({ ...fields, ...place, ...words }), sameAs, differentFrom, dismissed };
  };
  let failing = 0;
  const property = fc.property(
    fc.array(account, { minLength: 2, maxLength: 8 }),
    fc.nat(3),
    settings,
    (all, old, chosen) => {
      const [added, ...others] = all.map(build);
      const earlier = others.slice(0, old).map(({ finding: each, dismissed }) => ({ finding: each, dismissed }));
      const options = { earlier, settings: chosen, learnings: [{ phrase: "magic number" }] };
      if (run(others.slice(old), options).gate.exitCode !== 1) return;
      failing++;
      expect(run([added, ...others.slice(old)], options).gate.exitCode).toBe(1);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 30 * Number(process.env.PROPERTY_RUNS ?? 100) });
  expect(failing).toBeGreaterThan(100);
});
