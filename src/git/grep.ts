import type { SearchQuery, SearchResult } from "../core/source.ts";
import { ifGitFails } from "./repository.ts";
import { captureGit, offline, type Repository } from "./run.ts";

/** One minified line can be megabytes long. */
const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;
const PINNED = [
  "-I",
  "-n",
  "-z",
  "-F",
  "--full-name",
  "--no-color",
  "--no-column",
  "--no-textconv",
  "--no-recurse-submodules",
];
const MATCH = /([^\0]+)\0(\d+)\0([^\n]*)\n/gy;
const NO_MATCH_EXIT_CODE = 1;

/** `scope` holds git's arguments for where to look; `prefix` is what git then prints before each path. */
export async function grep(
  repository: Repository,
  query: SearchQuery,
  scope: string[],
  prefix = "",
): Promise<SearchResult> {
  // To git an empty text matches every line, and a line break starts another text.
  const texts = query.texts.filter((text) => text !== "" && !/[\n\0]/.test(text));
  if (texts.length === 0) return { matches: [], complete: true };

  let [bytes, lines] = [0, 0];
  const wantsMore = (chunk: Buffer): boolean => {
    bytes += chunk.length;
    for (let at = chunk.indexOf("\n"); at !== -1; at = chunk.indexOf("\n", at + 1)) lines++;
    return lines <= query.maxMatches && bytes <= MAX_OUTPUT_BYTES;
  };
  const args = ["grep", ...PINNED, ...(query.wholeWord ? ["-w"] : []), "-f", "-", ...scope];
  const options = { input: `${texts.join("\n")}\n`, okExitCodes: [NO_MATCH_EXIT_CODE], wantsMore };
  const output = await captureGit(offline(repository), args, options).catch(ifGitFails(undefined));
  if (!output) return { matches: [], complete: false };

  const matches = Array.from(output.stdout.toString().matchAll(MATCH), ([, path = "", line, text = ""]) => ({
    path: path.slice(prefix.length),
    line: Number(line),
    text: text.replace(/\r$/, ""),
  }));
  return { matches: matches.slice(0, query.maxMatches), complete: !output.stopped && !/^error: /m.test(output.stderr) };
}
