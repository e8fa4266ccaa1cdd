import type { Severity } from "../core/finding.ts";
import { DEFAULT_LIMITS, PER_FILE_MAX_CHUNKS, PROVIDERS, SETTINGS_TABLE, STRATEGIES, type Row } from "./table.ts";

export { DEFAULT_LIMITS, PROVIDERS, STRATEGIES };
export type { ModelNames, Threshold, TokenPrices } from "./table.ts";
export type Provider = (typeof PROVIDERS)[number];
export type Strategy = (typeof STRATEGIES)[number];

type Values = { [Key in keyof typeof SETTINGS_TABLE]: (typeof SETTINGS_TABLE)[Key]["default"] };
type Unset = { [Key in keyof Values]: undefined extends Values[Key] ? Key : never }[keyof Values];

/** The settings in effect. `docs/settings.md` describes each key. */
export interface Settings extends Omit<Values, Unset>, Partial<Pick<Values, Unset>> {}

/** The table's rows, each with the name that its flag and its Action input would have. */
export const SETTING_ROWS = Object.entries<Row>(SETTINGS_TABLE).map(([key, row]) => ({
  ...row,
  key: key as keyof Settings,
  name: key.replace(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase(),
}));

export const DEFAULT_SETTINGS = Object.fromEntries(
  SETTING_ROWS.flatMap((row) => (row.default === undefined ? [] : [[row.key, row.default]])),
) as Readonly<Settings>;

export function limitOf(settings: Settings, key: keyof typeof DEFAULT_LIMITS): number {
  // Eight passes would be eight files under `per-file`.
  if (key === "maxChunks" && settings.packing === "per-file") return settings.maxChunks ?? PER_FILE_MAX_CHUNKS;
  return settings[key] ?? DEFAULT_LIMITS[key];
}

/** With every unset limit filled in: for showing and comparing, since it no longer tells what the user chose. */
export function withLimits(settings: Settings): Settings {
  const keys = Object.keys(DEFAULT_LIMITS) as (keyof typeof DEFAULT_LIMITS)[];
  return { ...settings, ...Object.fromEntries(keys.map((key) => [key, limitOf(settings, key)])) };
}

/** Under other values, a file or a candidate that was left out might not be, so the change must be read again. */
export function readingKey(settings: Settings): unknown[] {
  const valuesOf = (kind: Row["rereads"]): unknown[] =>
    SETTING_ROWS.filter(({ rereads }) => rereads === kind).map(({ key }) => settings[key]);
  return [...valuesOf("scope"), valuesOf("threshold")];
}

/** The role whose model reads the change. */
export function finderRole({ thorough }: Pick<Settings, "thorough">): "deep" | "review" {
  return thorough ? "deep" : "review";
}

/** The parts that `Settings` were folded from, where folders have settings files of their own. */
export interface FolderSettings {
  root: Settings;
  files: { folder: string; text: string }[];
}

export type Learning = Phrase | Fact;

/** Something true of the codebase. A model decides what it covers, so it never hides a security, critical or built-in finding. */
export interface Fact {
  fact: string;
  /** A glob; without it the fact applies everywhere. */
  path?: string;
  by?: string;
  source?: string;
  /** The finding that was dismissed with it. */
  about?: string;
}

export interface Phrase {
  phrase: string;
  /** A glob; without it the phrase applies everywhere. */
  path?: string;
  source?: string;
  /**
   * Set on what was learned from a dismissal: it then applies to this rule alone,
   * and never hides a security, critical or built-in finding.
   */
  rule?: string;
  /** Set while it is read from the forge, not from the file: it hides nothing worse than what was dismissed. */
  severity?: Severity;
}

/** Environment variables, handed down from an entry point. Nothing else reads `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** What a report names where nothing was packed. */
export function idleStrategy({ packing }: Settings): Strategy {
  return packing === "auto" ? "chunked" : packing;
}
