import { expect, test } from "vitest";
import { codebaseOf, diffOf, sourceOf } from "../../../test/support/codebase.ts";
import { createCodebase } from "./codebase.ts";
import { trySuggestion } from "./suggestion.ts";

const CODE = "function f(a) {\n  start();\n  use(a);\n  finish();\n}\n";
const PLACE = { path: "a.js", side: "RIGHT" as const, startLine: 3, endLine: 3, snippet: "  use(a);" };
const WITH_FILE = codebaseOf({}, { "a.js": CODE });
const BARE_DIFF = createCodebase(sourceOf({}), [diffOf("a.js", undefined, CODE)]);

test.each([
  ["a plain fix", "  use(b);\n", "  use(b);"],
  ["a deletion", "", ""],
  ["a fenced fix", "```js\n  use(b);\n```", "  use(b);"],
  ["a uniformly lost indent", "if (a) {\n  use(a);\n}", "  if (a) {\n    use(a);\n  }"],
  ["no change", "use(a); ", null],
  ["a first line that alone lost its indent", "check(a);\n  use(a);", null],
  ["another depth", "      use(b);", null],
  ["tabs among spaces", "  check(a);\n\t\tuse(a);", null],
  ["the line above", "  start();\n  use(b);", null],
  ["the line below", "  use(b);\n  finish();", null],
  ["a syntax error", "  use(a +);", null],
  ["a redaction", "  use('[REDACTED]');", null],
])("judges %s, with or without the file", async (_, suggestion, expected) => {
  expect(await trySuggestion(WITH_FILE, PLACE, suggestion)).toBe(expected);
  expect(await trySuggestion(BARE_DIFF, PLACE, suggestion)).toBe(expected);
});

test.each([{ side: "LEFT" as const }, { endLine: 9 }, { path: "absent.js" }, { snippet: "  use('[REDACTED]');" }])(
  "offers nothing for %j",
  async (fields) => {
    expect(await trySuggestion(WITH_FILE, { ...PLACE, ...fields }, "  use(b);")).toBeNull();
  },
);

test.each([
  ["a.json", '{\n  "a": 1,\n  "b": 2\n}\n', '  "a": 3,', '  "a": 3'],
  ["a.yml", "a:\n  b: 1\n", "  b: 2", '  b: "2'],
  ["a.kt", "fun f() {\n  g(1)\n}\n", "  g(2)", "  g(2"],
])("checks the syntax of %s", async (path, text, sound, broken) => {
  const onLine2 = (suggestion) =>
    trySuggestion(codebaseOf({ [path]: text }), { ...PLACE, path, startLine: 2, endLine: 2 }, suggestion);
  expect([await onLine2(sound), await onLine2(broken)]).toEqual([sound, null]);
});

/** The lines between » and « are replaced. */
function attempt(path, marked, suggestion) {
  const [above, snippet] = marked.split(/[»«]/);
  const startLine = above.split("\n").length;
  const place = {
    path,
    side: "RIGHT" as const,
    startLine,
    endLine: startLine + snippet.split("\n").length - 1,
    snippet,
  };
  return trySuggestion(codebaseOf({ [path]: marked.replace(/[»«]/g, "") }), place, suggestion);
}

const SCRIPT = "cd /srv\n»rm -rf $DIR/cache«\n";
const MAKE = "»build: a.c\n\tcc a.c«\n";
const LOOP = "for a in b:\n    use(a)\n»    done(a)«\n";
const BLOCK = "function f(a) {\n»  start();\n  use(a);\n  finish();«\n}\n";

