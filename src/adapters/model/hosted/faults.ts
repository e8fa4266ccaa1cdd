import { messageOf, ReticleError } from "../../../core/error.ts";
import { clip } from "../../../core/text.ts";
import { failure, type CallFailure } from "../endpoint.ts";
import { at } from "../../../core/json.ts";
import type { Received } from "./exchange.ts";

const MAX_QUOTE_LENGTH = 240;
const MAX_EXAMINED_LENGTH = 4000;

/** Rate limits are mostly counted by the minute, so the short waits that suit other faults would all fail. */
const UNSTATED_RATE_LIMIT_WAIT_MS = 5000;

const TOO_LONG =
  /(prompt|input|request|message)s? (is |was )?too (long|large)|context[_ ](length|window|size|limit)|input token count|maximum prompt length|request_too_large|reduce the length/i;
const WINDOW =
  /(?:context (?:length|window|size)(?: is| of)?(?: only)?|maximum prompt length is|tokens allowed|"n_ctx":|tokens >|context limit: \d+ \+ \d+ >) ?\(?(\d[\d,]{2,})/i;
const SPENT_QUOTA = /insufficient_quota|spend_limit_reached|credit balance is too low|billing_hard_limit/i;
const BAD_KEY = /api[_ ]key[_ ](not valid|invalid|expired)|invalid[_ ]api[_ ]key|authentication_error/i;
const UNKNOWN_MODEL = /model_not_found|model identifier is invalid|not a valid model|unknown model|invalid model/i;
const FILTERED = /content_filter|content[_ ](management )?policy|moderation|flagged/i;
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const BAD_CERTIFICATE = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;

/** What a message may say about a call. */
export interface Party {
  model: string;
  host: string;
  keyVariable: string;
  sendsKey: boolean;
  secrets: string[];
}

/** An error as the server stated it. */
export interface Complaint {
  /** For an error inside a 200, the status that the error itself gives, else 502. */
  status: number;
  /** The status of the response itself. */
  httpStatus: number;
  words: string;
  /** The whole error, codes included. */
  details: string;
  headers: Headers;
}

export function complaintIn({ status, headers, text, events }: Received): Complaint | undefined {
  const errorIn = (event: unknown): unknown =>
    at(event, "error") ?? at(event, 0, "error") ?? at(event, "choices", 0, "error");
  const json = events.find(errorIn) ?? events[0];
  const error = errorIn(json);
  const succeeded = status >= 200 && status < 300;
  if (succeeded && !error) return undefined;

  const stated = [at(error, "message"), error, at(json, "message"), at(json, "Message"), at(json, "detail")];
  const message = stated.find((each) => typeof each === "string") ?? (succeeded ? JSON.stringify(error) : text);
  // OpenRouter keeps the words of the provider behind it apart.
  const upstream = at(error, "metadata", "raw");
  const words = typeof upstream === "string" ? `${message}: ${upstream}` : message;
  const code = Number(at(error, "code"));
  return {
    status: succeeded ? (code >= 400 && code < 600 ? code : 502) : status,
    httpStatus: status,
    words: words.slice(0, MAX_EXAMINED_LENGTH),
    details: (succeeded ? JSON.stringify(error) : text).slice(0, MAX_EXAMINED_LENGTH),
    headers,
  };
}

export function judgeComplaint(complaint: Complaint, party: Party): CallFailure {
  const { status, httpStatus, words, details, headers } = complaint;
  const { model, host, keyVariable } = party;
  const said = `(${httpStatus === status ? "" : "an error inside "}HTTP ${httpStatus}${words.trim() && `: ${quote(words, party)}`})`;
  const hopeless = (message: string): CallFailure => failure("unavailable", "never", message);

  if (status === 413 || TOO_LONG.test(`${words} ${details}`)) {
    const window = WINDOW.exec(words) ?? WINDOW.exec(details);
    const message = `The prompt is too long for ${model} ${said}. Set contextWindow, or lower maxChunkTokens.`;
    return {
      ...failure("too-long", "no", message),
      ...(window && { contextWindow: Number(window[1]?.replaceAll(",", "")) }),
    };
  }
  const retryAfterMs = waitAskedFor(complaint) ?? (status === 429 ? UNSTATED_RATE_LIMIT_WAIT_MS : undefined);
  if (status === 402 || SPENT_QUOTA.test(details)) {
    const spent = hopeless(
      `The account's quota or credit at ${host} is spent ${said}. Add credit, or use another provider.`,
    );
    // Some servers give this code to a limit by the minute too.
    const mayPass = status === 429 && /insufficient_quota/.test(details);
    return mayPass ? { ...spent, retry: "later", retryAfterMs, throttled: true, quotaSpent: true } : spent;
  }
  if ((status === 400 || status === 403) && FILTERED.test(details)) {
    return failure("refused", "no", `${host} refused the prompt ${said}. Use another model for these files.`);
  }
  // A 403 with a web page comes from a firewall, which may object to this one prompt alone.
  if (status === 401 || (status === 403 && !/^\s*</.test(details)) || BAD_KEY.test(details)) {
    if (!party.sendsKey) {
      return { ...hopeless(`${host} wants a key, and none was sent ${said}. Set ${keyVariable}.`), keyWanted: true };
    }
    return hopeless(`${host} did not accept the key for ${model} ${said}. Check ${keyVariable}.`);
  }
  if (status === 404 && !/model|deployment/i.test(details)) {
    return hopeless(
      `${host} has nothing at that address ${said}. Check the model's name, and that baseURL ends with the API's path, often /v1.`,
    );
  }
  if (status === 404 || UNKNOWN_MODEL.test(details)) {
    return hopeless(`${host} does not know the model ${model} ${said}. Check the models and baseURL settings.`);
  }

  const advice = headers.get("x-should-retry");
  if (advice === "false" || (advice !== "true" && status < 500 && ![408, 409, 424, 429].includes(status))) {
    return failure("unavailable", "no", `${host} rejected the request for ${model} ${said}. Check the model settings.`);
  }
  const message =
    status === 429
      ? `${host} is limiting the rate of calls to ${model} ${said}. Lower reviewConcurrency, or run again later.`
      : `${host} could not answer for ${model} ${said}. Run again later.`;
  return { ...failure("unavailable", "later", message), retryAfterMs, throttled: [429, 503, 529].includes(status) };
}

/** `sent` is false when the request cannot have reached the model. */
export function judgeNetworkError(error: unknown, party: Party): { failed: CallFailure; sent: boolean } {
  if (error instanceof ReticleError) return { failed: failure("unavailable", "never", error.message), sent: false };
  const cause = at(error, "cause") ?? error;
  const stated = at(cause, "code");
  const code = typeof stated === "string" ? stated : "";
  const reason = quote(messageOf(cause) || code, party);
  if (BAD_CERTIFICATE.test(code)) {
    const message = `The certificate of ${party.host} is not trusted (${reason}). Name its authority in NODE_EXTRA_CA_CERTS.`;
    return { failed: failure("unavailable", "never", message), sent: false };
  }
  const message = `The connection to ${party.host} failed (${reason}). Check baseURL, the network and any proxy.`;
  return { failed: failure("unavailable", "later", message), sent: !NEVER_SENT.test(code) };
}

/** A server's words on one line, without keys or control characters. */
export function quote(words: string, { secrets }: Party): string {
  const line = words.slice(0, MAX_EXAMINED_LENGTH).replace(/[\s\p{Cc}\p{Cf}]+/gu, " ");
  return clip(scrub(line, secrets).trim().replace(/\.$/, ""), MAX_QUOTE_LENGTH);
}

function waitAskedFor({ headers, details }: Complaint): number | undefined {
  const after = headers.get("retry-after") || undefined;
  const waitsMs = [
    Number(headers.get("retry-after-ms") || undefined),
    Number(after) * 1000,
    Date.parse(after ?? "") - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(details)?.[1]) * 1000,
  ];
  const waitMs = waitsMs.find((each) => !Number.isNaN(each));
  return waitMs === undefined ? undefined : Math.max(0, waitMs);
}

