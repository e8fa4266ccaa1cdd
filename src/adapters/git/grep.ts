import type { SearchQuery, SearchResult } from "../../ports/source.ts";
import { ifGitFails } from "./repository.ts";
import { captureGit, inBatches, offline, type Repository, runGit } from "./run.ts";

/** One minified line can be megabytes long. */
export const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;
const PINNED = [
  "-n",
  "-z",
  "-F",
  "--full-name",
  "--no-color",
  "--no-column",
  "--no-textconv",
  "--no-recurse-submodules",
];
const RECORD = /Binary file ([^\0\n]+) matches\n|([^\0]+)\0(\d+)\0([^\n]*)\n/gy;
const NO_MATCH_EXIT_CODE = 1;
const UTF16_MARKS = Buffer.from("^\xff\xfe\n^\xfe\xff\n", "latin1");

export interface Scope {
  /** Git's arguments for where to look. */
  where: string[];
  /** Without them, everywhere. */
  paths?: string[];
  /** What git then prints before each path. */
  prefix?: string;
  /** Gives nothing for a binary file. */
  read: (path: string) => Promise<string | undefined>;
}

interface Found extends SearchResult {
  /** Files that hold a match and that git takes for binary. */
  binaries: string[];
}

/** Git takes `.gitattributes` at its word, so a file could hide from the search as binary. The content decides here. */
export async function grep(repository: Repository, query: SearchQuery, scope: Scope): Promise<SearchResult> {
  const texts = searchableTexts(query);
  if (texts.length === 0) return { matches: [], complete: true };

  const first = await grepOnce(repository, { ...query, texts }, scope);
  const hidden: string[] = [];
  for (const path of first.binaries) if ((await scope.read(path)) !== undefined) hidden.push(path);
  const results = [first];
  for (const paths of inBatches(hidden)) {
    results.push(await grepOnce(repository, { ...query, texts }, { ...scope, paths }, ["--text"]));
  }

  const matches = results.flatMap((result) => result.matches);
  if (hidden.length > 0) matches.sort((a, b) => Buffer.compare(Buffer.from(a.path), Buffer.from(b.path)));
  return {
    matches: matches.slice(0, query.maxMatches),
    complete: results.every(({ complete }) => complete) && matches.length <= query.maxMatches,
  };
}

/** Git cannot search UTF-16, but it can find the byte-order mark. Undefined if it fails. */
export async function listUtf16(
  repository: Repository,
  { where, prefix = "" }: Omit<Scope, "read">,
): Promise<string[] | undefined> {
  const args = ["grep", ...PINNED, "--basic-regexp", "-l", "-f", "-", ...where, "--"];
  const options = { input: UTF16_MARKS, okExitCodes: [NO_MATCH_EXIT_CODE] };
  const names = await runGit(offline(repository), args, options).catch(ifGitFails(undefined));
  return names?.split("\0").flatMap((name) => name.slice(prefix.length) || []);
}

/** To git an empty text matches every line, and a line break starts another text. */
export function searchableTexts({ texts }: SearchQuery): string[] {
  return texts.filter((text) => text !== "" && !/[\n\0]/.test(text));
}

async function grepOnce(
  repository: Repository,
  query: SearchQuery,
  scope: Scope,
  extra: string[] = [],
): Promise<Found> {
  const { where, paths = [], prefix = "" } = scope;
  let [bytes, lines] = [0, 0];
  const wantsMore = (chunk: Buffer): boolean => {
    bytes += chunk.length;
    for (let at = chunk.indexOf("\n"); at !== -1; at = chunk.indexOf("\n", at + 1)) lines++;
    return lines <= query.maxMatches && bytes <= MAX_OUTPUT_BYTES;
  };
  const args = ["grep", ...PINNED, ...extra, ...(query.wholeWord ? ["-w"] : []), "-f", "-", ...where, "--", ...paths];
  const options = { input: `${query.texts.join("\n")}\n`, okExitCodes: [NO_MATCH_EXIT_CODE], wantsMore };
  const output = await captureGit(offline(repository), args, options).catch(ifGitFails(undefined));
  if (!output) return { matches: [], binaries: [], complete: false };

  const found: Found = { matches: [], binaries: [], complete: !output.stopped && !/^error: /m.test(output.stderr) };
  for (const [, binary, path = "", line, text = ""] of output.stdout.toString().matchAll(RECORD)) {
    if (binary) found.binaries.push(binary.slice(prefix.length));
    else found.matches.push({ path: path.slice(prefix.length), line: Number(line), text: text.replace(/\r$/, "") });
  }
  return found;
}
