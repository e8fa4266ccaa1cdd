import fc from "fast-check";
import MarkdownIt from "markdown-it";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { sampleFile, sampleFinding, sampleReview } from "../../test/support/sample-review.ts";
import { renderCodeQuality } from "./code-quality.ts";
import { renderJson } from "./json.ts";
import { findingComment } from "./markdown-parts.ts";
import { renderMarkdown } from "./markdown.ts";
import { renderPlanMarkdown } from "./plan-markdown.ts";
import { renderPlanTerminal } from "./plan-terminal.ts";
import { renderSarif } from "./sarif.ts";
import { renderTerminal } from "./terminal.ts";

const markdown = new MarkdownIt({ html: true, linkify: true });
markdown.linkify.set({ fuzzyLink: false });

const troubled = sampleReview({
  status: "incomplete",
  findings: [],
  dropped: [
    { title: "Guess", reason: "unverified", detail: "timed out" },
    { title: "Nit", reason: "learned", detail: "a phrase" },
  ],
  files: [
    sampleFile("big.ts", { outcome: "failed", reason: "model-error", unreadRanges: [[40, 90]] }),
    sampleFile("yarn.lock", { outcome: "excluded", reason: "lockfile" }),
  ],
  passes: [1, 2, 3].map((tokens) => ({ files: ["big.ts"], tokens, oversized: true })),
});

describe.each([renderTerminal, renderMarkdown])("%o", (render) => {
  test("shows a finding", () => expect(render(sampleReview())).toMatchSnapshot());

  test("says when nothing was asked anew, and does not call a review by file large", () => {
    const usage = { ...troubled.usage, calls: 0, costUsd: 0 };
    const report = render(sampleReview({ usage, passes: troubled.passes, packing: "per-file" }));
    expect(report).toContain("every reply came from the cache");
    expect(report).toContain("Reviewed file by file, in 3 passes.");
    expect(render({ ...troubled, usage })).not.toContain("from the cache");
  });

  test("an incomplete review says so first, names every gap and never looks clean", () => {
    const report = render(troubled, { showDropped: true });
    expect(report.split("\n")[0]).toContain("Incomplete review");
    expect(report).not.toMatch(/No findings|✓|\$0/);
    expect(report).toContain("Large diff — reviewed in 3 passes.");
    for (const fact of [
      "40-90",
      "yarn.lock",
      "oversized",
      "timed out",
      "1 finding suppressed",
      "1 candidate withheld",
    ]) {
      expect(report).toContain(fact);
    }
  });

  test("an empty change says so", () => {
    expect(render(sampleReview({ findings: [], files: [] }))).toContain("the change is empty");
  });
});

test("the terminal report fits a narrow screen, and has colour only when asked", () => {
  const lines = renderTerminal(sampleReview({ summary: "漢字".repeat(30) }), { width: 30 }).split("\n");
  expect(lines.filter((line) => stringWidth(line) > 30 || line.includes("\x1b"))).toEqual([]);
  expect(renderTerminal(sampleReview(), { color: true })).toContain("\x1b[32mreturn user?.name;");
});

test("a long line of code breaks between words, and one of evidence is clipped", () => {
  const snippet = "return accounts.filter((account) => account.isActive).map(describeAccount);";
  const evidence = [{ path: "b.ts", startLine: 3, endLine: 3, snippet }];
  const review = sampleReview({ findings: [sampleFinding({ snippet, endLine: 9, suggestion: null, evidence })] });
  expect(renderTerminal(review, { width: 44 }).match(/^.*│.*$/gm)).toEqual([
    "  9 │ return accounts.filter((account) =>",
    "  ↳ │   account.isActive)",
    "  ↳ │   .map(describeAccount);",
    "  3 │ return accounts.filter((account) => a…",
  ]);
});

test("a suggestion loses nothing to the screen's width", () => {
  const code = fc.array(fc.constantFrom("a", "name", " ", ".", "(", ",", "漢", "👍🏽"), { minLength: 1, maxLength: 90 });
  const property = fc.property(code, fc.integer({ min: 20, max: 60 }), (parts, width) => {
    const suggestion = `x${parts.join("")}`;
    const report = renderTerminal(sampleReview({ findings: [sampleFinding({ suggestion })] }), { width });
    const rows = report.match(/^ +(?:\d+|↳) \+ .*$/gm)!;
    expect(rows.filter((row) => stringWidth(row) > width)).toEqual([]);
    expect(rows.join("").replace(/[\d↳+ ]/g, "")).toBe(suggestion.replaceAll(" ", ""));
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 50) });
});

