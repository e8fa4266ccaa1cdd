import * as z from "zod";
import { messageOf } from "../../core/error.ts";
import type { RepositoryTarget, Write } from "../../ports/forge.ts";
import { clip, plural } from "../../core/text.ts";
import { FORGES } from "./hosts.ts";
import { limitedForMs } from "./retrying-fetch.ts";

const MAX_DETAIL_LENGTH = 300;

const Answered = z.object({
  response: z.object({ status: z.number(), headers: z.record(z.string(), z.unknown()), data: z.unknown() }),
});
const Explanation = z.object({
  message: z.unknown().optional(),
  error: z.unknown().optional(),
  errors: z.array(z.unknown()).nullish(),
});

/** A request that did not succeed. Without a status, no answer came. */
export interface Failure {
  status: number | undefined;
  rateLimited: boolean;
  /** One line with the cause and the cure, free of the token. */
  message: string;
}

export function describeFailure(error: unknown, request: string, target: RepositoryTarget): Failure {
  const { name } = FORGES[target.forge];
  const tidy = (text: string): string =>
    clip((target.token ? text.replaceAll(target.token, "***") : text).replace(/[\s\p{Cc}]+/gu, " "), MAX_DETAIL_LENGTH);

  const response = Answered.safeParse(error).data?.response;
  if (!response) {
    const cause = `${name} at ${new URL(target.apiUrl).host} did not answer ${request} (${tidy(messageOf(error))}).`;
    return { status: undefined, rateLimited: false, message: `${cause} Check the address and the network.` };
  }
  const { status, headers, data } = response;
  const detail = tidy(explanationIn(data));
  const waitMs = limitedForMs(status, headers, detail);
  const cure =
    waitMs === undefined
      ? cureFor(status, explanationIn(data), target)
      : `Its rate limit is reached: try again in ${plural(Math.max(1, Math.ceil(waitMs / 60_000)), "minute")}.`;
  const message = `${name} answered ${status} to ${request}${detail && ` (${detail})`}. ${cure}`.trimEnd();
  return { status, rateLimited: waitMs !== undefined, message };
}

export function writeOutcomeOf({ status, rateLimited, message }: Failure): Write {
  if (status === undefined || status === 408 || status >= 500) return { outcome: "unknown", message };
  if (status === 404 || status === 410) return { outcome: "rejected", reason: "gone", message };
  if (rateLimited) return { outcome: "rejected", reason: "rate-limited", message };
  const barred = status < 400 || [401, 403, 423].includes(status);
  return { outcome: "rejected", reason: barred ? "forbidden" : "invalid", message };
}

/** Whether a read failed with one of these statuses, for another reason than a rate limit. */
export function wasAnswered(error: unknown, statuses: number[]): boolean {
  const cause = z.object({ status: z.literal(statuses), rateLimited: z.literal(false) });
  return z.object({ cause }).safeParse(error).success;
}

export function wasRateLimited(error: unknown): boolean {
  return z.object({ cause: z.object({ rateLimited: z.literal(true) }) }).safeParse(error).success;
}

/** For `catch`, on a list that may not exist. */
export function unlessNotFound(error: unknown): undefined {
  if (wasAnswered(error, [404])) return undefined;
  throw error;
}

function explanationIn(data: unknown): string {
  const { message, error, errors } = Explanation.safeParse(data).data ?? {};
  return [message, error, ...(errors ?? [])]
    .filter(Boolean)
    .map((part) => (typeof part === "string" ? part : JSON.stringify(part)))
    .join(": ");
}

function cureFor(status: number, explanation: string, { forge, token }: RepositoryTarget): string {
  const { tokenVariable, urlVariable } = FORGES[forge];
  if (status >= 500) return "Try again later.";
  if (status === 403 && explanation.includes("too_large")) return "It is too large for the API: run in a checkout.";
  if (status < 400) return `Check ${urlVariable}, and whether the repository has moved.`;
  if (![401, 403, 404].includes(status)) return "";
  if (token === undefined) return `Check the address, or set ${tokenVariable}.`;
  if (status === 401) return `Set ${tokenVariable} to a token that is still valid.`;
  if (status === 403) return `Give ${tokenVariable} permission to read contents and to write pull requests.`;
  return `Check that it exists and that ${tokenVariable} may see it.`;
}
