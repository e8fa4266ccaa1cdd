import { matchesIn } from "../../code/diff/as-text.ts";
import type { Revision, SearchQuery, SearchResult, Source } from "../../ports/source.ts";
import type { BlobReader } from "./blobs.ts";
import { grep, listUtf16, type Scope } from "./grep.ts";
import { type Files, followingLinks, type Links } from "./links.ts";
import { inMemoryAfterAFew } from "./memory-search.ts";
import { type Repository, runGit } from "./run.ts";
import { textOf } from "../../core/text.ts";

/** The repository's files at one moment. */
export interface Snapshot extends Files {
  links: Links;
  search: (query: SearchQuery) => Promise<SearchResult>;
  /** The files that `search` may be unable to read. Undefined if they are unknown. */
  listUtf16: () => Promise<string[] | undefined>;
}

/** As `ls-tree` and `ls-files --stage` print it. */
const ENTRY = /^\d{6} (?:blob |commit )?([\da-f]+)(?: \d)?\t(.+)$/s;
const MODE_PREFIXES = { file: "100", link: "120", submodule: "160" };

export function sourceOf(snapshots: Record<Revision, Snapshot>, blobs: BlobReader): Source {
  const trees = { ...snapshots, trusted: followingLinks(snapshots.trusted, snapshots.trusted.links) };
  return {
    read: (path, revision) => trees[revision].read(path),
    list: (revision) => trees[revision].list(),
    search: searchWithUtf16(snapshots.head),
    close: () => blobs.close(),
  };
}

export function searchWithUtf16(head: Snapshot): Source["search"] {
  let listing: Promise<string[] | undefined> | undefined;
  return async (query) => {
    const [found, paths] = await Promise.all([head.search(query), query.quick ? [] : (listing ??= head.listUtf16())]);
    let matches = found.matches.filter(({ path }) => !paths?.some((each) => each === path));
    for (const path of paths ?? []) matches = matches.concat(matchesIn(path, (await head.read(path)) ?? "", query));
    const complete = found.complete && paths !== undefined && matches.length <= query.maxMatches;
    return { matches: matches.slice(0, query.maxMatches), complete };
  };
}

export function commitSnapshot(repository: Repository, blobs: BlobReader, commit: string): Snapshot {
  const listArgs = ["ls-tree", "-r", "-z", "--full-tree", commit];
  return storedSnapshot(repository, blobs, listArgs, { where: [commit], prefix: `${commit}:` });
}

export function indexSnapshot(repository: Repository, blobs: BlobReader): Snapshot {
  return storedSnapshot(repository, blobs, ["ls-files", "--stage", "-z"], { where: ["--cached"] });
}

function storedSnapshot(
  repository: Repository,
  blobs: BlobReader,
  listArgs: string[],
  scope: Omit<Scope, "read">,
): Snapshot {
  let listing: Promise<string[]> | undefined;
  const entries = (): Promise<string[]> => (listing ??= runGit(repository, listArgs).then((text) => text.split("\0")));
  const fileIds = async (): Promise<Map<string, string>> => idsOf("file", await entries());
  const files = blobFiles(blobs, fileIds);
  return {
    ...files,
    links: blobFiles(blobs, async () => idsOf("link", await entries())),
    search: inMemoryAfterAFew((query) => grep(repository, query, { ...scope, read: files.read }), repository, fileIds),
    listUtf16: () => listUtf16(repository, scope),
  };
}

/** Only a listed path is ever read, so no path can name anything else. */
export function blobFiles(blobs: BlobReader, listIds: () => Promise<Map<string, string>>): Files {
  let ids: Promise<Map<string, string>> | undefined;
  return {
    async read(path) {
      const id = (await (ids ??= listIds())).get(path);
      return id && textOf(await blobs.read(id));
    },
    list: async () => [...(await (ids ??= listIds())).keys()],
  };
}

/** Object ids by path. */
export function idsOf(kind: keyof typeof MODE_PREFIXES, entries: string[]): Map<string, string> {
  const ids = new Map<string, string>();
  for (const entry of entries) {
    const [, id, path] = (entry.startsWith(MODE_PREFIXES[kind]) && ENTRY.exec(entry)) || [];
    if (id && path) ids.set(path, id);
  }
  return ids;
}
