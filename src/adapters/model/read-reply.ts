import { runInNewContext } from "node:vm";
import { jsonrepair } from "jsonrepair";
import { parseJson } from "../../core/json.ts";
import type { ReplyFormat } from "../../ports/model.ts";

/** Repair takes milliseconds on a reply, but minutes on a long run of stray quotes, such as a looping model writes. */
const MAX_REPAIR_MS = 900;
const MAX_PIECES = 50;
/** An outline of the format, such as `{"findings": [...]}`, is shorter. */
const MAX_OUTLINE_LENGTH = 60;
/** Room for a greeting and a farewell, but not for a finding or an excuse. */
const MAX_COURTESY_LENGTH = 200;

const THINKING = String.raw`(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad)\|?[>\]▷]`;
const THINKING_START = String.raw`[<[◁]\|?(?:(?:begin_of|start)_)?${THINKING}`;
const THINKING_END = String.raw`[<[◁]\|?(?:/|end_(?:of_)?)${THINKING}|<\|channel\|>final<\|message\|>`;
/** Where JSON begins, as opposed to a brace or bracket of prose or code. */
const JSON_START = String.raw`(?:\[\s{0,200})?\{\s{0,200}(?:["'“]|/[/*]|\w{1,60} ?:|$)`;
/** Prose that makes the JSON beside it an illustration, or that holds data of its own. */
const RESERVATION =
  /[{}]|n['’]t\b|\b(?:not|cannot|unable|sorry|apolog\w+|fail\w*|too|truncated|missing|expected|otherwise|if|would|but|however|example|e\.g|format|template|schema|draft|severity|critical)\b/i;

type Format<T> = Omit<ReplyFormat<T>, "name">;

/** `complaint` tells the model what was wrong. */
type Unreadable = { ok: false; problem: "empty" | "cut-off" | "unclear"; complaint: string };
/** `answers` holds the JSON values that make up `value`. */
export type ReadReply<T> = { ok: true; value: T; answers: unknown[] } | Unreadable;

const CUT_OFF: Unreadable = { ok: false, problem: "cut-off", complaint: "Its JSON was never closed." };
const unclear = (complaint: string): Unreadable => ({ ok: false, problem: "unclear", complaint });

/**
 * Finds the answer in a model's text and mends what is harmless. It never chooses between two answers, and never closes
 * JSON that was left open: either could pass for a whole reply.
 */
export function readReply<T>(text: string, format: Format<T>): ReadReply<T> {
  const parts = split(text.trim());
  if (!parts) return CUT_OFF;
  let { prose } = parts;
  if (prose.trim() === "" && parts.pieces.length === 0) {
    return { ok: false, problem: "empty", complaint: "It was empty." };
  }
  if (parts.pieces.length > MAX_PIECES) return unclear("It held many JSON values.");

  const schema = JSON.stringify(format.jsonSchema);
  const deadline = performance.now() + MAX_REPAIR_MS;
  const answers: unknown[] = [];
  for (const piece of parts.pieces) {
    const json = piece.elided ? undefined : parseLeniently(piece.text, deadline);
    if (json !== undefined && attempt(() => format.read(json)) !== undefined) answers.push(json);
    // It may be the real answer, and then no other may stand in for it.
    else if (mayBeAnswer(piece.text, json, schema)) return unclear(describeMisfit(json, format.jsonSchema));
    else prose += piece.text;
  }

  const reply = readAnswers(answers, format);
  if (!reply.ok || !format.isAllClear?.(reply.value)) return reply;
  const remarks = prose.replace(/```\w*|<\/?\w+>/g, "").trim();
  const mayBeQuoted =
    remarks.length > MAX_COURTESY_LENGTH || RESERVATION.test(remarks) || (remarks && !hasOwnWords(answers, schema));
  return mayBeQuoted ? unclear("It had prose around the JSON, so the JSON may have been only an example.") : reply;
}

/** Several values are one answer only if they agree, or if the format can join them without loss. */
export function readAnswers<T>(answers: unknown[], format: Format<T>): ReadReply<T> {
  const values = answers.map((json) => format.read(json)).filter((value) => value !== undefined);
  const [first, ...others] = new Map(values.map((value) => [JSON.stringify(value), value])).values();
  if (first === undefined) return unclear("It held no JSON object of the form that was asked for.");
  if (others.length > 0 && !format.join) return unclear("It held several answers that differ.");
  return { ok: true, value: others.reduce<T>((all, next) => format.join?.(all, next) ?? all, first), answers };
}

function mayBeAnswer(text: string, json: unknown, schema: string): boolean {
  const keys = text.match(/\w{1,60}(?=["'”]? ?:)/g) ?? [];
  if (!keys.some((key) => schema.includes(`"${key.toLowerCase()}":`))) return false;
  return json === undefined ? text.length > MAX_OUTLINE_LENGTH : hasOwnWords(json, schema);
}

/** False for a copy of the format, whose texts are blank, placeholders or the schema's own words. */
function hasOwnWords(json: unknown, schema: string): boolean {
  if (typeof json === "string") return /^(?!<.*>$).*\p{L}/su.test(json) && !schema.includes(`"${json}"`);
  return typeof json === "object" && json !== null && Object.values(json).some((each) => hasOwnWords(each, schema));
}

function describeMisfit(json: unknown, jsonSchema: Record<string, unknown>): string {
  if (json === undefined) return "Its JSON was invalid, repeated a key, or left values out.";
  const fields = Object.keys(jsonSchema.properties ?? {}).join(", ");
  return `A field was missing or had a value that is not allowed. The fields are: ${fields}.`;
}

interface Piece {
  text: string;
  /** It has an ellipsis or a comment in place of values, which repair would turn into an empty list. */
  elided: boolean;
}

/** The outermost pieces of JSON and the prose around them, without thinking. Undefined when either never ends. */
function split(text: string): { pieces: Piece[]; prose: string } | undefined {
  const whole = parseJson(text);
  if (typeof whole === "string") return split(whole.trim());
  if (whole !== undefined) return { pieces: [{ text, elided: false }], prose: "" };

  const landmark = new RegExp(`(${THINKING_START})|(${THINKING_END})|${JSON_START}`, "gi");
  const thinkingEnd = new RegExp(THINKING_END, "gi");
  let [pieces, prose, position, mayEnd] = [[] as Piece[], "", 0, true];
  for (let match = landmark.exec(text); match; match = landmark.exec(text)) {
    prose += text.slice(position, match.index);
    if (match[1]) {
      thinkingEnd.lastIndex = match.index;
      mayEnd &&= thinkingEnd.test(text);
      if (mayEnd) landmark.lastIndex = thinkingEnd.lastIndex;
      else if (match.index === 0) return undefined;
    } else if (match[2]) {
      // Some chat templates hold the opening tag, so all up to here was thinking.
      [pieces, prose] = [[], ""];
    } else {
      const piece = scan(text, match.index);
      if (!piece) return undefined;
      pieces.push(piece);
      landmark.lastIndex = match.index + piece.text.length;
    }
    position = landmark.lastIndex;
  }
  return { pieces, prose: prose + text.slice(position) };
}

function scan(text: string, start: number): Piece | undefined {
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
    else if (character === "}" || character === "]") depth--;
    else if (character === "…" || text.startsWith("...", index)) elided = true;
    if (depth === 0) return { text: text.slice(start, index + 1), elided };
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

function parseLeniently(text: string, deadline: number): unknown {
  // A backslash that escapes nothing belongs to quoted code, as in /\d/, and repair would drop it.
  const repair = (): string =>
    jsonrepair(text.replace(/\\(["'\\/nrt]|u[\da-fA-F]{4})?/g, (all, valid) => (valid ? all : "\\\\")));
  return attempt(() => {
    const timeout = Math.ceil(deadline - performance.now());
    // Only `vm` can stop synchronous code. The text is data here, and is never run.
    const valid = parseJson(text) === undefined ? String(runInNewContext("repair()", { repair }, { timeout })) : text;
    const json: unknown = JSON.parse(valid);
    // Of a repeated key, parsing keeps only the last value.
    return countKeys(valid) === countKeys(JSON.stringify(json)) ? json : undefined;
  });
}

function countKeys(json: string): number {
  return json
    .replace(/\\./g, "")
    .replace(/"[^"]*"/g, "")
    .split(":").length;
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
