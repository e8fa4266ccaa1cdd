import { expect, test } from "vitest";
import { sourceOf } from "../../../test/support/codebase.ts";
import { loadGuidelines } from "./guidelines.ts";

const TRUSTED = {
  "AGENTS.md": "root rule",
  "CLAUDE.md": "root rule\n",
  ".claude/CLAUDE.md": "hidden rule",
  ".github/copilot-instructions.md": "copilot rule",
  ".github/instructions/ts.instructions.md": '---\napplyTo: "**/*.{ts,tsx},*.js"\n---\nscript rule',
  ".cursor/rules/always.mdc": "---\r\nglobs:\r\nalwaysApply: true\r\n---\r\nalways rule",
  ".cursor/rules/go.mdc": "---\nglobs:\n  - '*.go'\nalwaysApply: false\n---\ngo rule",
  ".cursor/rules/manual.mdc": "---\ndescription: On request\n---\nmanual rule",
  "api/AGENTS.md": "api rule",
};
const rulesIn = (text) => text.match(/\w+(?= rule$)/gm) ?? [];

test("reads the trusted revision, each text once, and nested or scoped rules only for their files", async () => {
  const source = sourceOf(TRUSTED, { "AGENTS.md": "changed rule" });
  const guidelines = await loadGuidelines(source, ["api/a.go", "web/b.tsx", "api2/c.py"], 4000);
  expect(rulesIn(guidelines.general)).toEqual(["root", "hidden", "copilot", "always"]);
  expect(rulesIn(guidelines.forPaths(["api/a.go"]))).toEqual(["api", "go"]);
  expect(rulesIn(guidelines.forPaths(["web/b.tsx"]))).toEqual(["script"]);
  expect(guidelines.forPaths(["api2/c.py"])).toBe("");
  expect(guidelines.warnings).toEqual([]);
});

test("cuts the long file, keeps the short one, and warns", async () => {
  const source = sourceOf({ "AGENTS.md": "é rule\n".repeat(999), ".cursorrules": "short rule" });
  const { general, warnings } = await loadGuidelines(source, ["a.ts"], 300);
  expect(Buffer.byteLength(general)).toBeLessThanOrEqual(300);
  expect(general).toMatch(/was cut[^]*short rule$/);
  expect(warnings).toEqual([{ code: "guidelines-cut", message: expect.stringContaining("cut: AGENTS.md.") }]);
});

test("reads Bugbot's rules, follows imports once each, and names the files that it used", async () => {
  const source = sourceOf({
    "CLAUDE.md": "See @docs/a.md, @.env, @../out.md and `@docs/unused.md`. Ask @someone.\n@docs/gone.md",
    ".env": "secret rule",
    "docs/a.md": "first rule\n@b.md",
    "docs/b.md": "second rule\n@a.md",
    "docs/unused.md": "unused rule",
    ".cursor/BUGBOT.md": "bugbot rule",
    "api/.cursor/BUGBOT.md": "nested rule\n@../style.md",
    "api/style.md": "style rule",
  });
  const { general, files, warnings, ...guidelines } = await loadGuidelines(source, ["api/a.go"], 4000);
  expect(rulesIn(general)).toEqual(["first", "second", "bugbot"]);
  expect(rulesIn(guidelines.forPaths(["api/a.go"]))).toEqual(["nested", "style"]);
  expect(files).toEqual([
    "CLAUDE.md",
    "docs/a.md",
    "docs/b.md",
    ".cursor/BUGBOT.md",
    "api/.cursor/BUGBOT.md",
    "api/style.md",
  ]);
  expect(warnings).toEqual([
    { code: "guidelines-unread", message: expect.stringContaining("../out.md, .env, docs/gone.md.") },
  ]);
});
