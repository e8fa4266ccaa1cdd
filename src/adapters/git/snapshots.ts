import type { Revision, SearchQuery, SearchResult, Source } from "../../ports/source.ts";
import type { BlobReader } from "./blobs.ts";
import { grep } from "./grep.ts";
import { type Repository, runGit } from "./run.ts";
import { textOf } from "../../core/text.ts";

/** The repository's files at one moment. */
export interface Snapshot {
  read: (path: string) => Promise<string | undefined>;
  list: () => Promise<string[]>;
  search: (query: SearchQuery) => Promise<SearchResult>;
}

/** A regular file, as `ls-tree` and `ls-files --stage` print it. Symlinks and submodules have other modes. */
const REGULAR_FILE = /^100\d{3} (?:blob )?([\da-f]+)(?: \d)?\t(.+)$/s;

export function sourceOf(snapshots: Record<Revision, Snapshot>, blobs: BlobReader): Source {
  return {
    read: (path, revision) => snapshots[revision].read(path),
    list: (revision) => snapshots[revision].list(),
    search: (query) => snapshots.head.search(query),
    close: () => blobs.close(),
  };
}

export function commitSnapshot(repository: Repository, blobs: BlobReader, commit: string): Snapshot {
  const { read, list } = storedFiles(repository, blobs, ["ls-tree", "-r", "-z", "--full-tree", commit]);
  return { read, list, search: (query) => grep(repository, query, { where: [commit], prefix: `${commit}:`, read }) };
}

export function indexSnapshot(repository: Repository, blobs: BlobReader): Snapshot {
  const { read, list } = storedFiles(repository, blobs, ["ls-files", "--stage", "-z"]);
  return { read, list, search: (query) => grep(repository, query, { where: ["--cached"], read }) };
}

/** Only a listed path is ever read, so no path can name anything else. */
function storedFiles(repository: Repository, blobs: BlobReader, listArgs: string[]): Omit<Snapshot, "search"> {
  let listing: Promise<Map<string, string>> | undefined;
  const blobIds = (): Promise<Map<string, string>> =>
    (listing ??= runGit(repository, listArgs).then((output) => regularFiles(output.split("\0"))));
  return {
    async read(path) {
      const id = (await blobIds()).get(path);
      return id && textOf(await blobs.read(id));
    },
    list: async () => [...(await blobIds()).keys()],
  };
}

/** Blob ids by path. */
export function regularFiles(entries: string[]): Map<string, string> {
  const ids = new Map<string, string>();
  for (const entry of entries) {
    const [, id, path] = REGULAR_FILE.exec(entry) ?? [];
    if (id && path) ids.set(path, id);
  }
  return ids;
}
