import type { Warning } from "../core/warning.ts";
import type { Forge, ForgeRepository, History } from "../ports/forge.ts";
import { decodeThreadState, SUMMARY_OPENING } from "./marker.ts";

const MAX_NAMED = 5;
const MAX_MERGED = 20;
const MAX_LISTED = 100;

/**
 * For a run that writes nothing, whose token need not be the one that posted. Its warnings name the accounts whose
 * records it passed over.
 */
export function believingReviewers(forge: Forge, accounts: string[] | undefined): Forge {
  forge.believe(accounts);
  let unbelieved: Warning[] = [];
  return {
    ...forge,
    async readHistory() {
      const history = await forge.readHistory();
      unbelieved = unbelievedWarnings([history]);
      return history;
    },
    warnings: () => [...(forge.warnings?.() ?? []), ...unbelieved],
  };
}

/** The same warning, for the latest merged pull requests. */
export async function unbelievedOnMerged(forge: ForgeRepository): Promise<Warning[]> {
  const listed = [];
  for await (const pullRequest of forge.listPullRequests("all")) if (listed.push(pullRequest) === MAX_LISTED) break;
  const merged = listed.filter(({ state }) => state === "merged").slice(0, MAX_MERGED);
  const histories: History[] = [];
  for await (const { history } of forge.readHistories(merged)) histories.push(history);
  return unbelievedWarnings(histories);
}

export function unbelievedWarnings(histories: History[]): Warning[] {
  const records = histories.flatMap(({ comments, threads }) => [
    ...comments.filter(({ body }) => body.startsWith(SUMMARY_OPENING)),
    ...threads.map(({ opening }) => opening).filter(({ body, ours }) => !ours && decodeThreadState(body)),
  ]);
  const authors = [...new Set(records.filter(({ ours }) => !ours).map(({ author }) => author))];
  const message =
    `Reviews from an account outside reviewerAccounts (${authors.slice(0, MAX_NAMED).join(", ")}) were ignored, ` +
    "since anyone can paste one. If reticle posts from it, add it to that setting on the default branch.";
  return authors.length > 0 ? [{ code: "unbelieved", message }] : [];
}
