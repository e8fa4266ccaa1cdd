import { unlessForgeFails } from "../../core/error.ts";
import { memoize } from "./memo.ts";
import { textOf } from "../../core/text.ts";
import type { Remote } from "./remote.ts";

/** Text files as the API gives them, each asked for once. A failed read rejects: it must not pass for an absent file. */
export interface RemoteFiles {
  read(ref: string, path: string): Promise<string | undefined>;
  /** Like `read`, for files that are mostly absent: one listing answers for all of those. */
  probe(ref: string, path: string): Promise<string | undefined>;
  list(ref: string): Promise<string[]>;
}

export function openRemoteFiles(remote: Remote): RemoteFiles {
  const listing = memoize((ref: string) => remote.listFiles(ref));
  const read = memoize(async (ref: string, path: string) => {
    const bytes = isInsideRepository(path) ? await remote.readFile(ref, path) : undefined;
    return textOf(bytes);
  });
  return {
    read,
    async probe(ref, path) {
      const listed = await listing(ref).catch(unlessForgeFails);
      return listed?.complete && !listed.paths.includes(path) ? undefined : read(ref, path);
    },
    list: async (ref) => (await listing(ref)).paths,
  };
}

/** A dot segment would lead the request, and its token, to another part of the API. */
function isInsideRepository(path: string): boolean {
  return path.split("/").every((name) => !/^(\.{0,2}|\.git)$|[\0\p{Cs}]/iu.test(name));
}
