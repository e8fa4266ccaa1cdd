import * as z from "zod";
import { CATEGORIES, SEVERITIES } from "../src/core/finding.ts";
import { SETTINGS_SCHEMA } from "../src/settings/schema.ts";
import { SETTING_ROWS } from "../src/settings/settings.ts";
import { expectationOf, spellingsOf, unwrap } from "../src/settings/validate.ts";

type Row = (typeof SETTING_ROWS)[number];

const SETTING_INPUTS = /(?<=^ {2}# From here to the blank line.*\n)(.+\n)*/m;

const INTRODUCTION = `# Settings

<!-- Written by \`node scripts/settings-reference.mjs\` from src/settings/table.ts. Do not edit it by hand. -->

Settings live in \`.reticle.yaml\` (or \`.yml\`), else \`.lupe.yaml\` (or \`.yml\`), at the repository's root. No key is
required. \`reticle init\` writes a short file, and \`reticle check\` prints every value with where it came from.

\`\`\`yaml
maxCostUsd: 2
failOnSeverity: high
pathFilters: ["!docs/**"]
\`\`\`

- Keys at every depth are camelCase or snake_case. A key without a value counts as unset.
- An unknown key, a bad value or a bad glob stops the run, with the file, the line and the nearest valid key.
- A file that exists but cannot be read stops the run too. In a sparse checkout, it is taken from git.
- Secrets come only from the [environment](commands.md#environment).
- For completion in an editor, point it at [reticle.schema.json](../reticle.schema.json).

## Which value wins

A flag, an Action input or a library option beats the file. The file beats an organisation's defaults (the Action's
\`config\` input), and those beat the built-in ones. \`models\` merges by role and \`modelPrices\` by model; any other key
is replaced whole. When a higher layer switches \`provider\`, the \`models\`, \`baseURL\`, \`headers\` and
\`extraBody\` that were set for the other provider are left behind, with a warning.

A repository may be a stranger's clone, so outside its own CI its file decides only how to review. It cannot send your
key to a host that you have not trusted, set \`headers\` or \`extraBody\`, authorise a download or the running of code, or
lower a known price. A file named with \`--config\` takes its place, and is trusted. For a pull request, the default
branch's file counts.

## Settings for a folder

A \`.reticle.yaml\` in a folder can set \`codingStandards\`, \`pathInstructions\`, \`pathFilters\`, \`confidenceThreshold\` and
\`pathThresholds\` for that folder. Any other key there gets a warning and is not used.

- Its globs start at the folder. Its \`confidenceThreshold\` acts as an entry of \`pathThresholds\` for the whole folder.
- For filters and thresholds the nearest folder's match wins. Instructions add up.
- Only the folders above changed files are read; for a pull request, on the default branch. \`reticle plan\` names them.

## Globs, severities and categories

A glob without \`/\` matches at any depth, one that names a folder matches all that it holds, and dotfiles match like any
other. Put globs in quotes: YAML gives \`!\` and \`*\` meanings of its own.

Severities, worst first: ${codeList(SEVERITIES)}. Categories: ${codeList(CATEGORIES)}.

## Keys
`;

/** By path from the project's root, before formatting. */
export function referenceFiles(actionYaml: string): Record<string, string> {
  const inputs = SETTING_ROWS.filter(({ input }) => input).map(({ name, summary, default: value }) => {
    const description = summary.replaceAll("`", "") + (typeof value === "object" ? " As JSON." : "");
    return `  ${name}:\n    description: ${JSON.stringify(description)}\n`;
  });
  return {
    "reticle.schema.json": JSON.stringify(jsonSchema(), null, 2),
    "docs/settings.md": [INTRODUCTION, ...SETTING_ROWS.map(section)].join("\n"),
    "action.yml": actionYaml.replace(SETTING_INPUTS, () => inputs.join("")),
  };
}

function codeList(words: readonly string[]): string {
  return words.map((word) => `\`${word}\``).join(", ");
}

function descriptionOf({ summary, details }: Row): string {
  return details ? `${summary} ${details}` : summary;
}

function section(row: Row): string {
  const schema = unwrap(SETTINGS_SCHEMA.shape[row.key]);
  const value = ["object", "undefined"].includes(typeof row.default) ? undefined : JSON.stringify(row.default);
  const facts = [
    // The summary of a long list of choices names them already.
    !(schema instanceof z.ZodEnum && schema.options.every((option) => row.summary.includes(String(option)))) &&
      `Takes ${expectationOf(schema)}.`,
    `Default: ${value ? `\`${value.replaceAll('"', "")}\`` : (row.unset ?? "unset")}.`,
    row.flag && `Flag: \`--${row.name}\`.`,
    row.input && `Action input: \`${row.name}\`.`,
  ];
  const fields = Object.entries<z.core.$ZodType>(schema instanceof z.ZodObject ? schema.shape : {}).flatMap(
    ([name, field]) => {
      const description = z.globalRegistry.get(unwrap(field))?.description;
      return description ? [`- \`${name}\`: ${description}`] : [];
    },
  );
  const example = row.example && `\`\`\`yaml\n${row.example}\n\`\`\``;
  const paragraphs = [
    `### ${row.key}`,
    descriptionOf(row),
    facts.filter(Boolean).join(" "),
    fields.join("\n"),
    example,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

function jsonSchema(): object {
  const schema = z.toJSONSchema(SETTINGS_SCHEMA, {
    target: "draft-7",
    override: ({ jsonSchema }) => addSpellings(jsonSchema),
  });
  for (const row of SETTING_ROWS)
    Object.assign(schema.properties?.[row.key] ?? {}, { description: descriptionOf(row), default: row.default });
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
