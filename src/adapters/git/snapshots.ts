import type { Revision, SearchQuery, SearchResult, Source } from "../../ports/source.ts";
import type { BlobReader } from "./blobs.ts";
import { grep, type Scope } from "./grep.ts";
import { type Files, followingLinks, type Links } from "./links.ts";
import { inMemoryAfterAFew } from "./memory-search.ts";
import { type Repository, runGit } from "./run.ts";
import { textOf } from "../../core/text.ts";

/** The repository's files at one moment. */
export interface Snapshot extends Files {
  links: Links;
  search: (query: SearchQuery) => Promise<SearchResult>;
}

/** As `ls-tree` and `ls-files --stage` print it. */
const ENTRY = /^\d{6} (?:blob |commit )?([\da-f]+)(?: \d)?\t(.+)$/s;
const MODE_PREFIXES = { file: "100", link: "120", submodule: "160" };

export function sourceOf(snapshots: Record<Revision, Snapshot>, blobs: BlobReader): Source {
  const trees = { ...snapshots, trusted: followingLinks(snapshots.trusted, snapshots.trusted.links) };
  return {
    read: (path, revision) => trees[revision].read(path),
    list: (revision) => trees[revision].list(),
    search: (query) => snapshots.head.search(query),
    close: () => blobs.close(),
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
