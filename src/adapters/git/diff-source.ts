import type { FileDiff } from "../../core/change.ts";
import type { Source } from "../../ports/source.ts";
import { matchesSide, versionOn } from "../../code/diff/versions.ts";
import { type Files, followingLinks } from "./links.ts";
import { searchWithUtf16, type Snapshot } from "./snapshots.ts";

/** The repository around a diff from elsewhere. Of the files that the diff names, only those that match it are read. */
export async function openDiffSource(
  files: FileDiff[],
  tree: Snapshot,
  decoded: Map<string, { before: string | undefined; after: string }>,
): Promise<{ source: Omit<Source, "close">; mismatched: string[] }> {
  const mismatched = await findMismatches(files, tree);
  const after = new Map(files.filter(({ status }) => status !== "deleted").map((file) => [file.path, file]));
  const before = new Map(
    files
      .filter(({ status }) => status !== "added" && status !== "copied")
      .map((file) => [file.oldPath ?? file.path, file]),
  );
  const isUntouched = (path: string): boolean => !after.has(path) && !before.has(path);

  const readHead = async (path: string): Promise<string | undefined> => {
    const file = after.get(path);
    if (!file) return isUntouched(path) ? tree.read(path) : undefined;
    if (!isText(file)) return decoded.get(path)?.after;
    if (!mismatched.has(path)) return tree.read(path);
    return file.status === "added" ? versionOn("RIGHT", file, "") : undefined;
  };
  const readBase = async (path: string): Promise<string | undefined> => {
    const file = before.get(path);
    if (!file) return isUntouched(path) ? tree.read(path) : undefined;
    if (!isText(file)) return decoded.get(file.path)?.before;
    if (file.status === "deleted") return versionOn("LEFT", file, "");
    const text = await readHead(file.path);
    return text === undefined ? undefined : versionOn("LEFT", file, text);
  };

  // The old text of a file that the diff touches is only the diff's word.
  const untouched = ({ read, list }: Files): Files => ({
    read: async (path) => (isUntouched(path) ? read(path) : undefined),
    list: async () => (await list()).filter(isUntouched),
  });
  const trusted = followingLinks(untouched(tree), untouched(tree.links));

  const searchTree = searchWithUtf16(tree);
  const source: Omit<Source, "close"> = {
    read: (path, revision) => ({ head: readHead, base: readBase, trusted: trusted.read })[revision](path),
    async list(revision) {
      if (revision === "trusted") return trusted.list();
      return [...(await untouched(tree).list()), ...(revision === "head" ? after : before).keys()];
    },
    async search(query) {
      const { matches, complete } = await searchTree(query);
      return {
        matches: matches.filter(({ path }) => isUntouched(path) || (after.has(path) && !mismatched.has(path))),
        complete: complete && mismatched.size === 0,
      };
    },
  };
  return { source, mismatched: [...mismatched] };
}

async function findMismatches(files: FileDiff[], tree: Snapshot): Promise<Set<string>> {
  const mismatched = new Set<string>();
  for (const file of files) {
    if (file.status === "deleted" || !isText(file)) continue;
    const text = await tree.read(file.path);
    if (text === undefined || !matchesSide(file, "RIGHT", text)) mismatched.add(file.path);
  }
  return mismatched;
}

/** A regular file whose changes the diff shows. */
function isText({ binary, unavailable, oldMode, newMode }: FileDiff): boolean {
  return !binary && !unavailable && (newMode ?? oldMode ?? "100644").startsWith("100");
}
