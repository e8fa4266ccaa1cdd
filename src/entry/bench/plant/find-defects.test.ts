import { expect, test } from "vitest";
import { applyDefect, findDefects } from "./find-defects.ts";

async function plantAll(path, text, kind, added: any = [[1, 100]]) {
  const defects = (await findDefects(path, text, added)).filter((defect) => defect.kind === kind);
  return Promise.all(defects.map((defect) => applyDefect(path, text, defect)));
}

const FRAMES = {
  ts: "async function run() {\n%\n}\n",
  js: "async function run() {\n%\n}\n",
  py: "async def run():\n    %\n",
  go: "package a\nfunc run() {\n%\n}\n",
  java: "class A { void run() {\n%\n} }\n",
  rb: "def run\n%\nend\n",
  rs: "async fn run() {\n%\n}\n",
  c: "void run() {\n%\n}\n",
  cpp: "void run() {\n%\n}\n",
  cs: "class A { async void Run() {\n%\n} }\n",
  php: "<?php\nfunction run() {\n%\n}\n",
  sh: "run() {\n%\n}\n",
};
const ALIKE = ["ts", "js", "py", "go", "java", "rb", "rs", "c", "cpp", "cs"];

test.each([
  ...ALIKE.flatMap((language) => [
    [language, "flipped-comparison", "keep(a == b);", "keep(a != b);"],
    [language, "off-by-one", "keep(i < size);", "keep(i <= size);"],
    [language, "off-by-one", "keep(size - 1);", "keep(size);"],
    [language, "swapped-arguments", "copy(source, target);", "copy(target, source);"],
  ]),
  ["php", "flipped-comparison", "keep($a === $b);", "keep($a !== $b);"],
  ["php", "swapped-arguments", "copy($source, $target);", "copy($target, $source);"],
  ["py", "flipped-comparison", "keep(a is not None)", "keep(a is None)"],
  ["sh", "flipped-comparison", "[[ $a -eq 1 ]]", "[[ $a -ne 1 ]]"],
  ["ts", "dropped-await", 'log("é😀"); await save();', 'log("é😀"); save();'],
  ["py", "dropped-await", "await save()", "save()"],
  ["cs", "dropped-await", "await Save();", "Save();"],
  ["rs", "dropped-await", "save().await;", "save();"],
  ["ts", "dropped-null-check", "// Guests have none.\nif (!user) return;\n\ngreet(user);", "greet(user);"],
  ["js", "dropped-null-check", "keep(user && user.name);", "keep(user.name);"],
  ["py", "dropped-null-check", "if user is None:\n        return\n    greet(user)", "greet(user)"],
  ["go", "dropped-null-check", "if user == nil {\nreturn\n}\ngreet(user)", "greet(user)"],
  ["java", "dropped-null-check", "if (user == null) { return; }\ngreet(user);", "greet(user);"],
  ["rb", "dropped-null-check", "return unless user\ngreet(user)", "greet(user)"],
  ["rs", "dropped-null-check", "if user.is_none() { return; }\ngreet(user);", "greet(user);"],
  ["c", "dropped-null-check", "if(!user)\n  return;\ngreet(user);", "greet(user);"],
  ["cs", "dropped-null-check", "if (user is null) return;\nGreet(user);", "Greet(user);"],
  ["php", "dropped-null-check", "if ($user === null) { return; }\ngreet($user);", "greet($user);"],
  ["go", "dropped-error-return", "if err != nil {\nreturn err\n}\nsave()", "save()"],
  ["c", "dropped-error-return", "if(rc < 0)\n  return rc;\nsave();", "save();"],
  ["rs", "dropped-error-return", "save()?;", "save();"],
  ["ts", "dropped-error-return", "if (full) throw new Error();\r\nsave();", "save();"],
])("%s, %s: %j becomes %j", async (language, kind, sound, faulty) => {
  const framed = (code) => FRAMES[language].replace("%", () => code);
  expect(await plantAll(`a.${language}`, framed(sound), kind)).toEqual([framed(faulty)]);
});

test.each([
  ["ts", "dropped-await", "return await save();"],
  ["ts", "swapped-arguments", "Math.max(one, other);"],
  ["ts", "dropped-null-check", "if (!user) return;\ngreet(guest);"],
  ["ts", "dropped-null-check", "if (!user) return; else wave();\ngreet(user);"],
  ["ts", "flipped-comparison", '// a == b\nkeep("a == b");'],
  ["go", "dropped-error-return", "if err := open(); err != nil {\nreturn err\n}\nsave()"],
  ["py", "dropped-error-return", "if one:\n        return read(-1)\n    save()"],
])("%s, %s: %j would make no such bug", async (language, kind, code) => {
  expect(await plantAll(`a.${language}`, FRAMES[language].replace("%", code), kind)).toEqual([]);
});

test("only added lines are touched, and not Rust's inline tests", async () => {
  expect(await plantAll("a.ts", "a == b;\nc == d;\n", "flipped-comparison", [[2, 2]])).toEqual(["a == b;\nc != d;\n"]);
  expect(await plantAll("a.rs", "mod tests {\nfn t() { a == b; }\n}\n", "flipped-comparison")).toEqual([]);
});
