import { remotenessOf, shareLanguage } from "../../../code/context/paths.ts";
import type { FileDiff } from "../../../core/change.ts";
import type { Source } from "../../../ports/source.ts";
import { languageOf } from "../../../code/syntax/languages.ts";
import { withTree } from "../../../code/syntax/parse.ts";
import type { Bug, Spot } from "../case.ts";
import { shuffled } from "../statistics.ts";
import { usesOf } from "./expressions.ts";
import { DEFECT_KINDS, type Defect } from "./defect.ts";
import { applyDefect, findDefects } from "./find-defects.ts";

const MAX_FILES = 12;
const MAX_TRIES_A_KIND = 4;
const MAX_MENTIONS = 60;

interface Planted {
  bug: Bug;
  /** The file at `bug.path`, as it was and as it is to be. */
  sound: string;
  faulty: string;
}

interface Site {
  path: string;
  text: string;
  defect: Defect;
}

/** One defect in the change's added lines. The kind is drawn first, so that the commonest does not crowd out the rest. */
export async function plantIn(files: FileDiff[], source: Source, seed: string): Promise<Planted | undefined> {
  const sites = await findSites(files, source, seed);
  for (const kind of shuffled(DEFECT_KINDS, seed, (each) => each)) {
    const ofKind = sites.filter(({ defect }) => defect.kind === kind);
    const drawn = shuffled(ofKind, seed, ({ path, defect }) => `${path}:${defect.start}:${defect.replacement}`);
    for (const site of drawn.slice(0, MAX_TRIES_A_KIND)) {
      const planted = await tryPlanting(site, source);
      if (planted) return planted;
    }
  }
  return undefined;
}

async function findSites(files: FileDiff[], source: Source, seed: string): Promise<Site[]> {
  const code = files.filter(({ path, additions }) => additions > 0 && languageOf(path) && remotenessOf(path) === 0);
  const sites: Site[] = [];
  for (const { path, addedRanges } of shuffled(code, seed, (file) => file.path).slice(0, MAX_FILES)) {
    const text = (await source.read(path, "head")) ?? "";
    for (const defect of await findDefects(path, text, addedRanges)) sites.push({ path, text, defect });
  }
  return sites;
}

async function tryPlanting({ path, text, defect }: Site, source: Source): Promise<Planted | undefined> {
  const { kind, summary, callee, alsoLine, bugLines } = defect;
  const alsoAt = callee === undefined ? [] : await findCallers(callee, path, source);
  if (callee !== undefined && !alsoAt.some((caller) => caller.path !== path)) return undefined;
  if (alsoLine !== undefined) alsoAt.push({ path, startLine: alsoLine, endLine: alsoLine });

  const faulty = await applyDefect(path, text, defect);
  const bug = { path, startLine: bugLines[0], endLine: bugLines[1], summary, alsoAt, kind };
  return faulty === undefined ? undefined : { bug, sound: text, faulty };
}

/** None unless the name is declared just once, since only then is it sure whom a call means. */
async function findCallers(name: string, home: string, source: Source): Promise<Spot[]> {
  const { matches, complete } = await source.search({ texts: [name], wholeWord: true, maxMatches: MAX_MENTIONS });
  if (!complete) return [];
  const callers: Spot[] = [];
  let declarations = 0;
  for (const path of new Set(matches.map((match) => match.path).filter((path) => shareLanguage(path, home)))) {
    const uses = await withTree(path, (await source.read(path, "head")) ?? "", (root) => usesOf(root, name));
    declarations += uses?.declarations ?? 0;
    if (remotenessOf(path) > 0) continue;
    callers.push(...(uses?.callLines ?? []).map((line) => ({ path, startLine: line, endLine: line })));
  }
  return declarations === 1 ? callers : [];
}
