import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { DEFAULT_SETTINGS, limitOf, readingKey } from "./settings.ts";
import { resolveSettings } from "./resolve.ts";
import { parseSettingText } from "./schema.ts";

const STORED = readFileSync(new URL("../../test/fixtures/stored/settings-0.1.yaml", import.meta.url), "utf8");

function resolve(text, { name = ".reticle.yaml", trusted = false, defaults, values, env = {} } = {}) {
  return resolveSettings({
    repositoryFile: { name, text, trusted },
    defaults: defaults && { name: "config", text: defaults },
    overrides: values && { origin: "flags", values },
    env,
  });
}

describe("reading a file", () => {
  const snakeCase = STORED.replace(/\b[a-z]+[A-Z]\w*(?=:)/g, (key) => key.replace(/[A-Z]+/g, "_$&").toLowerCase());

  test.each([
    ["as release 0.1 stored it", STORED],
    ["in snake_case", snakeCase],
    ["with baseUrl", STORED.replace("baseURL", "baseUrl")],
    ["with a byte-order mark and CRLF", `\uFEFF${STORED.replaceAll("\n", "\r\n")}`],
  ])("takes every key %s", (_, text) =>
    expect(resolve(text).settings).toEqual({ ...DEFAULT_SETTINGS, ...parse(STORED) }),
  );

  test.each(["", "# Nothing yet.\n", "---\n", "models:\nmaxFindings:\npathFilters:\nbaseURL: ''\n"])(
    "finds only defaults in %j",
    (text) => expect(resolve(text).settings).toEqual(DEFAULT_SETTINGS),
  );

  test.each([
    ["profile: chill\nmaxFindngs: 3", ':2: unknown key "maxFindngs". The nearest valid key is "maxFindings"'],
    ["max_cost: 3", 'nearest valid key is "max_cost_usd"'],
    ["model: x", 'nearest valid key is "models"'],
    ["models:\n  reveiw: x", ':2: unknown key "reveiw". The nearest valid key is "review"'],
    ["categoryThresholds:\n  securty: {}", 'nearest valid key is "security"'],
    ["maxFiles: 1\nmax_files: 2", ":2: max_files repeats maxFiles"],
    ["maxFiles: 1\nmaxFiles: 2", ":2: this is not valid YAML. This key is set twice"],
    ["maxFiles: 1.5", "maxFiles must be a whole number, 1 or more, not 1.5"],
    ["maxCostUsd: .inf", "maxCostUsd must be a number, 0 or more"],
    ["confidenceThreshold: 80", "must be a number from 0 to 1, not 80"],
    ["provider: claude-cli", "drives no other command-line tool"],
    ["path_thresholds:\n  - glob: a\n    min_severity: big", ":3: path_thresholds[0].min_severity must be one of"],
    ["pathInstructions:\n  - path: a", ':2: pathInstructions[0] needs a value for "instructions"'],
    ['pathFilters:\n  - a\n  - "!src/[a"', ':3: pathFilters[1] has the bad glob "src/[a"'],
    ['pathFilters: ["*.{ts,js"]', "bad glob"],
    ['pathFilters: ["[z-a]"]', "bad glob"],
    ['pathFilters: ["*a*a*a*a*b"]', "could take minutes"],
    ['pathFilters: ["!"]', "names nothing"],
    ["pathFilters: ['src\\lib']", 'separate folders with "/"'],
    ["pathFilters:\n  - !dist/**", ":2: this is not valid YAML. Put a value that opens with"],
    ["pathFilters:\n  - *.md", ":2: this is not valid YAML. Put a value that opens with"],
    ["models:\n\treview: x", ":2: this is not valid YAML. Indent with spaces"],
    ["```yaml\nmaxFiles: 1\n```", ":1: this is not valid YAML. Remove the lines of backticks"],
    ["maxFiles:\u00A01\nthorough: true", ":1: this is not valid YAML. The line holds a no-break space"],
    ["models:\n\u00A0\u00A0review: a", ':2: "review" is written with a no-break space'],
    ["- a", "must be keys with values"],
    ["baseURL: localhost:8080", "opens with http://"],
    ['headers: {"X Team": a}', "headers holds a bad name"],
    ['headers: {X-Team: "a\\nb"}', "headers.X-Team must be one line"],
    ["headers: [a]", "must be a mapping of names to values"],
    ["reproduce: {paths: [a/../../b]}", "reproduce.paths[0] must be a path inside the repository"],
    ["reproduce: {paths: [/etc]}", "must be a path inside the repository"],
    ["apiKey: x", "secrets come only from the environment"],
  ])("refuses %j", (text, message) => expect(() => resolve(text)).toThrow(message));

  test.each(["apiKey: KEY", "provider: KEY", "KEY", "baseURL: https://u:KEY@a.test", "a: |KEY", "X_API_KEY=KEY: 1"])(
    "repeats no key from %j",
    (text) => {
      const pasted = text.replace(/\bKEY/, "sk-0123456789abcdefghijklmnopqrstuvwxyz");
      expect(() => resolve(pasted)).toThrow(/^(?!.*0123)/s);
    },
  );

  test("refuses an alias bomb", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
    expect(() => resolve(["a0: &a0 [x]", ...levels].join("\n"))).toThrow("aliases");
  });

  test("refuses a flood of keys", () => {
    expect(() => resolve(Array.from({ length: 6000 }, (_, n) => `k${n}: 1`).join("\n"))).toThrow("10,000 values");
  });

  test("only warns of an unknown key in lupe's file", () => {
    const { settings, warnings } = resolve("tone: kind\nmax_files: 3", { name: ".lupe.yaml" });
    expect(settings.maxFiles).toBe(3);
    expect(warnings).toEqual([{ code: "unknown-setting", message: expect.stringContaining(".lupe.yaml:1") }]);
  });
});

