import { matchesGlob } from "../../core/glob.ts";
import type { Source } from "../../ports/source.ts";
import { plural } from "../../core/text.ts";
import { byteLength } from "../../core/tokens.ts";
import type { Warning } from "../../core/warning.ts";
import { clipBytes, fairShares } from "./budget.ts";

export interface Guidelines {
  /** What holds for the whole repository. */
  general: string;
  /** What holds besides for these files: nested guidelines, and rules scoped by glob. */
  forPaths(paths: string[]): string;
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
  /^(.*\/|)\.cursorrules$/,
  /^(.*\/|)\.cursor\/rules\/.+\.mdc$/,
];

const FRONT_MATTER = /^---\n([^]*?)\n?^---[ \t]*$/m;
const EVERYTHING = new Set(["*", "**", "**/*"]);
const CUT_NOTICE = "\n[The rest was cut.]";
const SEPARATOR = "\n\n";

/** Read from the trusted revision, so that a change cannot rewrite the rules it is reviewed by. All together fit `maxBytes`. */
export async function loadGuidelines(source: Source, changedPaths: string[], maxBytes: number): Promise<Guidelines> {
  const candidates = findGuidelines(await source.list("trusted")).filter(({ folder }) =>
    changedPaths.some((path) => path.startsWith(folder)),
  );
  const read = await Promise.all(
    candidates.map(async (file) => readGuideline(file, (await source.read(file.path, "trusted")) ?? "")),
  );
  const relevant = read.filter(
    (guideline) => guideline.text !== "" && (isGeneral(guideline) || appliesTo(guideline, changedPaths)),
  );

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

  return {
    general: join((files) => files.some(isGeneral)),
    forPaths: (paths) => join((files) => !files.some(isGeneral) && files.some((file) => appliesTo(file, paths))),
    warnings: warnOfCuts(
      sections.filter(({ text, whole }) => text !== whole).flatMap(({ files }) => files[0]?.path ?? []),
      maxBytes,
    ),
  };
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

function readGuideline(file: Pick<Guideline, "path" | "folder">, content: string): Guideline {
  const text = content
    .replace(/^\uFEFF/, "")
    .replaceAll("\r\n", "\n")
    .trim();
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
