import { expect, test } from "vitest";
import { locateEvidence, locateQuote, type QuoteClaim } from "./locate.ts";
import { mapRange } from "./map-range.ts";
import { parseDiff } from "./parse.ts";
import { versionOn } from "./versions.ts";

const after = `const discount = 10;
cleanUp();
function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price * item.count;
    log(...item.notes);
  }
  cleanUp();
  return sum;
}
retry();
a();
b();
c();
retry();
`;
const [file] = parseDiff(`--- a/x.js
+++ b/x.js
@@ -4,6 +4,6 @@
   let sum = 0;
   for (const item of items) {
-    if (!item) continue;
-    sum += item.price;
+    sum += item.price * item.count;
+    log(...item.notes);
   }
   cleanUp();
`);
const where = { file, read: async (side) => (side === "RIGHT" ? after : versionOn("LEFT", file, after)) };
const claim = (quote, rest = {}): QuoteClaim => ({
  side: "RIGHT",
  startLine: undefined,
  endLine: undefined,
  quote,
  ...rest,
});

test.each([
  ["other whitespace and CRLF", "sum+=item.price\r\n\t* item.count ;\r\n", {}, [6, 6], { exact: true }],
  [
    "the finder's gutter",
    " 5   for (const item of items) {\n+6     sum += item.price * item.count;",
    {},
    [5, 6],
    { exact: true },
  ],
  ["the verifier's gutter", "4 |   let sum = 0;", {}, [4, 4], { snippet: "  let sum = 0;" }],
  ["a marker", "+    log(...item.notes);", {}, [7, 7], { exact: true }],
  ["a code fence", "```js\nlet sum = 0;\n```", {}, [4, 4], {}],
  ["part of a line", "item.count", { startLine: 90 }, [6, 6], {}],
  ["an elided middle", "let sum = 0;\n// ...\nlog(...item.notes);", {}, [4, 7], { exact: false }],
  ["an ellipsis in a line", "for (const ... of items) {", {}, [5, 5], { exact: false }],
  [
    "both sides at once",
    "-7     sum += item.price;\n+6     sum += item.price * item.count;",
    {},
    [6, 6],
    { exact: false },
  ],
  ["both sides, with a gap", "-    if (!item) continue;\n+    log(...item.notes);", {}, [6, 7], { exact: false }],
  ["a removed line claimed as new", "if (!item) continue;", {}, [6, 6], { side: "LEFT" }],
  ["an added line claimed as old", "log(...item.notes);", { side: "LEFT" }, [7, 7], {}],
  ["an unchanged line claimed as old", "let sum = 0;", { side: "LEFT" }, [4, 4], {}],
  ["a line outside the diff", "return sum;", {}, [10, 10], { inDiff: false }],
  ["a twin in the diff", "cleanUp();", { startLine: 3 }, [9, 9], {}],
  ["a twin on the very line stated", "cleanUp();", { startLine: 2 }, [2, 2], { inDiff: false }],
  ["the clearly nearer twin", "retry();", { startLine: 17 }, [16, 16], { inDiff: false }],
  [
    "a range that leaves its hunk",
    "}\ncleanUp();\nreturn sum;",
    {},
    [8, 9],
    { exact: false, snippet: "  }\n  cleanUp();" },
  ],
  ["fewer lines than claimed", "let sum = 0;", { startLine: 4, endLine: 7 }, [4, 4], { exact: false }],
])("places %s", async (_, quote, rest, [startLine, endLine], more) => {
  const located = await locateQuote(claim(quote, rest), where);
  expect(located).toMatchObject({ found: true, side: "RIGHT", inDiff: true, startLine, endLine, ...more });
});

test.each([
  [" \n", {}, "blank", "blank"],
  ["...", {}, "absent", "not in the file"],
  ["invented();", { startLine: 6 }, "absent", "not in the file"],
  ["db.query('SELECT ' + item.price);", { startLine: 6 }, "absent", "not in the file"],
  ["count = 1", {}, "near", "not in the file"],
  ["sum += item.price * item.counts;", {}, "near", "much like it"],
  ["for (let item of items) {\n  sum += item.price * item.count;", {}, "near", "much like it"],
  ["retry();", { startLine: 14 }, "ambiguous", "2 places"],
  ["retry();", {}, "ambiguous", "2 places"],
])("does not place %j %j", async (quote, rest, cause, words) => {
  const detail = expect.stringContaining(words);
  expect(await locateQuote(claim(quote, rest), where)).toEqual({ found: false, cause, detail });
});

const inFile = (...lines) => ({ file: undefined, read: async () => lines.join("\n") });

test.each([
  ["lost backslashes", "ok = /^\\d{4}$/.test(s);", "ok = /^d{4}$/.test(s);"],
  ["doubled backslashes", "ok = /^\\d{4}$/.test(s);", "ok = /^\\\\d{4}$/.test(s);"],
  ["a path without its backslashes", 'open("C:\\new\\temp")', 'open("C:newtemp")'],
  ["escapes that JSON read", 'split(/\\bx\\s/, "a\\n\\tb")', 'split(/\bxs/, "a\n\tb")'],
  ["an escaped line break", "if (a) {\n  b();", "if (a) {\\n  b();"],
  ["entities", "if (a && b < 'c') {", "if (a &amp;&amp; b &lt; &#39;c&#x27;) {"],
  ["decoded entities", "<b>Q&amp;A</b>", "<b>Q&A</b>"],
  ["other quote marks", "say('hi', 'you')", 'say("hi", “you”)'],
  ["escaped quote marks", 'say("hi")', 'say(\\"hi\\")'],
  ["unicode escapes", 'say("café <b>")', 'say("caf\\u00e9 \\u003cb\\u003e")'],
  ["a gutter as well", "a && b;", "L2: a &amp;&amp; b;"],
])("places a quote with %s, but not for a suggestion", async (_, code, quote) => {
  const located = await locateQuote(claim(quote), inFile("start();", code, "end();"));
  expect(located).toMatchObject({ found: true, startLine: 2, snippet: code, exact: false });
});

test("lines that differ only in escaping are told apart by the quote or the line number, never by a guess", async () => {
  const twins = inFile("say('a');", "", 'say("a");');
  expect(await locateQuote(claim('say("a");'), twins)).toMatchObject({ startLine: 3, exact: true });
  expect(await locateQuote(claim("say(“a”);", { startLine: 1 }), twins)).toMatchObject({ startLine: 1 });
  expect(await locateQuote(claim("say(“a”);"), twins)).toMatchObject({ cause: "ambiguous" });
});

test("evidence is never clamped, and any of its twins will do", async () => {
  expect(await locateEvidence(claim("cleanUp();\nreturn sum;"), where)).toMatchObject({ startLine: 9, endLine: 10 });
  expect(await locateEvidence(claim("retry();"), { ...where, file: undefined })).toMatchObject({ startLine: 12 });
});

test.each([
  [[1, 2], [1, 2], false],
  [[3, 4], [5, 6], false],
  [[2, 3], [2, 5], true],
  [[7, 8], [9, 9], true],
])("maps old lines %j to %j", ([first, last], mapped, touched) => {
  const [shifted] = parseDiff("--- a/x\n+++ b/x\n@@ -2,0 +3,2 @@\n+a\n+b\n@@ -7,2 +8,0 @@\n-c\n-d\n");
  expect(mapRange(shifted, [first, last], "LEFT")).toEqual({ range: mapped, touched });
});
