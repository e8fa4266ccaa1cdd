import type { SearchQuery, SearchResult } from "../../ports/source.ts";
import type { BlobReader } from "./blobs.ts";
import { grep, listUtf16 } from "./grep.ts";
import { ifGitFails } from "./repository.ts";
import { inBatches, type Repository, runGit } from "./run.ts";
import { blobFiles, idsOf, type Snapshot } from "./snapshots.ts";
import { hasRealFolders, readFromDisk } from "./source-text.ts";
import { textOf } from "../../core/text.ts";

/** What is in the working tree, leaving aside ignored files. */
export interface Inventory {
  onDisk: Set<string>;
  untracked: string[];
  /** Untracked folders that are repositories of their own, which git does not look into. */
  nestedRepositories: string[];
  /** Blob ids of the tracked files that a sparse checkout leaves off the disk. */
  sparse: Map<string, string>;
  /** Blob ids of the tracked symlinks. */
  links: Map<string, string>;
  submodules: string[];
}

export async function takeInventory(repository: Repository): Promise<Inventory> {
  const args = ["ls-files", "-z", "-t", "--stage", "--cached", "--deleted", "--others", "--exclude-standard"];
  const entries = (await runGit(repository, args)).split("\0");
  const tagged = (tags: string): string[] =>
    entries.filter((entry) => entry !== "" && tags.includes(entry.charAt(0))).map((entry) => entry.slice("H ".length));

  const others = tagged("?");
  const untracked = others.filter((path) => !path.endsWith("/"));
  const onDisk = new Set([...idsOf("file", tagged("HM")).keys(), ...untracked]);
  for (const path of idsOf("file", tagged("R")).keys()) onDisk.delete(path);
  return {
    onDisk,
    untracked,
    nestedRepositories: others.filter((path) => path.endsWith("/")),
    sparse: idsOf("file", tagged("S")),
    links: idsOf("link", tagged("HS")),
    submodules: [...idsOf("submodule", tagged("H")).keys()],
  };
}

/** The submodules that hold edits or untracked files of their own, which no diff of this repository shows. */
export async function editedSubmodules(repository: Repository, submodules: string[]): Promise<string[]> {
  const edited: string[] = [];
  for (const paths of inBatches(submodules)) {
    const args = [
      "status",
      "--porcelain=v2",
      "-z",
      "--ignore-submodules=none",
      "--untracked-files=normal",
      "--no-renames",
    ];
    const entries = (await runGit(repository, [...args, "--", ...paths]).catch(ifGitFails(""))).split("\0");
    edited.push(...entries.flatMap((entry) => /^1 .. S.(?:M.|.U)(?: \S+){5} (.+)$/s.exec(entry)?.[1] ?? []));
  }
  return edited;
}

/** `repository.cwd` is the root. */
export function workingTreeSnapshot(repository: Repository, blobs: BlobReader, inventory: Inventory): Snapshot {
  const { onDisk, sparse } = inventory;
  const read: Snapshot["read"] = async (path) => {
    const id = sparse.get(path);
    if (id) return textOf(await blobs.read(id));
    return onDisk.has(path) ? readFromDisk(repository.cwd, path) : undefined;
  };
  return {
    read,
    list: () => Promise.resolve([...onDisk, ...sparse.keys()]),
    links: blobFiles(blobs, () => Promise.resolve(inventory.links)),
    search: (query) => searchWorkingTree(repository, inventory, query, read),
    listUtf16: () => listUtf16(repository, { where: ["--untracked"] }),
  };
}

async function searchWorkingTree(
  repository: Repository,
  inventory: Inventory,
  query: SearchQuery,
  read: Snapshot["read"],
): Promise<SearchResult> {
  // `--untracked` alone would pass over tracked files that an ignore rule matches.
  const batches = inBatches(inventory.untracked);
  const untrackedScopes = (batches.length > 1 ? [[]] : batches).map((paths) => ({ where: ["--untracked"], paths }));
  const results = await Promise.all(
    [{ where: [] }, ...untrackedScopes].map((scope) => grep(repository, query, { ...scope, read })),
  );
  const distinct = new Map(
    results.flatMap(({ matches }) => matches).map((match) => [`${match.line}:${match.path}`, match]),
  );
  const matches = [...distinct.values()].filter(({ path }) => hasRealFolders(repository.cwd, path));
  const searchedAll = results.every(({ complete }) => complete) && inventory.sparse.size === 0;
  return { matches: matches.slice(0, query.maxMatches), complete: searchedAll && matches.length <= query.maxMatches };
}
