import { posix } from "node:path";
import { matchesGlob } from "../../core/glob.ts";
import type { Source } from "../../ports/source.ts";
import { plural } from "../../core/text.ts";
import { byteLength } from "../../core/tokens.ts";
import type { Warning } from "../../core/warning.ts";
import { clipBytes, fairShares } from "./budget.ts";
import { refusalOf } from "./paths.ts";

export interface Guidelines {
  /** What holds for the whole repository. */
  general: string;
  /** What holds besides for these files: nested guidelines, and rules scoped by glob. */
  forPaths(paths: string[]): string;
  /** The paths of the files that were used. */
  files: string[];
  warnings: Warning[];
}

interface Guideline {
  path: string;
  text: string;
  /** Empty at the root; else with its closing slash. */
  folder: string;
  /** Relative to `folder`. Undefined: all of that folder. */
  globs: string[] | undefined;
}

/** In the order in which they are given to the model. The group is the folder that the file governs. */
const GUIDELINE_PATHS = [
  /^(.*\/|)REVIEW\.md$/,
  /^(.*\/|)AGENTS\.md$/,
  /^(|.*?\/)(?:\.claude\/)?CLAUDE\.md$/,
  /^()\.github\/copilot-instructions\.md$/,
  /^()\.github\/instructions\/.+\.instructions\.md$/,
  /^(.*\/|)\.cursor\/BUGBOT\.md$/,
  /^(.*\/|)\.cursorrules$/,
  /^(.*\/|)\.cursor\/rules\/.+\.mdc$/,
];

