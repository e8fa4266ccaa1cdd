import { stringify } from "yaml";
import * as z from "zod";
import { ReticleError } from "../core/error.ts";
import { plural } from "../core/text.ts";
import type { SettingsFile } from "./files.ts";
import { SETTINGS_SCHEMA } from "./schema.ts";
import { parseYaml } from "./yaml-source.ts";

const list = z.array(z.unknown()).nullish();
const CODERABBIT = z.object({ reviews: z.object({ path_filters: list, path_instructions: list }).nullish() }).nullish();

/** CodeRabbit's path filters and instructions as our YAML, with notes on what was taken and what was not. */
export function fromCodeRabbit({ name, text }: SettingsFile): { yaml: string; notes: string[] } {
  const source = parseYaml(name, text);
  const { data, error } = CODERABBIT.safeParse(source.values);
  if (error) {
    const line = source.lineOf(error.issues[0]?.path.map(String) ?? []);
    const problem = "path_filters and path_instructions must be lists under reviews. Mend the file, or move it aside";
    throw new ReticleError("settings", `${name}:${line}: ${problem}.`);
  }

  const notes: string[] = [];
  const take = <Entry>(key: "path_filters" | "path_instructions", schema: z.ZodType<Entry[] | undefined>): Entry[] =>
    (data?.reviews?.[key] ?? []).flatMap((entry, index) => {
      const result = schema.safeParse([entry]);
      if (result.success) return result.data ?? [];
      const problem = result.error.issues.find(({ code }) => code === "custom")?.message ?? "has another form";
      notes.push(`Left out ${name}:${source.lineOf(["reviews", key, index])}, which ${problem}.`);
      return [];
    });
  // There an exclusion wins wherever it stands; here the last match does.
  const pathFilters = take("path_filters", SETTINGS_SCHEMA.shape.pathFilters).sort(
    (a, b) => Number(a.startsWith("!")) - Number(b.startsWith("!")),
  );
  const pathInstructions = take("path_instructions", SETTINGS_SCHEMA.shape.pathInstructions);

  const taken = Object.entries({ pathFilters, pathInstructions }).filter(([, entries]) => entries.length > 0);
  const counts = `${plural(pathFilters.length, "path filter")} and ${plural(pathInstructions.length, "instruction")}`;
  return {
    yaml: taken.length > 0 ? `\n# From ${name}.\n${stringify(Object.fromEntries(taken))}` : "",
    notes: [`Took ${counts} from ${name}, and none of its other settings.`, ...notes],
  };
}
