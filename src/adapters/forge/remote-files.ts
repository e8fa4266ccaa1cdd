import { unlessForgeFails } from "../../core/error.ts";
import { memoize } from "./memoize.ts";
import { textOf } from "../../core/text.ts";
import { type Files, followingLinks } from "../git/links.ts";
import type { Remote } from "./remote.ts";

/** Text files as the API gives them, each asked for once. A failed read rejects: it must not pass for an absent file. */
export interface RemoteFiles {
  read(ref: string, path: string): Promise<string | undefined>;
  /** For rules, which are mostly absent: one listing answers for all of those. Links are followed. */
  trusted(ref: string): Files;
  list(ref: string): Promise<string[]>;
}

export function openRemoteFiles(remote: Remote): RemoteFiles {
  const listing = memoize((ref: string) => remote.listFiles(ref));
  const read = memoize(async (ref: string, path: string) => {
    const bytes = isInsideRepository(path) ? await remote.readFile(ref, path) : undefined;
    return textOf(bytes);
  });
  const readLink = memoize((ref: string, path: string) => remote.readLink(ref, path));
  const probe = async (ref: string, path: string): Promise<string | undefined> => {
    const listed = await listing(ref).catch(unlessForgeFails);
    return listed?.complete && !listed.paths.includes(path) ? undefined : read(ref, path);
  };
  return {
    read,
    trusted: (ref) =>
      followingLinks(
        { read: (path) => probe(ref, path), list: async () => (await listing(ref)).paths },
        {
          read: (path) => readLink(ref, path),
          list: async () => (await listing(ref).catch(unlessForgeFails))?.links ?? [],
        },
      ),
    list: async (ref) => (await listing(ref)).paths,
  };
}

/** A dot segment would lead the request, and its token, to another part of the API. */
function isInsideRepository(path: string): boolean {
  return path.split("/").every((name) => !/^(\.{0,2}|\.git)$|[\0\p{Cs}]/iu.test(name));
}
