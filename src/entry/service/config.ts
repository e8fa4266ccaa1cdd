import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { assertSmall } from "../../settings/files.ts";
import { SETTINGS_SCHEMA } from "../../settings/schema.ts";
import { formatPath, isMapping, validate, type KeyPath } from "../../settings/validate.ts";
import { parseYaml } from "../../settings/yaml-source.ts";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { ForgeKind } from "../../ports/forge.ts";
import type { Settings } from "../../settings/settings.ts";
import { decodeText } from "../../core/text.ts";
import { FORGE_KINDS, REPOSITORY, type Repository } from "./job.ts";

const globs = SETTINGS_SCHEMA.shape.pathFilters;

const OPERATOR_FILE = SETTINGS_SCHEMA.extend({
  // By forge, because the owner of a name on one forge may be a stranger on another.
  repositories: z.strictObject({ github: globs, gitea: globs, gitlab: globs }).optional(),
  dailyBudgetUsd: z.number().min(0).optional(),
  catchUp: z.boolean().optional(),
});

/** The operator's file, which `serve` and every worker read. */
export interface ServiceConfig {
  /** Those that have repositories. */
  forges: ForgeKind[];
  allows(repository: Repository): boolean;
  /** Those listed without a wildcard. */
  named: Repository[];
  catchUp: boolean;
  dailyBudgetUsd: number | undefined;
  settings: Partial<Settings>;
}

export async function loadConfig(cwd: string, path: string): Promise<ServiceConfig> {
  const bytes = await readFile(resolve(cwd, path)).catch((cause: unknown) => {
    const message = `Cannot read ${path} (${messageOf(cause)}). Name the service's settings file with --config.`;
    throw new ReticleError("settings", message, { cause });
  });
  assertSmall(path, bytes.length);
  return parseConfig(path, decodeText(bytes));
}

export function parseConfig(name: string, text: string): ServiceConfig {
  const source = parseYaml(name, text);
  const place = (path: KeyPath): string => `${name}:${source.lineOf(path)}`;
  const subject = (path: KeyPath): string => `${place(path)}: ${formatPath(path) || "the file"}`;
  const values = validate(withReproduceSwitch(source.values ?? {}), OPERATOR_FILE, [], { place, subject });
  const { repositories = {}, dailyBudgetUsd, catchUp = true, ...settings } = OPERATOR_FILE.parse(values);

  const forges = FORGE_KINDS.filter((forge) => repositories[forge]?.length);
  if (forges.length === 0) {
    throw new ReticleError("settings", `${name} allows no repository. Add: repositories: { github: ["OWNER/*"] }`);
  }
  const allows: ServiceConfig["allows"] = ({ forge, repository }) => isListed(repository, repositories[forge] ?? []);
  const named = forges.flatMap((forge) =>
    (repositories[forge] ?? []).flatMap((repository) => REPOSITORY.safeParse({ forge, repository }).data ?? []),
  );
  return { forges, allows, named, catchUp, dailyBudgetUsd, settings };
}

/** In this file `reproduce` is also the permission to run tests. `true` leaves the command to each repository. */
function withReproduceSwitch(values: unknown): unknown {
  if (!isMapping(values) || typeof values.reproduce !== "boolean") return values;
  return { ...values, reproduce: values.reproduce ? {} : undefined };
}

/** The last match wins. Unlike a path's glob, one without `/` does not match at any depth: that would let strangers in. */
function isListed(repository: string, entries: string[]): boolean {
  const options = { dot: true, nocase: true, nonegate: true, windows: false };
  const deciding = entries.findLast((entry) => picomatch.isMatch(repository, entry.replace(/^!/, ""), options));
  return deciding !== undefined && !deciding.startsWith("!");
}
