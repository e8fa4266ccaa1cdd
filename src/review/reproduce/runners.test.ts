import { expect, test } from "vitest";
import { proposeRunner, testFilesFor } from "./runners.ts";

test.each([
  ["vitest", ["a.test.ts"], { devDependencies: { vitest: "4" } }],
  ["jest", ["__tests__/a.js"], { scripts: { test: "jest --ci" } }],
  ["node:test", ["test/a.js"], { scripts: { test: "node --import tsx --test" } }],
  ["pytest", ["tests/test_a.py", "tests/b_test.py", "docs/a.test.js"], { devDependencies: { jest: "30" } }],
  ["go test", ["go.mod", "a_test.go", "tools/make.py"], {}],
  ["cargo test", ["Cargo.toml", "src/lib.rs", "tools/make.py"], {}],
  [undefined, ["test/a.js", "testdata/go.mod"], { devDependencies: { mocha: "11", "jest-diff": "30" } }],
])("proposes %s", (name, paths, manifest) => {
  expect(proposeRunner(paths, JSON.stringify(manifest))?.name).toBe(name);
});

test("finds the tests that suit a command", () => {
  const paths = ["a.test.js", "tests/test_a.py", "test/fixtures/b.test.js", "spec/a_spec.rb", "latest.rb"];
  expect(testFilesFor("npx vitest run {file}", paths)).toEqual(["a.test.js"]);
  expect(testFilesFor("rspec {file}", paths.slice(2))).toEqual(["spec/a_spec.rb"]);
});
