import type { Command, Option } from "commander";
import { parse } from "yaml";
import * as z from "zod";
import { ADVISORY_CATEGORIES, CATEGORIES } from "../src/core/finding.ts";
import { WORKFLOW_TEXT } from "../src/entry/action/workflow.ts";
import { SUBCOMMANDS } from "../src/entry/cli/program.ts";
import { isAdvisory } from "../src/findings/policy.ts";
import { SETTINGS_SCHEMA } from "../src/settings/schema.ts";
import { SETTING_ROWS } from "../src/settings/settings.ts";
import { spellingsOf, unwrap } from "../src/settings/validate.ts";

type Row = (typeof SETTING_ROWS)[number];
type Described = Record<string, { description: string }>;

const SETTING_INPUTS = /(?<=^ {2}# From here to the blank line.*\n)(.+\n)*/m;
const REGION = /(?<=<!--generated:(\w+)-->\n)[^]*?(?=<!--\/generated-->)/g;
const SETTING_FLAGS = new Set(SETTING_ROWS.flatMap(({ name, flag }) => (flag ? `--${name}` : [])));

/** The files that follow from the code, by path from the project's root, before formatting. */
export function referenceFiles(read: (path: string) => string): Record<string, string> {
  const action = read("action.yml").replace(SETTING_INPUTS, settingInputs);
  const { inputs, outputs } = parse(action) as { inputs: Described; outputs: Described };
  const page = (path: string, regions: Record<string, string>): Record<string, string> => ({
    [path]: fillRegions(path, read(path), regions),
  });
  return {
    "reticle.schema.json": JSON.stringify(jsonSchema(), null, 2),
    "action.yml": action,
    ...page("docs/settings.md", { settings: SETTING_ROWS.map(settingSection).join("\n\n") }),
    ...page("docs/commands.md", { commands: commandSections() }),
    ...page("docs/service.md", { operator: operatorKeys() }),
    ...page("docs/reports.md", { categories: categoryList() }),
    ...page("docs/github-action.md", {
      workflow: `\`\`\`yaml\n${WORKFLOW_TEXT}\`\`\``,
      inputs: inputList(inputs),
      outputs: describedList(Object.entries(outputs)),
    }),
  };
}

/** A page is written by hand, except between `<!--generated:NAME-->` and `<!--/generated-->`. */
function fillRegions(path: string, text: string, regions: Record<string, string>): string {
  const marked = [...text.matchAll(REGION)].map(([, name]) => name).join(", ");
  const wanted = Object.keys(regions).join(", ");
  if (marked !== wanted) throw new Error(`${path} must mark these generated regions, in order: ${wanted}.`);
  return text.replace(REGION, (_, name: string) => `\n${regions[name]}\n\n`);
}

function codeList(words: readonly string[]): string {
  return words.map((word) => `\`${word}\``).join(", ");
}

function categoryList(): string {
  const defects = CATEGORIES.filter((category) => !isAdvisory({ category }));
  return `- Defects: ${codeList(defects)}.\n- Advisory: ${codeList(ADVISORY_CATEGORIES)}.`;
}

function operatorKeys(): string {
  const keys = (...kinds: Row["access"][]): string =>
    codeList(SETTING_ROWS.filter(({ access }) => kinds.includes(access)).map(({ key }) => key));
  return `- It cannot change ${keys("operator", "trusted")}.\n- It can only lower ${keys("limit")}.`;
}

function settingInputs(): string {
  const inputs = SETTING_ROWS.filter(({ input }) => input).map(({ name, summary, default: value }) => {
    const description = summary.replaceAll("`", "") + (typeof value === "object" ? " As JSON." : "");
    return `  ${name}:\n    description: ${JSON.stringify(description)}\n`;
  });
  return inputs.join("");
}

function inputList(inputs: Described): string {
  const settings = SETTING_ROWS.flatMap(({ name, input }) => (input ? name : []));
  const others = describedList(Object.entries(inputs).filter(([name]) => !settings.includes(name)));
  return `${others}\n\nThese stand for the [setting](settings.md) of that name, with mappings as JSON: ${codeList(settings)}.`;
}

function describedList(entries: [string, { description: string }][]): string {
  return entries.map(([name, { description }]) => `- \`${name}\`: ${description}`).join("\n");
}

/** A flag that several commands share is described once, where it first appears. */
function commandSections(): string {
  const described = new Set<string>();
  const sections = SUBCOMMANDS.map((subcommand) => {
    const command = subcommand.declare();
    const visible = command.options.filter(({ hidden }) => !hidden);
    const own = visible.filter(({ long = "" }) => !SETTING_FLAGS.has(long));
    const fresh = own.filter((option) => !described.has(flagLine(option)));
    const shared = own.filter((option) => !fresh.includes(option)).map(({ long = "" }) => `\`${long}\``);
    if (own.length < visible.length) shared.push("the [settings' flags](settings.md)");
    for (const option of fresh) described.add(flagLine(option));
    const also = shared.length > 0 ? `\n\nIt ${fresh.length > 0 ? "also " : ""}takes ${shared.join(", ")}.` : "";
    return `## ${command.name()}\n\n${usageOf(command)}${command.summary()}.\n\n${fresh.map(flagLine).join("\n")}${also}`;
  });
  return sections.join("\n\n");
}

function usageOf(command: Command): string {
  const operands = command.usage().replace("[options]", "").trim();
  return operands && `\`${command.name()} ${operands}\`: `;
}

function flagLine({ flags, long, description, argChoices, defaultValue }: Option): string {
  const spelled = argChoices ? `${long} ${argChoices.join("|")}` : flags;
  const byDefault = ["string", "number"].includes(typeof defaultValue) ? ` (default ${defaultValue})` : "";
  return `- \`${spelled}\`: ${description.replaceAll("*", "\\*")}${byDefault}`;
}

function descriptionOf({ summary, details }: Row): string {
  return details ? `${summary} ${details}` : summary;
}

function settingSection(row: Row): string {
  const schema = unwrap(SETTINGS_SCHEMA.shape[row.key]);
  const value = ["object", "undefined"].includes(typeof row.default) ? undefined : JSON.stringify(row.default);
  const byDefault = value ? `\`${value.replaceAll('"', "")}\`` : row.unset;
  const facts = [descriptionOf(row), byDefault && `Default: ${byDefault}.`, row.flag && `Flag: \`--${row.name}\`.`];
  const fields = Object.entries<z.core.$ZodType>(schema instanceof z.ZodObject ? schema.shape : {}).flatMap(
    ([name, field]) => {
      const description = z.globalRegistry.get(unwrap(field))?.description;
      return description ? [`- \`${name}\`: ${description}`] : [];
    },
  );
  const example = row.example && `\`\`\`yaml\n${row.example}\n\`\`\``;
  return [`### ${row.key}`, facts.filter(Boolean).join(" "), fields.join("\n"), example].filter(Boolean).join("\n\n");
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
