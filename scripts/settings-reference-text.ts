import * as z from "zod";
import { expectationOf, unwrap } from "../src/settings/expectation.ts";
import { SETTINGS_SCHEMA } from "../src/settings/schema.ts";
import { spellingsOf } from "../src/settings/spelling.ts";
import { CATEGORIES, SEVERITIES } from "../src/core/finding.ts";
import { DEFAULT_SETTINGS } from "../src/settings/settings.ts";

const DEFAULTS: Record<string, unknown> = DEFAULT_SETTINGS;

const EXAMPLES: Record<string, string> = {
  models: "provider: ollama\nmodels:\n  review: qwen2.5-coder:14b\n  verify: qwen2.5-coder:7b",
  pathFilters: 'pathFilters:\n  - "src/**"\n  - "!*.snap"',
  pathInstructions: 'pathInstructions:\n  - path: "billing/**"\n    instructions: Amounts are whole cents.',
  categoryThresholds: "categoryThresholds:\n  error-handling: { minConfidence: 0.7, minSeverity: medium }",
  pathThresholds: 'pathThresholds:\n  - { glob: "scripts/**", minSeverity: high }',
  modelPrices: "modelPrices:\n  my-model: { input: 0.5, output: 2, cacheRead: 0.05, cacheWrite: 0.6 }",
  skip: 'skip:\n  authors: ["renovate[bot]"]\n  labels: [no-review]\n  branches: ["release/*"]',
};

const INTRODUCTION = `# Settings

<!-- Written by \`node scripts/settings-reference.mjs\` from src/settings/schema.ts. Do not edit it by hand. -->

Settings live in \`.reticle.yaml\` (or \`.yml\`), else \`.lupe.yaml\` (or \`.yml\`), at the repository's root. No key is
required. \`reticle init\` writes a short file, and \`reticle check\` prints every value with where it came from.

\`\`\`yaml
maxCostUsd: 2
failOnSeverity: high
pathFilters: ["!docs/**"]
\`\`\`

- Keys at every depth are camelCase or snake_case. A key without a value counts as unset.
- An unknown key, a bad value or a bad glob stops the run, with the file, the line and the nearest valid key.
- Secrets come only from the [environment](commands.md#environment).
- For completion in an editor, point it at [reticle.schema.json](../reticle.schema.json).

## Which value wins

A flag, an Action input or a library option beats the file. The file beats an organisation's defaults (the Action's
\`config\` input), and those beat the built-in ones. \`models\` merges by role and \`modelPrices\` by model; any other key
is replaced whole. When a higher layer switches \`provider\`, the \`models\` and \`baseURL\` that were set for the other
provider are left behind, with a warning.

A repository may be a stranger's clone, so outside its own CI its file decides only how to review. It cannot send your
key to a host that you have not trusted, authorise a download or lower a known price. A file named with \`--config\` takes
its place, and is trusted. For a pull request, the default branch's file counts.

## Globs, severities and categories

A glob without \`/\` matches at any depth, one that names a folder matches all that it holds, and dotfiles match like any
other. Put globs in quotes: YAML gives \`!\` and \`*\` meanings of its own.

Severities, worst first: ${codeList(SEVERITIES)}. Categories: ${codeList(CATEGORIES)}.

## Keys
`;

/** By path from the project's root, before formatting. */
export function referenceFiles(): Record<string, string> {
  const sections = Object.entries(SETTINGS_SCHEMA.shape).map(([key, schema]) => section(key, unwrap(schema)));
  return {
    "reticle.schema.json": JSON.stringify(jsonSchema(), null, 2),
    "docs/settings.md": [INTRODUCTION, ...sections].join("\n"),
  };
}

function codeList(words: readonly string[]): string {
  return words.map((word) => `\`${word}\``).join(", ");
}

function section(key: string, schema: z.core.$ZodType): string {
  const describe = (part: z.core.$ZodType): string | undefined => z.globalRegistry.get(part)?.description;
  const fallback = DEFAULTS[key];
  const expected =
    schema instanceof z.ZodEnum ? `one of ${codeList(schema.options.map(String))}` : expectationOf(schema);
  const hasDefault = fallback !== undefined && typeof fallback !== "object";
  const fields = Object.entries<z.core.$ZodType>(schema instanceof z.ZodObject ? schema.shape : {});
  const paragraphs = [
    `### ${key}`,
    describe(schema),
    `Takes ${expected}. Default: ${hasDefault ? `\`${JSON.stringify(fallback).replaceAll('"', "")}\`` : "unset"}.`,
    fields.flatMap(([name, field]) => (describe(field) ? [`- \`${name}\`: ${describe(field)}`] : [])).join("\n"),
    EXAMPLES[key] && `\`\`\`yaml\n${EXAMPLES[key]}\n\`\`\``,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

function jsonSchema(): object {
  const schema = z.toJSONSchema(SETTINGS_SCHEMA, {
    target: "draft-7",
    override: ({ jsonSchema }) => addSpellings(jsonSchema),
  });
  for (const [key, value] of Object.entries(DEFAULTS))
    Object.assign(schema.properties?.[key] ?? {}, { default: value });
  // Twelve categories hold the same threshold, so the file says it once.
  const categories =
    (schema.properties?.categoryThresholds as z.core.JSONSchema.ObjectSchema | undefined)?.properties ?? {};
  const threshold = categories.correctness;
  for (const name of Object.keys(categories)) categories[name] = { $ref: "#/definitions/threshold" };
  return { title: "reticle settings", ...schema, definitions: { threshold } };
}

/** The other spellings share the first one's object, and with it whatever is added later. */
function addSpellings({ properties = {} }: z.core.JSONSchema.BaseSchema): void {
  for (const [key, value] of Object.entries(properties)) {
    for (const spelling of spellingsOf(key)) properties[spelling] = value;
  }
}
