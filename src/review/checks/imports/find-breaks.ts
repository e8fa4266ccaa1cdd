import type { FileDiff } from "../../../core/change.ts";
import { linesOf } from "../../../code/diff/hunk.ts";
import type { Revision, Source } from "../../../ports/source.ts";
import { withTree } from "../../../code/syntax/parse.ts";
import { changedLines, isFixture, type CheckJob } from "../check.ts";
import type { Exports, Import, ModuleSystem } from "./module-system.ts";

/** An import that the base could satisfy and the head cannot. */
export interface Break {
  importer: string;
  line: number;
  /** The changed file that it relied on. */
  target: FileDiff;
  /** What that file no longer exports, with its old line; undefined when the file itself is gone. */
  lost: { name: string; line: number } | undefined;
}

interface Survey {
  system: ModuleSystem;
  source: Source;
  /** By their old paths. */
  suspects: Map<string, FileDiff>;
  paths: Record<"base" | "head", Set<string>>;
  exportsAt: (path: string, revision: Revision) => Promise<Exports | undefined>;
}

const MAX_MATCHES = 20_000;
const MAX_SEARCH_TEXTS = 600;
const MAX_IMPORTERS_PARSED = 200;

/** Reads and parses nothing unless the diff itself suggests that a file or an exported name went away. */
export async function findBreaks(system: ModuleSystem, { files, wholeDiff, source }: CheckJob): Promise<Break[]> {
  const exportsAt = rememberExports(system, source);
  const suspects = new Map<string, FileDiff>();
  const clues = new Set<string>();
  for (const file of files) {
    const oldPath = file.oldPath ?? file.path;
    if (!system.importable.test(oldPath) || isFixture(oldPath)) continue;
    const names = isGone(file, wholeDiff) ? [""] : await lostNames(system, file, exportsAt);
    if (names.length > 0) suspects.set(oldPath, file);
    // A default import names nothing, so any importer may hold one.
    for (const name of names) clues.add(name === "default" ? "" : name);
  }
  if (suspects.size === 0) return [];

  const paths = { base: new Set(await source.list("base")), head: new Set(await source.list("head")) };
  const survey: Survey = { system, source, suspects, paths, exportsAt };
  const breaks: Break[] = [];
  let parsed = 0;
  for (const importer of await likelyImporters(survey)) {
    const text = await source.read(importer, "head");
    if (text === undefined || ![...clues].some((clue) => text.includes(clue))) continue;
    if (++parsed > MAX_IMPORTERS_PARSED) break;
    for (const wanted of (await withTree(importer, text, (root) => system.importsOf(root))) ?? []) {
      const broken = await judge(survey, importer, wanted);
      if (broken) breaks.push({ importer, line: wanted.line, ...broken });
    }
  }
  return breaks;
}

function isGone(file: FileDiff, wholeDiff: FileDiff[]): boolean {
  if (file.status !== "deleted") return file.status === "renamed";
  // A file that leaves the repository as `.gitignore` grows is likely built from now on.
  return !wholeDiff.some((other) => other.path.endsWith(".gitignore") && changedLines(other, "+").length > 0);
}

async function lostNames(system: ModuleSystem, file: FileDiff, exportsAt: Survey["exportsAt"]): Promise<string[]> {
  if (file.status !== "modified" || file.deletions === 0 || !system.code.test(file.path)) return [];
  const guessed = { "+": new Set<string>(), "-": new Set<string>() };
  for (const hunk of file.hunks) {
    for (const { marker, text } of linesOf(hunk)) {
      if (marker !== " ") for (const name of system.namesOn(text, hunk)) guessed[marker].add(name);
    }
  }
  if ([...guessed["-"]].every((name) => guessed["+"].has(name))) return [];

  const after = await exportsAt(file.path, "head");
  if (!after || after.open) return [];
  const before = await exportsAt(file.path, "base");
  return [...(before?.lines.keys() ?? [])].filter((name) => !after.lines.has(name));
}

async function likelyImporters({ system, source, suspects, paths }: Survey): Promise<Set<string>> {
  const texts = [...new Set([...suspects.keys()].flatMap((path) => system.searchTexts(path)))];
  const query = { texts: texts.slice(0, MAX_SEARCH_TEXTS), wholeWord: false, maxMatches: MAX_MATCHES };
  const { matches } = await source.search({ ...query, quick: true });
  const mayImportSuspect = ({ path, text }: (typeof matches)[number]): boolean =>
    system.code.test(path) &&
    !isFixture(path) &&
    // A list that goes on in the next lines may name a suspect there.
    (text.endsWith("import (") ||
      system.specifiersOn(text).some((specifier) => suspects.has(system.resolve(specifier, path, paths.base) ?? "")));
  return new Set(matches.filter(mayImportSuspect).map(({ path }) => path));
}

async function judge(
  survey: Survey,
  importer: string,
  { specifier, name }: Import,
): Promise<Pick<Break, "target" | "lost"> | undefined> {
  if (name === undefined) return missingFile(survey, importer, specifier);

  const { system, suspects, paths, exportsAt } = survey;
  const submodule = system.submodule(specifier, name);
  if (submodule !== undefined && system.resolve(submodule, importer, paths.head)) return undefined;
  const oldPath = system.resolve(specifier, importer, paths.base) ?? "";
  const newPath = system.resolve(specifier, importer, paths.head);
  const target = suspects.get(oldPath);
  const missing = submodule === undefined ? undefined : await missingFile(survey, importer, submodule);
  if (newPath === undefined || (!target && !missing)) return undefined;

  // A package that imports its own submodule binds the name only if that import works.
  const after = await exportsAt(newPath, "head");
  if (!after || after.open || (after.lines.has(name) && newPath !== importer)) return undefined;
  const line = (await exportsAt(oldPath, "base"))?.lines.get(name);
  return missing ?? (target && line !== undefined ? { target, lost: { name, line } } : undefined);
}

async function missingFile(
  { system, source, suspects, paths }: Survey,
  importer: string,
  specifier: string,
): Promise<Pick<Break, "target" | "lost"> | undefined> {
  const target = suspects.get(system.resolve(specifier, importer, paths.base) ?? "");
  if (!target || target.status === "modified" || system.resolve(specifier, importer, paths.head)) return undefined;
  return (await system.mayExistElsewhere(specifier, paths.head, source)) ? undefined : { target, lost: undefined };
}

function rememberExports(system: ModuleSystem, source: Source): Survey["exportsAt"] {
  const known = new Map<string, Exports | undefined>();
  return async (path, revision) => {
    const key = `${revision}:${path}`;
    if (!known.has(key)) {
      const text = system.code.test(path) ? await source.read(path, revision) : undefined;
      known.set(key, text === undefined ? undefined : await withTree(path, text, (root) => system.exportsOf(root)));
    }
    return known.get(key);
  };
}
