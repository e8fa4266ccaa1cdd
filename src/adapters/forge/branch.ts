import { z } from "zod";
import type { Api } from "./api.ts";
import { CommitId } from "./remote.ts";

const BranchReply = z.object({ commit: z.object({ sha: CommitId.optional(), id: CommitId.optional() }) });

/** The commit at the tip of the branch that `path` describes. The three forges differ only in the field's name. */
export async function readTip(api: Api, path: string): Promise<string | undefined> {
  const commit = (await api.find(path, BranchReply))?.commit;
  return commit?.sha ?? commit?.id;
}
