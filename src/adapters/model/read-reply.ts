import { runInNewContext } from "node:vm";
import { jsonrepair } from "jsonrepair";
import type { ReplyFormat } from "../../ports/model.ts";

/** Repair takes milliseconds on a reply, but minutes on a long run of stray quotes, such as a looping model writes. */
const MAX_REPAIR_MS = 1000;
const MAX_CANDIDATES = 4;

/** Where JSON begins, as opposed to a brace or bracket of prose or code. */
const JSON_OPENING = /(?:\[\s{0,200})?\{\s{0,200}(?:["'“]|\/[/*]|\w{1,60} ?:|$)/g;
const THINKING_START = /^<(?:think|thinking|reasoning)>/i;
const THINKING_END = /<\/(?:think|thinking|reasoning)>/i;

export type Reading<T> = { ok: true; value: T } | { ok: false; problem: "empty" | "cut-off" | "not-a-reply" };

/**
 * Finds the JSON in a model's text and mends what is harmless. JSON that never closes is not mended, because the result
 * would pass for a whole reply.
 */
export function readReply<T>(text: string, format: Pick<ReplyFormat<T>, "read">): Reading<T> {
  const answer = withoutThinking(text.trim());
  if (answer === undefined) return { ok: false, problem: "cut-off" };
  if (answer === "") return { ok: false, problem: "empty" };

  const whole = attempt(() => JSON.parse(answer) as unknown);
  const candidates = whole === undefined ? findJson(answer) : [answer];
  if (candidates === undefined) return { ok: false, problem: "cut-off" };

  // Prose may quote an example, which is shorter than the reply itself.
  for (const candidate of candidates.toSorted((a, b) => b.length - a.length).slice(0, MAX_CANDIDATES)) {
    const json = whole ?? parseLeniently(candidate);
    // What cannot be parsed may be the reply, and then nothing shorter may stand in for it.
    if (json === undefined && /^[[\s]*\{\s*"/.test(candidate)) break;
    const value = json === undefined ? undefined : attempt(() => format.read(json));
    if (value !== undefined) return { ok: true, value };
  }
  return { ok: false, problem: "not-a-reply" };
}

/** Undefined when the thinking never ends. Some chat templates hold the opening tag, so it may be missing. */
function withoutThinking(text: string): string | undefined {
  const end = THINKING_END.exec(text);
  const opened = THINKING_START.test(text);
  if (!end) return opened ? undefined : text;
  const before = text.slice(0, end.index);
  const quotedInReply = !opened && findJson(before) === undefined;
  return quotedInReply ? text : text.slice(end.index + end[0].length).trim();
}

/** Each outermost piece of JSON. Undefined when one of them never closes. */
function findJson(text: string): string[] | undefined {
  const pieces: string[] = [];
  const opening = new RegExp(JSON_OPENING);
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const piece = scan(text, match.index);
    if (!piece) return undefined;
    if (!piece.elided) pieces.push(text.slice(match.index, piece.end));
    opening.lastIndex = piece.end;
  }
  return pieces;
}

/** `elided`: it has an ellipsis or a comment in place of values, which repair would turn into an empty list. */
function scan(text: string, start: number): { end: number; elided: boolean } | undefined {
  let depth = 0;
  let elided = false;
  let previous = "";
  for (let index = start; index < text.length; index++) {
    const comment = commentAt(text, index);
    if (comment) {
      elided ||= /[{…]|\.{3}/.test(comment);
      index += comment.length - 1;
      continue;
    }
    const character = text.charAt(index);
    if (character === '"' || (character === "'" && "{[,:".includes(previous))) index = endOfString(text, index);
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return { end: index + 1, elided };
    else if (character === "…" || text.startsWith("...", index)) elided = true;
    if (character > " ") previous = character;
  }
  return undefined;
}

/** Repair drops a comment with the brackets in it, and then closes what they would have closed. */
function commentAt(text: string, start: number): string | undefined {
  // The slashes of an address open none.
  if (text[start] !== "/" || /[a-z]:$/.test(text.slice(Math.max(0, start - 2), start))) return undefined;
  const comment = /\/\/[^\n]*|\/\*[^]*?(?:\*\/|$)/y;
  comment.lastIndex = start;
  return comment.exec(text)?.[0];
}

function endOfString(text: string, start: number): number {
  let index = start + 1;
  while (index < text.length && text[index] !== text[start]) index += text[index] === "\\" ? 2 : 1;
  return index;
}

function parseLeniently(text: string): unknown {
  const strict = attempt(() => JSON.parse(text) as unknown);
  if (strict !== undefined) return strict;
  const repair = (): unknown => JSON.parse(jsonrepair(text));
  // Only `vm` can stop synchronous code. The text is data here, and is never run.
  return attempt(() => runInNewContext("repair()", { repair }, { timeout: MAX_REPAIR_MS }) as unknown);
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
