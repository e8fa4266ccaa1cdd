import type { Environment } from "../../settings/settings.ts";

export interface ForgeOptions {
  env: Environment;
  /** A clone, shallow or not, whose objects may spare requests. It is only ever read. */
  checkout?: string;
  /** A folder for bare repositories, into which the pull request's commits are fetched. */
  objectCache?: string;
  /** Used only if the forge does not name it. */
  defaultBranch?: string;
  signal?: AbortSignal;
  /** Makes every pause: between retries, for a rate limit, between writes. */
  sleep?: (ms: number) => Promise<void>;
}
