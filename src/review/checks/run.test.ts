import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { diffOf, sourceOf } from "../../../test/support/codebase.ts";
import { createRepository } from "../../../test/support/repository.ts";
import { diffCommits, openCommits } from "../../adapters/git/commits.ts";
import { runChecks } from "./run.ts";

const RANDOM = createHash("sha512").update("checks").digest("base64").replace(/\W/g, "").slice(0, 36);
const TOKEN = `ghp${"_"}${RANDOM}`;
const CONFLICT = `${"<".repeat(7)} HEAD\na\n${"=".repeat(7)}\nb\n${">".repeat(7)} topic\n`;

async function check(before, after) {
  const { root, env, commit } = createRepository();
  const [base, head] = [commit(before), commit(after)];
  const files = await diffCommits({ cwd: root, env }, base, head);
  const source = openCommits({ cwd: root, env }, { base, head, trusted: base });
  return runChecks({ files, wholeDiff: files, source }).finally(() => source.close());
}

const places = (findings) => findings.map(({ path, startLine }) => `${path}:${startLine}`).sort();

test("an added secret is found and masked; a placeholder, a moved secret and a test's are not", async () => {
  const moved = `a = "ghp${"_"}${RANDOM.split("").reverse().join("")}"\n`;
  const findings = await check(
    { "old.py": `x = 1\n${moved}` },
    {
      "a.ts": `let a;\nconst token = "${TOKEN}";\n`,
      ".env": `PORT=80\nDB_PASSWORD=${RANDOM.slice(5, 20)}1\n`,
      ".env.production": "PORT=80\n",
      "README.md": `ghp${"_"}${"x".repeat(36)}\n`,
      "test/a.ts": `"${TOKEN}"\n`,
      "old.py": "x = 1\n",
      "new.py": moved,
    },
  );
  expect(places(findings)).toEqual([".env:2", "a.ts:2"]);
  expect(findings[1]).toMatchObject({ snippet: 'const token = "[REDACTED]";', inDiff: true, origin: "check" });
  expect(JSON.stringify(findings)).not.toMatch(new RegExp(`${RANDOM.slice(6, 12)}|DB_PASSWORD`));
});

test("a word in a production path does not hide a secret", async () => {
  const production = [
    "src/main/java/com/example/App.java",
    "app/cases/views.py",
    "dist/app.js",
    "app/api/test/route.ts",
    "src/demo-mode.ts",
    "lib/samples/load.rb",
    "fix.patch",
  ];
  const tests = ["src/test/java/AppTest.java", "a_test.go", "src/a.spec.ts", "pkg/testdata/a.txt", "examples/a.py"];
  const findings = await check({}, Object.fromEntries([...production, ...tests].map((path) => [path, `"${TOKEN}"\n`])));
  expect(findings.map(({ path }) => path).sort()).toEqual(production.sort());
});

test("generated files are checked for secrets alone, and a dump's last finding counts the rest", async () => {
  const dump = Array.from({ length: 50 }, (_, index) => `${TOKEN.slice(0, -2)}${index + 10}\n`).join("");
  const generated = [diffOf("dump.sql", undefined, CONFLICT + dump)];
  const findings = await runChecks({ files: [], secretsOnly: generated, wholeDiff: generated, source: sourceOf({}) });
  expect(findings.map(({ ruleId }) => ruleId)).toEqual(Array(20).fill("security/added-secret"));
  expect(findings.filter(({ message }) => message.includes("30 more secrets"))).toHaveLength(1);
});

test("conflict markers are found once a file, but not where they are quoted", async () => {
  const findings = await check(
    { "a.json": "{}\n" },
    {
      "a.json": CONFLICT,
      "a.ts": `let a;\n${CONFLICT}${CONFLICT}`,
      "half.go": `x\n${">".repeat(7)} topic\n`,
      "guide.md": `Title\n=======\n\`\`\`\n${CONFLICT}\`\`\`\n`,
      "string.py": `s = """\n${CONFLICT}"""\n`,
      "here.sh": `cat <<EOF\n${CONFLICT}EOF\n`,
    },
  );
  expect(places(findings)).toEqual(["a.json:1", "a.ts:2", "half.go:2"]);
});