test("a warning's commands and addresses can be copied", () => {
  const copied = [
    "git fetch --unshallow",
    "https://llm.test/v1?a_b=1&c=%20",
    "GITEA_URL=http://g.test",
    "src/**",
    "@scope/x",
  ];
  const [command, address, assignment, glob, name] = copied;
  const message = `Run \`${command}\`, see (${address}), set ${assignment}, leave out "${glob}" or install ${name}.`;
  const review = sampleReview({ findings: [], warnings: [{ code: "any", message }] });
  for (const text of copied) {
    expect(renderMarkdown(review)).toContain(`\`${text}\``);
    expect(renderTerminal(review, { width: 24 })).toContain(text);
  }
});

test.each([renderPlanTerminal, renderPlanMarkdown])("%o shows a cap that is not rounded down", (render) => {
  const estimate = { inputTokens: 9, outputTokens: 9, costUsd: 0.05, smallestCapUsd: 0.121 };
  const plan = render({ ...troubled, estimate, packingReason: "It is the default.", blindSpot: "Bugs across passes." });
  for (const fact of ["$0.13", "Pass 3", "yarn.lock", "Bugs across passes."]) expect(plan).toContain(fact);
});

test("SARIF fingerprints outlast a move and tell findings on one line apart", () => {
  const resultsAt = (startLine) => {
    const finding = sampleFinding({ path: "a b#.ts", startLine, endLine: startLine });
    const review = sampleReview({ findings: [finding], dropped: [{ ...finding, title: "Other", reason: "over-cap" }] });
    return JSON.parse(renderSarif(review)).runs[0].results;
  };
  const hashesAt = (line) => resultsAt(line).map((result) => result.partialFingerprints.primaryLocationLineHash);
  expect(new Set(hashesAt(3)).size).toBe(2);
  expect(hashesAt(30)).toEqual(hashesAt(3));
  expect(resultsAt(3)[0].locations[0].physicalLocation.artifactLocation.uri).toBe("a%20b%23.ts");
});

test("SARIF and Code Quality show an incomplete review", () => {
  expect(JSON.parse(renderSarif(troubled)).runs[0].invocations[0].executionSuccessful).toBe(false);
  const names = JSON.parse(renderCodeQuality(troubled)).map((issue) => issue.check_name);
  expect(names).toEqual(["reticle/incomplete-review", "reticle/unread-file"]);
});

test("a one-click suggestion stays byte for byte", () => {
  const suggestion = "\t```\n::x ##[y] @z";
  const tokens = markdown.parse(findingComment(sampleFinding({ suggestion }), { suggestionTag: "suggestion" }), {});
  expect(tokens.filter(({ info }) => info === "suggestion").map(({ content }) => content)).toEqual([`${suggestion}\n`]);
});

test("strangers' text stays inert in every format", () => {
  const pieces =
    "@bob #12 /close :: ##[error] # [ ] <img> <!-- reticle ![a](b) https://a.io ` `` ``` ~~~ \\ | - 1. > * a &#64;";
  const piece = fc.constantFrom(...pieces.split(" "), " ", "    ", "\n", "\n", "\r", "\x1b[2J", "\u202e", "suggestion");
  const stranger = fc.array(piece, { maxLength: 12 }).map((parts) => parts.join(""));
  const property = fc.property(stranger, stranger, (text, path) => {
    const finding = sampleFinding({ title: text, message: text, snippet: text, suggestion: text, path, evidence: [] });
    const review = sampleReview({
      summary: text,
      findings: [finding],
      dropped: [{ ...finding, reason: "over-cap", detail: text }],
      files: [sampleFile(path, { outcome: "skipped", reason: "max-files" })],
      warnings: [{ code: "any", message: text }],
    });
    const page = renderMarkdown(review, { showDropped: true });
    const screen = renderTerminal(review, { showDropped: true, width: 24 });
    for (const report of [page, screen, renderJson(review), renderSarif(review), renderCodeQuality(review)]) {
      expect(report).not.toMatch(/^\s*::|##\[|[\r\x1b\u202e]/m);
    }
    expect(JSON.parse(renderJson(review))).toEqual(review);
    expect(page).not.toMatch(/<!--\s*reticle|^\/close/m);
    const html = markdown.render(page);
    expect(html).not.toContain("language-suggestion");
    expect(html.replace(/<code[^]*?<\/code>/g, "")).not.toMatch(/<(?:img|a|table|h1|!--)|@bob|#12/);
    expect(html).toContain("Cost: unknown");
    expect(html).toMatch(/output tokens\.<\/p>\n$/);
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 200) });
});
