import { holdsWord } from "../../code/context/hits.ts";
import { textOf } from "../../core/text.ts";
import type { SearchQuery, SearchResult } from "../../ports/source.ts";
import { splitAnswers } from "./blobs.ts";
import { MAX_OUTPUT_BYTES, searchableTexts } from "./grep.ts";
import { ifGitFails } from "./repository.ts";
import { captureGit, offline, type Repository } from "./run.ts";

type Search = (query: SearchQuery) => Promise<SearchResult>;

/** Each text file's bytes as a Latin-1 string, by path: that holds any encoding as it is, in one byte a character. */
type Contents = Map<string, string>;

/** Loading the files costs about as much as this many searches. */
const SEARCHES_BY_GIT = 2;
const MAX_FILES = 20_000;
const MAX_BYTES = 32 * 1024 * 1024;

/** Git unpacks every file anew for each search. So after a few, the files are searched in memory, if they fit. */
export function inMemoryAfterAFew(
  grep: Search,
  repository: Repository,
  listIds: () => Promise<Map<string, string>>,
): Search {
  let searches = 0;
  let loading: Promise<Contents | undefined> | undefined;
  const load = async (): Promise<Contents | undefined> => loadContents(repository, await listIds());
  return async (query) => {
    const contents = ++searches > SEARCHES_BY_GIT && (await (loading ??= load().catch(ifGitFails(undefined))));
    return contents ? searchContents(contents, query) : grep(query);
  };
}

async function loadContents(repository: Repository, ids: Map<string, string>): Promise<Contents | undefined> {
  if (ids.size > MAX_FILES) return undefined;
  const contents: Contents = new Map();
  const paths = ids.keys();
  let [bytes, missing] = [0, ids.size];
  const take = splitAnswers((content) => {
    const path = paths.next().value;
    if (path === undefined || !content) return;
    missing--;
    if (textOf(content) !== undefined) contents.set(path, content.toString("latin1"));
  });
  await captureGit(offline(repository), ["cat-file", "--batch", "--buffer"], {
    input: [...ids.values()].map((id) => `${id}\n`).join(""),
    wantsMore(chunk) {
      take(chunk);
      return (bytes += chunk.length) <= MAX_BYTES;
    },
  });
  return missing === 0 ? contents : undefined;
}

function searchContents(contents: Contents, query: SearchQuery): SearchResult {
  const matches: SearchResult["matches"] = [];
  const texts = searchableTexts(query).map((text) => Buffer.from(text).toString("latin1"));
  if (texts.length === 0) return { matches, complete: true };

  const anyText = new RegExp(texts.map((text) => text.replace(/\W/g, "\\$&")).join("|"), "g");
  let bytes = 0;
  for (const [path, content] of contents) {
    for (const { line, text } of linesMatching(content, anyText)) {
      if (query.wholeWord && !texts.some((word) => holdsWord(text, word))) continue;
      bytes += text.length;
      if (matches.length === query.maxMatches || bytes > MAX_OUTPUT_BYTES) return { matches, complete: false };
      matches.push({ path, line, text: Buffer.from(text, "latin1").toString().replace(/\r$/, "") });
    }
  }
  return { matches, complete: true };
}

function* linesMatching(content: string, pattern: RegExp): Generator<{ line: number; text: string }> {
  let [line, start] = [1, 0];
  const lineEnd = (): number => {
    const end = content.indexOf("\n", start);
    return end === -1 ? content.length : end;
  };
  pattern.lastIndex = 0;
  for (let match = pattern.exec(content); match; match = pattern.exec(content)) {
    let end = lineEnd();
    for (; end < match.index; end = lineEnd(), line++) start = end + 1;
    pattern.lastIndex = end;
    yield { line, text: content.slice(start, end) };
  }
}
