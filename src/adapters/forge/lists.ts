import pMap, { pMapIterable } from "p-map";
import type { Forge, History, ListedPullRequest, Thread } from "../../ports/forge.ts";

/** The bounds of a look back, on forges that list comments only pull request by pull request. */
export const MAX_RECENT_PULLS = 10;
const MAX_RECENT_THREADS = 50;
export const CONCURRENT_READS = 4;

/** For forges whose comments carry no count of reactions: each of our own threads costs a request. */
export function withThumbsDown<T extends Thread>(threads: T[], read: (thread: T) => Promise<string[]>): Promise<T[]> {
  return pMap(
    threads,
    async (thread) => (thread.opening.ours ? { ...thread, thumbsDown: await read(thread) } : thread),
    {
      concurrency: CONCURRENT_READS,
    },
  );
}

/** Our own threads on these pull requests, newest first. */
export async function recentOwnThreads(
  pulls: { number: number; url: string }[],
  readThreads: (number: number) => Promise<Thread[]>,
): Promise<(Thread & { number: number; pullRequestUrl: string })[]> {
  const read = async ({ number, url }: (typeof pulls)[number]): ReturnType<typeof recentOwnThreads> =>
    (await readThreads(number)).map((thread) => ({ ...thread, number, pullRequestUrl: url })).reverse();
  const lists = await pMap(pulls.slice(0, MAX_RECENT_PULLS), read, { concurrency: CONCURRENT_READS });
  return lists
    .flat()
    .filter((thread) => thread.opening.ours)
    .slice(0, MAX_RECENT_THREADS);
}

/** One that is updated while the pages are read moves to the front, and pushes another onto two pages. */
export async function* eachOnce(pages: AsyncIterable<(ListedPullRequest | null)[]>): AsyncGenerator<ListedPullRequest> {
  const seen = new Set<number>();
  for await (const page of pages) {
    for (const pullRequest of page) {
      if (!pullRequest || seen.has(pullRequest.number)) continue;
      seen.add(pullRequest.number);
      yield pullRequest;
    }
  }
}

export function readEachHistory(
  pullRequests: ListedPullRequest[],
  read: (number: number) => Promise<History>,
): ReturnType<Forge["readHistories"]> {
  return pMapIterable(pullRequests, async (pullRequest) => ({ pullRequest, history: await read(pullRequest.number) }), {
    concurrency: CONCURRENT_READS,
  });
}
