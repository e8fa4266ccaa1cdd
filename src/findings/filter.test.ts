import { describe, expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../settings/settings.ts";
import { filter } from "./filter.ts";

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
    ...place,
    ...rating,
    ...fields,
  };
}

function run(entries, { settings = {}, learnings = [], earlier = [] }: any = {}) {
  const upheld = entries.map((entry) => (entry.finding ? entry : { finding: entry }));
  return filter(upheld, earlier, { settings: { ...DEFAULT_SETTINGS, ...settings }, learnings });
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
    for (const weak of [{ proof: "latent" }, { proof: "unchecked" }, { confidence: 0.1 }]) {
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
    expect(fates(entries, { settings })).toEqual(["duplicate", "kept"]);
  });

  test("the verifier's word joins distant findings, through a chain", () => {
    const [a, b, c] = [0.9, 0.8, 0.7].map((confidence) => finding({ confidence }));
    expect(fates([a, { finding: b, sameAs: a.id }, { finding: c, sameAs: b.id }])).toEqual([
      "kept",
      "duplicate",
      "duplicate",
    ]);
  });

  test("without the verifier's word, a worse finding under another rule repeats nothing", () => {
    const place = { startLine: 7, endLine: 7 };
    const old = finding({ ...place, severity: "medium", ruleId: "correctness/old" });
    const earlier = [{ finding: old, dismissed: true }];
    const fateOf = (fields) => fates([finding({ ...place, ...fields })], { earlier })[0];
    expect(fateOf({ severity: "critical", ruleId: "correctness/other" })).toBe("kept");
    expect(fateOf({ severity: "critical", ruleId: "correctness/old" })).toBe("dismissed");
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