test.each([
  ["a lost backslash", "a.js", "»ok = /^\\d{4}$/;«\n", "ok = /^d{5}$/;"],
  ["a lost backslash, moved", "a.py", '»ok = r"a\\.b"«\n', 'ok = r"^a.b$"'],
  ["a lost backslash in new code", "a.js", "»ok = check(s);«\n", "ok = /^d+$/.test(s);"],
  ["a doubled backslash", "a.js", "»ok = /^\\d{4}$/;«\n", "ok = /^\\\\d{5}$/;"],
  ["a backspace for a word boundary", "a.js", "»ok = /a/;«\n", "ok = /\ba/;"],
  ["a line break for its escape", "a.sh", '»printf "a\\n"«\n', 'printf "b\n"'],
  ["an escape for a line break", "a.sh", SCRIPT, "if true; then\\n  rm -rf cache\\nfi"],
  ["entities", "a.sh", "»a && b«\n", "a &amp;&amp; c"],
  ["typographic quotes", "a.sh", '»rm "$A"«\n', "rm -f “$A”"],
  ["an elision", "a.js", BLOCK, "  begin();\n  // ... existing code ...\n  finish();"],
  ["an elision in words", "a.js", BLOCK, "  begin();\n  /* rest of the function stays */"],
  ["a bare ellipsis", "a.py", LOOP, "    check(a)\n    ..."],
  ["a comment for code", "a.js", BLOCK, "  // TODO: validate a"],
  ["a sentence", "a.sh", SCRIPT, "Quote the variable to prevent word splitting."],
  ["a sentence with code", "a.sh", SCRIPT, 'Use "$DIR" instead of $DIR'],
  ["a sentence in small letters", "a.sh", SCRIPT, "quote the variable"],
  ["a short order", "Dockerfile", "»USER root«\n", "Drop privileges"],
  ["a sentence before the fix", "a.sh", SCRIPT, 'Change it to:\nrm -rf "$DIR/cache"'],
  ["N/A", "a.py", LOOP, "N/A"],
  ["None", "a.sh", SCRIPT, "None"],
  ["inline code marks", "a.sh", SCRIPT, '`rm -rf "$DIR/cache"`'],
  ["a diff", "a.sh", SCRIPT, '-rm -rf $DIR/cache\n+rm -rf "$DIR/cache"'],
  ["an old mask", "a.sh", SCRIPT, "login [REDACTED-OLD]"],
  ["lost bytes", "a.js", '»say("caf\ufffd", 1);«\n', 'say("café", 2);'],
  ["spaces in a recipe", "Makefile", MAKE, "build: a.c\n    cc -O2 a.c"],
  ["a recipe without its tab", "a.mk", MAKE, "build: a.c\ncc -O2 a.c"],
  ["spaces in a new recipe", "Makefile", "»build:«\n", "build:\n    cc a.c"],
  ["Python moved to column 0", "a.py", LOOP, "done(b)"],
  ["YAML moved to column 0", "a.yml", "a:\n  b: 1\n»  c: 1«\n", "c: 2"],
  ["a Python block without its opening", "a.py", "»if a:«\n    use(a)\n", "check(a)"],
  ["tabs in a file of spaces", "a.py", "def g():\n    pass\n»x = 1«\n", "if a:\n\tx = 1"],
  ["a notebook", "a.ipynb", '[\n»"x = 1"«\n]\n', '"x = 2"'],
  ["a lone carriage return", "a.sh", SCRIPT, "cd a\rrm b"],
])("withholds %s", async (_, path, marked, suggestion) => {
  expect(await attempt(path, marked, suggestion)).toBeNull();
});

test.each([
  ["a.js", "»ok = /^\\d{4}$/;«\n", "ok = /^\\d{5}$/;"],
  ["a.js", "»say('a');«\n", 'say("a\\n", b);'],
  ["a.js", BLOCK, '  // Copy, since the caller keeps it.\n  use({ ...a }, "Loading...");'],
  ["a.js", "»f = (a) => a;«\n", "f = (a, ...rest) => rest;"],
  ["a.js", "»x = s;«\n", 'x = s.replaceAll("&", "&amp;");'],
  ["a.go", "package a\n\nfunc f() {\n»\tg(a)«\n}\n", "\tg(a...)"],
  ["a.py", "»a: tuple[int] = f()«\n", "a: tuple[int, ...] = f()"],
  ["a.py", LOOP, "    if a is not None:\n        done(a)"],
  ["a.sh", SCRIPT, 'rm -rf "${DIR:?}/cache"'],
  ["a.sh", SCRIPT, 'echo Removing the cache\nrm -rf -- "$DIR/cache"'],
  ["a.rb", "»save(a)«\n", "save(a) unless a.nil?"],
  ["a.sql", "»select * from a«\n", "select id from a order by id"],
  ["a.kt", "»val a = b!!«\n", "val a = b ?: return"],
  ["a.yml", "a:\n»  b: 1«\n", "  b: Run the tests"],
  ["a.md", "»It run fast.«\n", "It runs as fast as the disk allows."],
  ["Makefile", MAKE, "build: a.c b.h\n\tcc -O2 \\\n  a.c"],
])("offers a good fix to %s: %j", async (path, marked, suggestion) => {
  expect(await attempt(path, marked, suggestion)).toBe(suggestion);
});

test("Python is indented again only where column 0 could not be meant", async () => {
  expect(await attempt("a.py", `${LOOP}    more(a)\n`, "done(b)")).toBe("    done(b)");
});

test("a suggestion for a file with CRLF holds no carriage return", async () => {
  expect(await attempt("a.js", "a();\r\n»b();«\r\n", "c();\r\nd();\r\n")).toBe("c();\nd();");
});

test.each([
  ["a.js", "class A {\n", "  m(a) {\n    use(a);\n  }\n", "}\n", "    use(b);", "    use(b) }"],
  ["a.py", "class A:\n", "  def m(a):\n    use(a)\n\n", "", "    use(b)", "    use(b +)"],
])("checks the syntax in the middle of a long %s", async (path, opening, method, closing, sound, broken) => {
  const marked = opening + method.repeat(200) + method.replace(/ +use.*/, "»$&«") + method.repeat(200) + closing;
  expect([await attempt(path, marked, sound), await attempt(path, marked, broken)]).toEqual([sound, null]);
});