test("a bidirectional control is found in code, but not in right-to-left text or a bare literal", async () => {
  const findings = await check(
    {},
    {
      "a.js": 'if (role != "user\u202e \u2066// admin\u2069 \u2066") {}\n',
      "hebrew.js": 'say("\u202b\u05e9\u05dc\u05d5\u05dd\u202c");\n',
      "table.js": 'const RLO = "\u202e";\n',
      "locales/ar.yml": "a: b\u202b\n",
    },
  );
  expect(places(findings)).toEqual(["a.js:1"]);
});

test("a data file that stops parsing is found; dialects and templates are not", async () => {
  const json = '{\n  "a": 1\n}\n';
  const cases = {
    "comma.json": [json, '{\n  "a": 1,\n}\n'],
    "missing.json": [json, '{\n  "a": 1\n  "b": 2\n}\n'],
    "open.yml": ["a: [1]\n", "a: [1\n"],
    "second.yml": ["a: 1\n---\nb: 1\n", "a: 1\n---\nb: c: d\n"],
    "tsconfig.json": [json, '{\n  // why\n  "a": 1,\n}\n'],
    "already.json": ["{ a\n", "{ b\n"],
    "fixtures/a.json": [json, "{\n"],
    "chart.yaml": ["a: 1\n", "{{- if .x }}\na: 1\n{{- end }}\n"],
    "tags.yml": ["a: 1\n", "a: !Ref b\na: 2\n---\nc: 1\n"],
    "loose.yml": ["a:\n  b: [1]\n", "a:\n  b: [\n1]\n"],
  };
  const side = (index) => Object.fromEntries(Object.entries(cases).map(([path, texts]) => [path, texts[index]]));
  expect(places(await check(side(0), side(1)))).toEqual([
    "comma.json:2",
    "missing.json:2",
    "open.yml:1",
    "second.yml:3",
  ]);
});

test("JavaScript imports of what the change took away are found", async () => {
  const findings = await check(
    {
      "src/a.ts": "export const kept = 1;\nexport function load() {}\n",
      "src/name.ts": 'import {\n  kept,\n  load,\n} from "./a.js";\n',
      "src/gone/index.ts": "export default 1;\n",
      "src/file.ts": 'export { default } from "./gone";\n',
      "src/c.js": "module.exports = { one, two };\n",
      "src/common.js": 'const { two } = require("./c");\n',
    },
    {
      "src/a.ts": "export const kept = 1;\nexport function fetch() {}\n",
      "src/gone/index.ts": null,
      "src/c.js": "module.exports = { one };\n",
    },
  );
  expect(places(findings)).toEqual(["src/common.js:1", "src/file.ts:1", "src/name.ts:3"]);
  expect(findings[2]).toMatchObject({ inDiff: false, evidence: [{ path: "src/a.ts", startLine: 2, side: "LEFT" }] });
});

test("JavaScript imports that still work are left alone", async () => {
  const declared = (name) => `export const ${name} = 1;\n`;
  const findings = await check(
    {
      ...Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [`${name}.js`, declared(name)])),
      "use.ts": `import { a } from "./a";\nimport { b } from "./b";\nimport { c } from "./c.js";\nimport { d } from "./d";
        try { require("./e"); } catch {}\nconst text = \`import "./e"\`;\n`,
    },
    {
      "a.js": 'export * from "./z";\n',
      "b.js": 'export { z as b } from "./z";\n',
      "c.js": null,
      "c.ts": declared("c"),
      "d.js": null,
      "d/index.js": declared("d"),
      "e.js": null,
    },
  );
  expect(findings).toEqual([]);
});

test("Python imports are followed through packages, and guarded or dynamic ones left alone", async () => {
  const findings = await check(
    {
      "src/app/__init__.py": "",
      "src/app/db.py": "def load():\n    pass\nLIMIT = 1\n",
      "src/app/old.py": "x = 1\n",
      "src/app/lazy.py": "y = 1\n",
      "src/app/name.py": "from .db import LIMIT, load\n",
      "src/app/sub.py": "from . import old\n",
      "tests/file.py": "import app.old\n",
      "src/app/fine.py": "from app.lazy import y\ntry:\n    from .db import load\nexcept ImportError:\n    pass\n",
    },
    {
      "src/app/db.py": "def fetch():\n    pass\nif True:\n    LIMIT = 2\n",
      "src/app/old.py": null,
      "src/app/lazy.py": "def __getattr__(name):\n    pass\n",
    },
  );
  expect(places(findings)).toEqual(["src/app/name.py:1", "src/app/sub.py:1", "tests/file.py:1"]);
});
