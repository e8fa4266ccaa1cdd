import { posix } from "node:path";
import { isSecretFile } from "../secrets/secret-files.ts";
import { languageOf, type LanguageId } from "../syntax/languages.ts";

const TEST =
  /(^|\/)(tests?|specs?|__tests__|__mocks__|testdata|fixtures|e2e|bench(es|marks?)?)\/|(^|\/)test[_-]|[._-](test|spec)s?\.\w+$|(^|\/)(mocks?|tests)\.\w+$|[a-z](Tests?|IT)\.\w+$/;
const PROSE = /\.(md|mdx|markdown|rst|txt|adoc)$|(^|\/)(CHANGE(S|LOG)|LICENSE|NEWS|README)[^/.]*$/i;
const SAMPLE = /(^|\/)(docs?|examples?|samples?|playground)\//;
const FOREIGN =
  /(^|\/)(vendor|node_modules|third[_-]party|dist|generated)\/|[._-](min|pb|pb2|gen|generated|lock)\.\w+$|\.(lock|map|snap)$/;

const FAMILIES: Partial<Record<LanguageId, LanguageId>> = { typescript: "javascript", tsx: "javascript", cpp: "c" };
const SCRIPT_HOSTS = /\.(vue|svelte|astro)$/;

/** Why a model may not see this path, if it may not. */
export function refusalOf(path: string): string | undefined {
  if (/^([/\\]|~[/\\]|[a-z]:[/\\])|(^|[/\\])\.\.([/\\]|$)|\0/i.test(path))
    return "it is not a path inside the repository";
  if (/(^|[/\\])\.git([/\\]|$)/i.test(path)) return "it is git's own data";
  return isSecretFile(path) ? "files of this kind hold secrets" : undefined;
}

export function isProse(path: string): boolean {
  return PROSE.test(path);
}

/** 0 for the product's own code; then tests; then documents and samples; last what was generated or vendored. */
export function remotenessOf(path: string): number {
  if (FOREIGN.test(path)) return 3;
  if (PROSE.test(path) || SAMPLE.test(path)) return 2;
  return TEST.test(path) ? 1 : 0;
}

/** Whether code in one file could use a name that the other declares. */
export function shareLanguage(a: string, b: string): boolean {
  return familyOf(a) === familyOf(b);
}

function familyOf(path: string): string {
  const language = SCRIPT_HOSTS.test(path) ? "javascript" : languageOf(path);
  if (language) return FAMILIES[language] ?? language;
  return /\.(kt|scala|groovy)$/.test(path) ? "java" : posix.extname(path);
}

/** The word by which other files import this one: its name, or its folder's. */
export function moduleNameOf(path: string): string {
  const stem = posix.basename(path).replace(/(?<=.)\..*/, "");
  const standsForFolder = path.endsWith(".go") || ["index", "__init__", "mod"].includes(stem);
  return standsForFolder ? posix.basename(posix.dirname(path)) : stem;
}

/** How many folders lie between two files. */
export function folderDistance(a: string, b: string): number {
  const [first, second] = [a.split("/").slice(0, -1), b.split("/").slice(0, -1)];
  let shared = 0;
  while (shared < first.length && first[shared] === second[shared]) shared++;
  return first.length + second.length - 2 * shared;
}