const FRONT_MATTER = /^---\n([^]*?)\n?^---[ \t]*$/m;
const CODE = /```[^]*?```|`[^`\n]*`/g;
const IMPORT = /(?<=^|[\s(*])@([^\s*()]*[^\s*().,;:!?])/g;
const MAX_IMPORT_DEPTH = 5;
const EVERYTHING = new Set(["*", "**", "**/*"]);
const CUT_NOTICE = "\n[The rest was cut.]";
const SEPARATOR = "\n\n";

/** Read from the trusted revision, so that a change cannot rewrite the rules it is reviewed by. All together fit `maxBytes`. */
export async function loadGuidelines(
  source: Pick<Source, "read" | "list">,
  changedPaths: string[],
  maxBytes: number,
): Promise<Guidelines> {
  const { relevant, unread } = await readGuidelines(source, changedPaths);

  // Copies share one section, which applies wherever any of them does.
  const copies = new Map<string, Guideline[]>();
  for (const guideline of relevant) copies.set(guideline.text, [...(copies.get(guideline.text) ?? []), guideline]);
  const groups = [...copies].map(([text, files]) => ({ files, whole: `${titleOf(files)}\n${text}` }));

  const shares = fairShares(
    groups.map(({ whole }) => byteLength(whole + SEPARATOR)),
    maxBytes,
  );
  const sections = groups.map((group, index) => ({
    ...group,
    text: cutTo(group.whole, (shares[index] ?? 0) - SEPARATOR.length),
  }));
  const join = (wanted: (files: Guideline[]) => boolean): string =>
    sections
      .filter(({ files, text }) => text !== "" && wanted(files))
      .map(({ text }) => text)
      .join(SEPARATOR);

  const cut = sections.filter(({ text, whole }) => text !== whole).flatMap(({ files }) => files[0]?.path ?? []);
  return {
    general: join((files) => files.some(isGeneral)),
    forPaths: (paths) => join((files) => !files.some(isGeneral) && files.some((file) => appliesTo(file, paths))),
    files: [...new Set(sections.flatMap(({ files, text }) => (text === "" ? [] : files.map(({ path }) => path))))],
    warnings: [...warnOfCuts(cut, maxBytes), ...warnOfUnread(unread)],
  };
}

/** A file that a guideline imports, as in `@docs/rules.md`, holds wherever that guideline does. */
async function readGuidelines(
  source: Pick<Source, "read" | "list">,
  changedPaths: string[],
): Promise<{ relevant: Guideline[]; unread: string[] }> {
  const listed = new Set(await source.list("trusted"));
  const unread = new Set<string>();
  const read = async (path: string): Promise<string> => {
    const text = refusalOf(path) ? undefined : await source.read(path, "trusted");
    if (text === undefined) unread.add(path);
    return text?.replaceAll("\r\n", "\n").trim() ?? "";
  };
  const withImports = async (guideline: Guideline, seen: Set<string>, depth: number): Promise<Guideline[]> => {
    const all = [guideline];
    const names = depth < MAX_IMPORT_DEPTH ? guideline.text.replace(CODE, "").matchAll(IMPORT) : [];
    for (const [, name = ""] of names) {
      const places = [posix.join(posix.dirname(guideline.path), name), posix.join(".", name)];
      const path = places.find((place) => listed.has(place));
      // Other words after an at sign are people, packages and decorators.
      if (path === undefined && name.endsWith(".md")) unread.add(name);
      if (path === undefined || seen.has(path)) continue;
      all.push(...(await withImports({ ...guideline, path, text: await read(path) }, seen.add(path), depth + 1)));
    }
    return all;
  };

  const groups = await Promise.all(
    findGuidelines([...listed])
      .filter(({ folder }) => changedPaths.some((path) => path.startsWith(folder)))
      .map(async (file) => {
        const guideline = parseGuideline(file, await read(file.path));
        const applies = isGeneral(guideline) || appliesTo(guideline, changedPaths);
        return applies ? withImports(guideline, new Set([file.path]), 0) : [];
      }),
  );
  return { relevant: groups.flat().filter(({ text }) => text !== ""), unread: [...unread].sort() };
}

function findGuidelines(paths: string[]): Pick<Guideline, "path" | "folder">[] {
  const plausible = paths.filter((path) => /\.(mdc?|cursorrules)$/.test(path)).sort();
  return GUIDELINE_PATHS.flatMap((pattern) =>
    plausible.flatMap((path) => {
      const match = pattern.exec(path);
      return match ? [{ path, folder: match[1] ?? "" }] : [];
    }),
  );
}

function parseGuideline(file: Pick<Guideline, "path" | "folder">, text: string): Guideline {
  if (!/\.(mdc|instructions\.md)$/.test(file.path)) return { ...file, text, globs: undefined };

  const [head = "", settings = ""] = (text.startsWith("---") && FRONT_MATTER.exec(text)) || [];
  const globs = listSetting(settings, file.path.endsWith(".mdc") ? "globs" : "applyTo");
  const always = listSetting(settings, "alwaysApply")[0] === "true" || globs.some((glob) => EVERYTHING.has(glob));
  return { ...file, text: text.slice(head.length).trim(), globs: always ? undefined : globs };
}

/** Not read as YAML, because editors write `globs: *.ts, *.tsx`, which is none. Commas inside braces do not split. */
function listSetting(settings: string, key: string): string[] {
  const value = new RegExp(String.raw`^${key}:(.*(?:\n[ \t]*- .*)*)`, "m").exec(settings)?.[1] ?? "";
  const items =
    value
      .trim()
      .replace(/^\[(.*)\]$/, "$1")
      .match(/(?:\{[^{}\n]*\}|[^,\n])+/g) ?? [];
  return items
    .map((item) =>
      item
        .trim()
        .replace(/^- +/, "")
        .replace(/^["']|["']$/g, ""),
    )
    .filter(Boolean);
}

function isGeneral({ folder, globs }: Guideline): boolean {
  return folder === "" && globs === undefined;
}

function appliesTo({ folder, globs }: Guideline, paths: string[]): boolean {
  const matches = (path: string): boolean =>
    globs?.some((glob) => matchesGlob(path.slice(folder.length), glob)) ?? true;
  return paths.some((path) => path.startsWith(folder) && matches(path));
}

function titleOf(copies: Guideline[]): string {
  const general = copies.find(isGeneral);
  if (general) return `From ${general.path}:`;
  const scopes = copies.flatMap(({ folder, globs }) => globs?.map((glob) => folder + glob) ?? [folder]);
  return `From ${copies[0]?.path}, for ${[...new Set(scopes)].join(", ")}:`;
}

/** Empty if no more than the title would be left. */
function cutTo(section: string, maxBytes: number): string {
  if (byteLength(section) <= maxBytes) return section;
  const start = clipBytes(section, maxBytes - CUT_NOTICE.length);
  const lastBreak = start.lastIndexOf("\n");
  if (lastBreak === -1) return "";
  return (lastBreak > start.indexOf("\n") ? start.slice(0, lastBreak) : start) + CUT_NOTICE;
}

function warnOfCuts(paths: string[], maxBytes: number): Warning[] {
  if (paths.length === 0) return [];
  const message = `The guidelines exceed ${plural(maxBytes, "byte")}, so these were cut: ${paths.join(", ")}. Put what matters for a review first in each.`;
  return [{ code: "guidelines-cut", message }];
}

function warnOfUnread(paths: string[]): Warning[] {
  if (paths.length === 0) return [];
  const message = `These guidelines were not read: ${paths.join(", ")}. A link or an import must lead to a committed text file in the repository.`;
  return [{ code: "guidelines-unread", message }];
}
