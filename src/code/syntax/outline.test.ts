import { expect, test } from "vitest";
import { headerOf, qualifiedName } from "./declaration.ts";
import { outlineOf } from "./outline.ts";
import { withTree } from "./parse.ts";

test.each([
  [
    "a.ts",
    "export class A {\n  size = 0;\n  f() {\n    const local = 1;\n  }\n}\n",
    "type A 1-6, value A.size 2-2, function A.f 3-5",
  ],
  ["a.tsx", "export const View = () => (\n  <p />\n);\n", "function View 1-3"],
  ["a.js", "const x = require('x');\nReply.prototype.send = function () {\n};\n", "function Reply.send 2-3"],
  [
    "a.py",
    "class A:\n    @cached\n    def f(self):\n        self.n = 1\n",
    "type A 1-4, function A.f 2-4, value A.n 4-4",
  ],
  [
    "a.go",
    "package p\ntype T struct {\n\tn int\n}\nfunc (t *T) F() {\n}\n",
    "type T 2-4, value T.n 3-3, function T.F 5-6",
  ],
  ["A.java", "interface A {\n  int K = 1;\n  void f();\n}\n", "type A 1-4, value A.K 2-2, prototype A.f 3-3"],
  ["a.rb", "class A\n  attr_reader :n\n  def self.ok?\n  end\nend\n", "type A 1-5, value A.n 2-2, function A.ok? 3-4"],
  ["a.rs", "impl<T> Drop for S<T> {\n    #[inline]\n    fn drop() {}\n}\n", "scope S 1-4, function S.drop 2-3"],
  ["macro.rs", "cfg_io! {\n    pub fn f() {\n        g();\n    }\n}\n", "function f 2-4"],
  ["a.c", "#define N 1\nint g(void);\nstatic char *\nf(int a)\n{\n}\n", "value N 1-1, prototype g 2-2, function f 3-6"],
  ["a.cpp", "template <class T>\nvoid A<T>::f() {\n}\n", "function A.f 1-3"],
  ["a.cs", "class A {\n  int n = 1;\n  void F() {\n  }\n}\n", "type A 1-5, value A.n 2-2, function A.F 3-4"],
  ["a.php", "<?php\nclass A {\n  private $n;\n  function f() {}\n}\n", "type A 2-5, value A.n 3-3, function A.f 4-4"],
  ["a.sh", "N=1\nf() {\n  local x=1\n}\n", "value N 1-1, function f 2-4"],
  [
    "a.kt",
    "class A {\n  fun f(\n    a: Int,\n  ): Int {\n    if (a) {\n    }\n  }\n}\n",
    "type A 1-8, function A.f 2-7",
  ],
  ["a.yml", "jobs:\n  test:\n    name: x\non: push\n", "scope jobs 1-3, scope jobs.test 2-3"],
])("outlines %s", async (path, text, expected) => {
  const { declarations } = await outlineOf(path, text);
  const described = declarations.map(
    (unit) => `${unit.kind} ${qualifiedName(unit)} ${unit.firstLine}-${unit.lastLine}`,
  );
  expect(described.join(", ")).toBe(expected);
});

test("knows a function's comment and signature, and the file's imports", async () => {
  const text = "import {\n  a,\n} from 'a';\n/**\n * Why.\n */\nfunction f(\n  a,\n) {\n  a();\n}\n";
  const { declarations, imports } = await outlineOf("a.js", text);
  expect([declarations[0].commentLine, headerOf(declarations[0]), imports]).toEqual([4, [7, 9], [[1, 3]]]);
});

test("outlines a file that is too large to parse by its indentation", async () => {
  const text = `def f():\n    pass\n# ${"x".repeat(600_000)}\n`;
  expect(await withTree("a.py", text, () => "parsed")).toBeUndefined();
  expect((await outlineOf("a.py", text)).declarations).toMatchObject([{ name: "f", lastLine: 2 }]);
});

test("outlines absurdly deep code by its indentation, which knows no callbacks", async () => {
  const nested = (depth) => outlineOf("a.js", "f(() => {\n".repeat(depth) + "});\n".repeat(depth));
  expect((await nested(3)).declarations).toHaveLength(3);
  expect((await nested(1000)).declarations).toEqual([]);
});