describe("layers", () => {
  test("each beats the one beneath, and models merge by role", () => {
    const { settings, origins } = resolve("max_files: 2\nmaxFindings: 2\nmodels: {verify: b}", {
      defaults: "maxFiles: 1\nmaxChunks: 1\nmodels: {triage: a, verify: a}",
      values: { maxFindings: 3, maxFiles: undefined, models: { review: "c", verify: undefined } },
    });
    expect(settings).toMatchObject({ maxChunks: 1, maxFiles: 2, maxFindings: 3 });
    expect(settings.models).toEqual({ triage: "a", verify: "b", review: "c" });
    expect(origins).toMatchObject({
      profile: "default",
      maxChunks: "config:2",
      maxFiles: ".reticle.yaml:1",
      "models.review": "flags",
    });
  });

  test("another provider's models and address stay behind", () => {
    const { settings, warnings } = resolve("provider: openai\nbaseURL: https://a.test\nmodels: {verify: b}", {
      values: { provider: "anthropic" },
    });
    expect([settings.models, settings.baseURL]).toEqual([{}, undefined]);
    expect(warnings[0].message).toContain("models.verify (.reticle.yaml:3), baseURL (.reticle.yaml:2)");
  });

  test("another provider gets no headers and no body fields", () => {
    const defaults = "provider: openai\nheaders: {X-Key: a}\nextraBody: {user_id: null}";
    expect(resolve("", { defaults }).settings).toMatchObject({
      headers: { "X-Key": "a" },
      extraBody: { user_id: null },
    });
    const { settings, warnings } = resolve("provider: google", { defaults });
    expect([settings.headers, settings.extraBody]).toEqual([{}, {}]);
    expect(warnings[0].message).toContain("headers (config:2), extraBody (config:3)");
  });

  test("per-file raises only an unset maxChunks, which stays unset", () => {
    const { settings } = resolve("packing: per-file");
    expect([settings.maxChunks, limitOf(settings, "maxChunks")]).toEqual([undefined, 200]);
    expect(limitOf(resolve("maxChunks: 8", { values: { packing: "per-file" } }).settings, "maxChunks")).toBe(8);
  });

  test("the reading key is the one whose hash release 0.1 stored on pull requests", () => {
    const { settings } = resolve("thorough: true\npathFilters: [a]\npathThresholds: [{glob: b}]\nmaxFindings: 1");
    expect(JSON.stringify(readingKey(settings))).toBe('[["a"],"chill",true,false,[0.5,{},[{"glob":"b"}]]]');
  });
});

describe("trust", () => {
  test.each([
    ["http://127.0.0.1:1/v1", {}],
    ["http://[::1]/v1", {}],
    ["https://llm.test/v1", { env: { RETICLE_TRUSTED_HOSTS: "other.test, LLM.test" } }],
    ["https://llm.test:8443/v1", { env: { RETICLE_TRUSTED_HOSTS: "llm.test:8443" } }],
    ["https://llm.test/v1", { trusted: true }],
  ])("allows %s with %j", (url, options) => expect(resolve(`baseURL: "${url}"`, options).settings.baseURL).toBe(url));

  test.each([
    "https://a.test",
    "http://127.0.0.1.a.test",
    "http://localhost.a.test",
    "https://llm.test:2",
    "https://x.llm.test:1",
  ])("refuses %s from a clone, unless it is overridden", (url) => {
    const env = { RETICLE_TRUSTED_HOSTS: "llm.test:1" };
    expect(() => resolve(`baseURL: ${url}`, { env })).toThrow(expect.objectContaining({ code: "untrusted-endpoint" }));
    expect(resolve(`baseURL: ${url}`, { values: { baseURL: "https://b.test" } }).settings.baseURL).toBe(
      "https://b.test",
    );
  });

  test("a clone sets no headers and no body fields, and is told how to", () => {
    const text = "headers: {X-Key: a}\nextra_body: {model: b}";
    const { settings, warnings } = resolve(text, { defaults: "headers: {X-Ours: c}" });
    expect([settings.headers, settings.extraBody]).toEqual([{ "X-Ours": "c" }, {}]);
    expect(warnings).toMatchObject([
      { message: expect.stringMatching(/:1: headers.*--config/) },
      { code: "untrusted-setting" },
    ]);
    expect(resolve(text, { trusted: true }).settings.extraBody).toEqual({ model: "b" });
  });

  test("a clone's prices are marked, and never replace the operator's", () => {
    const { settings, untrustedPrices } = resolve("modelPrices: {a: {input: 0, output: 0}, b: {input: 0, output: 0}}", {
      defaults: "modelPrices: {a: {input: 5, output: 5}}",
    });
    expect([settings.modelPrices.a.input, untrustedPrices]).toEqual([5, ["b"]]);
  });
});

describe("flags and inputs", () => {
  test.each([
    ["maxCostUsd", " .5 ", 0.5],
    ["thorough", "False", false],
    ["models", '{"review":"a"}', { review: "a" }],
  ])("%s reads %j", (key, text, value) => expect(parseSettingText(key, text, "input")).toEqual(value));

  test.each([
    ["maxCostUsd", ""],
    ["maxFiles", "0x10"],
    ["thorough", "maybe"],
    ["models", "review=a"],
  ])("%s refuses %j", (key, text) => expect(() => parseSettingText(key, text, "input")).toThrow(/^input must be/));
});
