import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import { format, resolveConfig } from "prettier";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { referenceFiles } from "../../scripts/settings-reference-text.ts";
import { PROVIDER_TABLE } from "../../src/adapters/model/providers.ts";
import { parseCommandLine } from "../../src/entry/cli/program.ts";
import { resolveSettings } from "../../src/settings/resolve.ts";

const fileAt = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const read = (path) => readFileSync(fileAt(path), "utf8");
const DOCS = readdirSync(fileAt("docs"), { recursive: true, encoding: "utf8" }).map((name) => `docs/${name}`);
const PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "examples/README.md", ...DOCS].filter((path) =>
  path.endsWith(".md"),
);

/** Workflows, their steps and inputs, CI jobs, compose files, and the files of the service and the benchmark. */
const OTHER_YAML =
  /^\s*(- )?(on|jobs|steps|uses|with|permissions|concurrency|services|script|image|include|repositories):/m;

function blocks(language) {
  const fence = new RegExp(`^( *)\`\`\`(?:${language})\\n(.*?)^\\1\`\`\``, "gms");
  return PAGES.flatMap((page) => [...read(page).matchAll(fence)].map((match) => ({ page, text: match[2] })));
}

function commandLines({ page, text }) {
  const calls = text.replaceAll("\\\n", " ").matchAll(/(?:^|[|&;] |\bnpx )\s*(?:\w+=\S+ +)*reticle +(.*)/gm);
  return [...calls].map(([, rest]) => {
    const words = rest.match(/(?:"[^"]*"|'[^']*'|\S)+/g);
    const end = words.findIndex((word) => /^(\d?>|[#|&;<])/.test(word));
    return { page, args: words.slice(0, end === -1 ? undefined : end).map((word) => word.replace(/["']/g, "")) };
  });
}

const proseOf = (page) => read(page).replace(/^```.*?^```/gms, "");

function anchorsOf(page) {
  const headings = [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

function linksOf(page) {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    target: path ? posix.join(posix.dirname(page), path) : page,
    anchor,
  }));
}

const SETTINGS = blocks("ya?ml").filter(({ text }) => !OTHER_YAML.test(text));
const COMMANDS = blocks("sh|bash").flatMap(commandLines);
const fitsJsonSchema = new Ajv().compile(JSON.parse(read("reticle.schema.json")));

test("the manual has examples to run", () => {
  expect(SETTINGS.length).toBeGreaterThan(5);
  expect(COMMANDS.length).toBeGreaterThan(10);
});

test.each(SETTINGS)("settings example %# in $page is valid", ({ page, text }) => {
  expect(resolveSettings({ repositoryFile: { name: page, text, trusted: true }, env: {} }).warnings).toEqual([]);
  expect(fitsJsonSchema(parse(text))).toBe(true);
});

test.each(COMMANDS)("$page: reticle $args parses", ({ args }) => {
  expect(() => parseCommandLine(args)).not.toThrow();
});

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const leads = ({ target, anchor }) => existsSync(fileAt(target)) && (!anchor || anchorsOf(target).includes(anchor));
  expect(linksOf(page).filter((link) => !leads(link))).toEqual([]);
});

test("the README lists every page", () => {
  expect(linksOf("README.md").map(({ target }) => target)).toEqual(
    expect.arrayContaining(DOCS.filter((path) => path.endsWith(".md"))),
  );
});

test.each(Object.entries(referenceFiles(read)))(
  "%s is as scripts/settings-reference.mjs writes it",
  async (path, text) => {
    const filepath = fileAt(path);
    expect(read(path)).toBe(await format(text, { ...(await resolveConfig(filepath)), filepath }));
  },
);

test("the page on providers names every key variable and default model", () => {
  const names = Object.values<any>(PROVIDER_TABLE).flatMap(({ keyVariables = [], defaults = {} }) => [
    ...keyVariables,
    ...Object.values(defaults),
  ]);
  expect(names.length).toBeGreaterThan(20);
  expect(names.filter((name) => !read("docs/providers.md").includes(`\`${name}\``))).toEqual([]);
});

test("the JSON Schema takes both spellings, and no typo", () => {
  expect(fitsJsonSchema({ base_url: "http://localhost", category_thresholds: { docs: { min_confidence: 1 } } })).toBe(
    true,
  );
  expect(fitsJsonSchema({ path_thresholds: [{ glob: "a", min_severity: "low" }] })).toBe(true);
  expect(fitsJsonSchema({ maxFindngs: 1 })).toBe(false);
});
