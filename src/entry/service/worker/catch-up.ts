import { setTimeout as delay } from "node:timers/promises";
import type { Redis } from "ioredis";
import { wasRateLimited } from "../../../adapters/forge/failure.ts";
import { openRepository } from "../../../adapters/forge/open.ts";
import type { ForgeKind, PullRequest } from "../../../ports/forge.ts";
import type { Inbox } from "../inbox.ts";
import { keyOf, POSTPONED_REVIEW, REPOSITORY, type Address, type QueuedTrigger, type Repository } from "../job.ts";
import { describeError } from "../log.ts";
import type { Setup } from "../process.ts";
import { KEY_PREFIX } from "../valkey.ts";
import type { Access } from "./access.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
/** Long enough for an outage over a weekend. */
const LOOK_BACK_MS = 3 * DAY_MS;
const REMEMBER_MS = 30 * DAY_MS;
const TRIES_A_ROUND = 10;

// The bounds of a round. With about 15 requests to a review, they keep it within half of GitHub's hourly limit.
const MAX_REPOSITORIES = 50;
const MAX_LISTED = 100;
const MAX_QUEUED = 15;

/** Exists while the last round is recent. */
const ROUND = `${KEY_PREFIX}:catch-up:round`;
/** Scored by when each was last looked at. */
const REPOSITORIES = `${KEY_PREFIX}:catch-up:repositories`;
/** Scored by when each is due. */
const POSTPONED = `${KEY_PREFIX}:catch-up:postponed`;

/** What makes a pull request need a review. Our own comments change none of it, though they count as an update. */
export function versionOf({ head, baseBranch, draft }: Pick<PullRequest, "head" | "baseBranch" | "draft">): string {
  return JSON.stringify([head, baseBranch, draft]);
}

/** Queues the reviews that no webhook will ask for: forges do not deliver twice, and a day's budget comes back. */
export class CatchUp {
  readonly #setup: Setup;
  readonly #valkey: Redis;
  readonly #inbox: Inbox;
  readonly #access: Access;

  constructor(setup: Setup, parts: { valkey: Redis; inbox: Inbox; access: Access }) {
    this.#setup = setup;
    this.#valkey = parts.valkey;
    this.#inbox = parts.inbox;
    this.#access = parts.access;
  }

  /** Watches the repository from now on, and leaves this version of the pull request alone. */
  async remember(address: Address, version: string | undefined): Promise<void> {
    await this.#watch(address);
    if (version !== undefined) await this.#valkey.set(versionKey(address), version, "PX", REMEMBER_MS);
  }

  /** Until 00:00 UTC. */
  async postpone(address: Address, trigger: QueuedTrigger): Promise<void> {
    const tomorrow = (Math.floor(Date.now() / DAY_MS) + 1) * DAY_MS;
    await this.#valkey.zadd(POSTPONED, tomorrow, JSON.stringify({ address, trigger }));
  }

  /** Every worker runs this, and whichever comes first takes the round. Never rejects. */
  async runUntil(stopped: AbortSignal): Promise<void> {
    const { log, timing } = this.#setup;
    while (!stopped.aborted) {
      try {
        if (await this.#valkey.set(ROUND, "", "PX", timing.catchUpMs, "NX")) await this.#runRound(stopped);
      } catch (error) {
        if (!stopped.aborted) log.warn({ error: describeError(error) }, "catching up failed");
      }
      await delay(timing.catchUpMs / TRIES_A_ROUND, undefined, { signal: stopped }).catch(() => {});
    }
  }

  async #runRound(stopped: AbortSignal): Promise<void> {
    const due = await this.#valkey.zrangebyscore(POSTPONED, 0, Date.now(), "LIMIT", 0, MAX_QUEUED);
    for (const entry of due) {
      const review = POSTPONED_REVIEW.safeParse(JSON.parse(entry)).data;
      if (review) await this.#inbox.addIfAbsent(review.address, review.trigger);
      await this.#valkey.zrem(POSTPONED, entry);
    }
    const missed = this.#setup.config.catchUp ? await this.#queueMissed(MAX_QUEUED - due.length, stopped) : 0;
    this.#setup.log.info({ postponed: due.length, missed }, "caught up");
  }

  /** Takes the repositories in turn. Resolves to how many pull requests it queued. */
  async #queueMissed(limit: number, stopped: AbortSignal): Promise<number> {
    const { config, log } = this.#setup;
    for (const repository of config.named) await this.#watch(repository);
    const limited = new Set<ForgeKind>();
    let queued = 0;
    for (const entry of await this.#valkey.zrange(REPOSITORIES, 0, MAX_REPOSITORIES - 1)) {
      if (queued === limit || stopped.aborted) break;
      const repository = REPOSITORY.parse(JSON.parse(entry));
      if (limited.has(repository.forge)) continue;
      try {
        if (config.allows(repository)) queued += await this.#queueMissedIn(repository, limit - queued, stopped);
      } catch (error) {
        if (wasRateLimited(error)) limited.add(repository.forge);
        log.warn({ ...repository, error: describeError(error) }, "its pull requests could not be listed");
      }
      await this.#valkey.zadd(REPOSITORIES, Date.now(), entry);
    }
    return queued;
  }

  async #queueMissedIn(repository: Repository, limit: number, stopped: AbortSignal): Promise<number> {
    const { env } = this.#setup;
    const forge = await openRepository(await this.#access(repository, stopped), { env, signal: stopped });
    let [listed, queued] = [0, 0];
    for await (const pullRequest of forge.listPullRequests("open")) {
      if (Date.parse(pullRequest.updatedAt) < Date.now() - LOOK_BACK_MS) break;
      const address = { ...repository, number: pullRequest.number };
      const version = versionOf(pullRequest);
      if ((await this.#valkey.get(versionKey(address))) !== version) {
        await this.#inbox.addIfAbsent(address, { kind: "push" });
        // Now, and not only after the review: one that kills its worker must not come back each round.
        await this.remember(address, version);
        queued++;
      }
      if (queued === limit || ++listed === MAX_LISTED) break;
    }
    return queued;
  }

  #watch({ forge, repository }: Repository): Promise<unknown> {
    return this.#valkey.zadd(REPOSITORIES, "NX", 0, JSON.stringify({ forge, repository }));
  }
}

function versionKey(address: Address): string {
  return `${KEY_PREFIX}:catch-up:version:${keyOf(address)}`;
}
