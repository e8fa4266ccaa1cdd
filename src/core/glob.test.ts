import { expect, test } from "vitest";
import { globForPath, matchesGlob } from "./glob.ts";

test.each([
  ["*.ts", "src/deep/.hidden.ts", true],
  ["docs", "site/docs/a.md", true],
  ["/docs", "site/docs/a.md", false],
  ["src/*", "src/deep/a.ts", false],
  ["**/src/**/*.{test,spec}.*", "a/src/b/c.spec.ts", true],
  ["{*.a,*.b,*.c,*.d,*.e}", "x.e", true],
  [globForPath("app/[id]/(group)/page.ts"), "app/[id]/(group)/page.ts", true],
  [globForPath("app/[id]/page.ts"), "app/i/page.ts", false],
])("%s against %s is %s", (glob, path, expected) => {
  expect(matchesGlob(path, glob)).toBe(expected);
});

test.each(["*a*a*a*a*a*a*b", "+(a|aa)b", "**/**/**/**/**/*b"])(
  "%s, which could backtrack for minutes, matches nothing",
  (glob) => {
    expect(matchesGlob("aaaaaab", glob)).toBe(false);
  },
);
