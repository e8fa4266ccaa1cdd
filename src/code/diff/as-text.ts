import pMap from "p-map";
import type { FileDiff } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import { splitLines } from "../../core/text.ts";
import type { SearchQuery, SearchResult, Source } from "../../ports/source.ts";
import { diffNotebook, isNotebook, notebookText } from "./notebook.ts";
import { diffTexts } from "./versions.ts";

const CONCURRENT_READS = 4;

/**
 * The change as its author sees it. A notebook becomes the source of its cells. Text that git calls binary, for being
 * UTF-16 or on the word of `.gitattributes`, gets its hunks. `source` gives the files as they are stored.
 */
export function asText(files: FileDiff[], source: Pick<Source, "read">): Promise<FileDiff[]> {
  const convert = async (file: FileDiff): Promise<FileDiff> => {
    const { path, oldPath = path, status } = file;
    // Told to take UTF-16 for text, git gives its bytes as lines.
    const binary = file.binary || file.hunks.some(({ body }) => body.includes("\0"));
    if (!binary && !isNotebook(path)) return file;
    const after = status === "deleted" ? "" : await source.read(path, "head").catch(unlessForgeFails);
    if (binary && after === undefined) return file;
    const before = status === "added" ? "" : await source.read(oldPath, "base").catch(unlessForgeFails);
    if (binary && status === "deleted" && before === undefined) return file;
    const text: FileDiff = binary
      ? { ...file, binary: false, decoded: true, ...diffTexts(path, before ?? "", after ?? "") }
      : file;
    return isNotebook(path) ? diffNotebook(text, before, after) : text;
  };
  return pMap(files, convert, { concurrency: CONCURRENT_READS });
}

/** The repository to go with `asText`'s files. Git cannot search those, so they are searched here. */
export function asTextSource(source: Source, files: FileDiff[]): Source {
  const converted = files.filter((file) => (file.decoded ?? file.jsonHunks) && file.status !== "deleted");
  const read: Source["read"] = async (path, revision) => {
    const text = await source.read(path, revision);
    return text !== undefined && isNotebook(path) ? notebookText(text) : text;
  };
  return {
    read,
    list: (revision) => source.list(revision),
    close: () => source.close(),
    async search(query) {
      const found = await source.search(query);
      const paths = new Set(
        [...converted, ...found.matches.filter(({ path }) => isNotebook(path))].map(({ path }) => path),
      );
      let matches = found.matches.filter(({ path }) => !paths.has(path));
      for (const path of paths) {
        matches = matches.concat(matchesIn(path, (await read(path, "head").catch(unlessForgeFails)) ?? "", query));
      }
      const complete = found.complete && matches.length <= query.maxMatches;
      return { matches: matches.slice(0, query.maxMatches), complete };
    },
  };
}

export function matchesIn(path: string, text: string, { texts, wholeWord }: SearchQuery): SearchResult["matches"] {
  const present = texts.filter((wanted) => wanted !== "" && text.includes(wanted));
  if (present.length === 0) return [];
  const anyOf = present.map((wanted) => wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const pattern = new RegExp(wholeWord ? `(?<!\\w)(?:${anyOf})(?!\\w)` : anyOf);
  return splitLines(text).flatMap((line, index) => (pattern.test(line) ? [{ path, line: index + 1, text: line }] : []));
}
