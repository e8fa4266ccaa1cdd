import { LRUCache } from "lru-cache";
import type { FileDiff, Side } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import { NO_MEMO, type Memo } from "../../ports/memo.ts";
import type { SearchQuery, SearchResult, Source } from "../../ports/source.ts";
import { splitLines } from "../../core/text.ts";
import type { Outline } from "../syntax/declaration.ts";
import { outlineOf } from "../syntax/outline.ts";
import { refusalOf } from "./paths.ts";

export interface CodeFile {
  /** On the `LEFT` side of a renamed file, its old path. */
  path: string;
  side: Side;
  text: string;
  lines: string[];
  /** Parses on first use. */
  outline(): Promise<Outline>;
  /** By indentation alone. */
  roughOutline(): Promise<Outline>;
}

/** The repository as a model may see it: no secret file, nothing outside it, each file read and parsed once. */
export interface Codebase {
  /** The whole diff. */
  files: FileDiff[];
  /** `LEFT` follows a rename: both of a file's paths give its old text. */
  open(path: string, side: Side): Promise<CodeFile | undefined>;
  read(path: string, side: Side): Promise<string | undefined>;
  list(side: Side): Promise<string[]>;
  /** The text of a match serves to rank; what is shown comes from `open`. */
  search(query: SearchQuery): Promise<SearchResult>;
  /** For what is built from this version of the code, in a review that takes several runs. */
  memo: Memo;
  /** Forgets what was read. The source stays open. */
  close(): void;
}

const REVISIONS = { LEFT: "base", RIGHT: "head" } as const;
const MAX_REMEMBERED = 400;

export function createCodebase(
  source: Source,
  files: FileDiff[],
  { outlines, memo = NO_MEMO }: { outlines?: Memo; memo?: Memo } = {},
): Codebase {
  const oldPaths = new Map(files.map((file) => [file.path, file.oldPath]));
  const opened = new LRUCache<string, Promise<CodeFile | undefined>, { path: string; side: Side }>({
    max: MAX_REMEMBERED,
    memoMethod: (_key, _stale, { context }) => openFile(source, context.path, context.side, outlines),
  });
  const listed = new LRUCache<Side, Promise<string[]>>({
    max: Object.keys(REVISIONS).length,
    memoMethod: async (side) => (await source.list(REVISIONS[side])).filter(isAllowed),
  });
  const searched = new LRUCache<string, Promise<SearchResult>, SearchQuery>({
    max: MAX_REMEMBERED,
    async memoMethod(_key, _stale, { context }) {
      const { matches, complete } = await source.search(context);
      const allowed = new Set([...new Set(matches.map(({ path }) => path))].filter(isAllowed));
      return { matches: matches.filter(({ path }) => allowed.has(path)), complete };
    },
  });

  const open = (requested: string, side: Side): Promise<CodeFile | undefined> => {
    const path = side === "LEFT" ? (oldPaths.get(requested) ?? requested) : requested;
    return opened.memo(`${side}:${path}`, { context: { path, side } });
  };

  return {
    files,
    open,
    memo,
    read: async (path, side) => (await open(path, side))?.text,
    list: (side) => listed.memo(side),
    search: (query) => searched.memo(JSON.stringify(query), { context: query }),
    close: () => [opened, listed, searched].forEach((cache) => cache.clear()),
  };
}

/** For code that only adds to a diff. Where absence means something, use `open`, which rejects if the read fails. */
export function openIfReadable(codebase: Codebase, path: string, side: Side): Promise<CodeFile | undefined> {
  return codebase.open(path, side).catch(unlessForgeFails);
}

async function openFile(source: Source, path: string, side: Side, memo?: Memo): Promise<CodeFile | undefined> {
  const text = isAllowed(path) ? await source.read(path, REVISIONS[side]) : undefined;
  if (text === undefined) return undefined;
  let outline: Promise<Outline> | undefined;
  return {
    path,
    side,
    text,
    lines: splitLines(text),
    outline: () => (outline ??= outlineOf(path, text, { memo })),
    roughOutline: () => outlineOf(path, text, { memo, rough: true }),
  };
}

function isAllowed(path: string): boolean {
  return refusalOf(path) === undefined;
}