/** Shorter runs of a key's characters turn up in ordinary words. */
const TELLING_LENGTH = 6;
const TELLING_END_LENGTH = 4;

const WORD = /[\w+/=*•….-]+/g;
const MASK = /[*•…]+|\.{2,}|x{4,}/i;

/** Removes every word that holds a part of a secret. Servers echo keys whole, shortened, or masked in the middle. */
export function scrub(text: string, secrets: string[]): string {
  return secrets
    .filter((secret) => secret !== "")
    .reduce(
      (rest, secret) =>
        (secret.length < TELLING_LENGTH ? rest : rest.replaceAll(secret, "[…]")).replace(WORD, (word) =>
          betrays(word, secret) ? "[…]" : word,
        ),
      text,
    );
}

function betrays(word: string, secret: string): boolean {
  for (let start = 0; start + TELLING_LENGTH <= word.length; start++) {
    if (secret.includes(word.slice(start, start + TELLING_LENGTH))) return true;
  }
  const pieces = word.replace(/(?<!\.)\.$/, "").split(MASK);
  const minLength = pieces.length > 1 ? 1 : Math.min(TELLING_END_LENGTH, secret.length);
  return pieces.some((piece) => piece.length >= minLength && (secret.startsWith(piece) || secret.endsWith(piece)));
}
