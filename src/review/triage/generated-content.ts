import type { FileDiff, Side } from "../../core/change.ts";
import { isProse } from "../../code/context/paths.ts";
import { linesOf } from "../../code/diff/hunk.ts";
import type { SearchQuery, Source } from "../../ports/source.ts";
import { existsOn, linesOn, numberOn } from "../../code/diff/sides.ts";

/** Room for a licence above the notice. */
const HEADER_LINES = 30;
const HEADER_LENGTH = 3000;
const COMMENT = /^\s*(?:\/\/|\/\*|\*|#|--|;|%|<!--|\(\*|\{-|"""|''')/;
const PREAMBLE = /^\s*(?:$|<\?(?:php|xml)|["']use strict|package [\w.]+;?\s*$)/;
const BLOCK_COMMENT = /\/\*[^]*?(?:\*\/|$)|<!--[^]*?(?:-->|$)|"""[^]*?(?:"""|$)/g;
const MARKER = /^\W*(?:@generated\b|<auto-?generated)|is automatically @generated\b/im;
/** The sentence must be about the file: it has that as its subject, or none. */
const SUBJECT = String.raw`(?:this (?:(?:\w+ )?(?:file|code|module|header|script|class) )?(?:is |was |has been )?|(?:file|code) )?(?:an? )?`;
const HOW = String.raw`(?:auto(?:matically)?[- ]?|machine[- ])?generated`;
const ORIGIN = String.raw`(?: (?:file|code|source|automatically))*(?: (?:by|from|with|using|via|do not)\b| ?(?:$|[^\w\s]))`;
const GENERATED = new RegExp(String.raw`(?:^|[.:!-] )[^\w\n]*${SUBJECT}${HOW}${ORIGIN}`, "im");
/** An order to the reader about editing, unlike "must never change" or "do not change the format". */
const HANDS_OFF =
  /\b(?:do not|don't|never) (?:(?:manually|hand)[ -])?(?:edit|modify)(?: (?:this file|it|by hand|manually|directly)\b| ?(?:$|[^\w\s]))|\b(?:do not|don't) change this file|\bnot be (?:edited|modified) (?:by hand|manually|directly)|\b(?:changes|edits)\b.*\bwill be (?:lost|overwritten)/im;
/** From this many edited files on, one search of the repository costs less than reading each. */
const FILES_WORTH_A_SEARCH = 300;
const NOTICE_SEARCH: SearchQuery = {
  texts: ["enerated", "ENERATED"],
  wholeWord: false,
  maxMatches: 20_000,
  quick: true,
};

/** A quick test that rules out most files of a large change. */
export async function screenForNotices(files: FileDiff[], source: Source): Promise<(file: FileDiff) => boolean> {
  const isEdited = ({ status }: FileDiff): boolean => status !== "added" && status !== "deleted";
  if (files.filter(isEdited).length < FILES_WORTH_A_SEARCH) return () => true;
  const { matches, complete } = await source.search(NOTICE_SEARCH);
  const suspects = new Set(matches.filter(({ line }) => line <= HEADER_LINES).map(({ path }) => path));
  return (file) => !complete || !isEdited(file) || suspects.has(file.path);
}

/** Whether the file opens with a "generated, do not edit" notice. One that this change put on an old file does not count. */
export async function hasGeneratedHeader(file: FileDiff, source: Source): Promise<boolean> {
  if (file.status === "added") return isNotice(shownOpening(file, "RIGHT"));
  const shown = shownOpening(file, "LEFT");
  if (isNotice(shown)) return file.status === "deleted" || keepsNotice(file, source);
  if (file.status === "deleted" || leavesComments(shown)) return false;
  return isNotice((await source.read(file.oldPath ?? file.path, "base")) ?? "") && keepsNotice(file, source);
}

/** A file that loses its notice has passed into human hands. */
async function keepsNotice(file: FileDiff, source: Source): Promise<boolean> {
  const touchesHeader = file.hunks.some(({ oldStart }) => oldStart <= HEADER_LINES);
  if (!touchesHeader || isNotice(shownOpening(file, "RIGHT"))) return true;
  return isNotice((await source.read(file.path, "head")) ?? "");
}

/** The file's first lines as far as the diff shows them, which spares reading most files. */
function shownOpening({ hunks: [hunk] }: FileDiff, side: Side): string {
  let text = "";
  for (const line of hunk ? linesOf(hunk) : []) {
    if (!existsOn(side, line)) continue;
    const number = numberOn(side, line);
    if (number > HEADER_LINES || (text === "" && number > 1)) break;
    text += `${line.text.slice(0, HEADER_LENGTH)}\n`;
  }
  return text;
}

function isNotice(text: string): boolean {
  if (!/generated/i.test(text.slice(0, HEADER_LENGTH))) return false;
  const comments = splitOpening(text).comments;
  return MARKER.test(comments) || (GENERATED.test(comments) && HANDS_OFF.test(comments));
}

function leavesComments(text: string): boolean {
  return splitOpening(text).codeFollows;
}

/** Only comments above all code count: a generator has the same words further down, in a string. */
function splitOpening(text: string): { comments: string; codeFollows: boolean } {
  const lines = text
    .slice(0, HEADER_LENGTH)
    .replace(BLOCK_COMMENT, (block) => block.replaceAll("\n", "\n* "))
    .split("\n", HEADER_LINES);
  const firstCode = lines.findIndex((line) => !COMMENT.test(line) && !PREAMBLE.test(line));
  return { comments: (firstCode === -1 ? lines : lines.slice(0, firstCode)).join("\n"), codeFollows: firstCode !== -1 };
}

/** Nobody types a line as long as this. */
const MINIFIED_LINE_LENGTH = 1000;
const MIN_MINIFIED_LENGTH = 20_000;
/** A bundle has a short line here and there, where a string held a line break. */
const MINIFIED_LINES_PER_SHORT_LINE = 4;

/** Whether the change replaces machine output by machine output. Code beside one long line of data is still read. */
export function isMinified(file: FileDiff): boolean {
  if (file.jsonHunks || isProse(file.path)) return false;
  if (file.hunks.reduce((sum, { body }) => sum + body.length, 0) < MIN_MINIFIED_LENGTH) return false;
  const isMinifiedOn = (side: Side): boolean => {
    const lines = file.hunks.flatMap((hunk) => linesOn(side, hunk));
    const long = lines.filter(({ marker, text }) => marker !== " " && text.length >= MINIFIED_LINE_LENGTH);
    const short = lines.filter(
      ({ text }) => text.length < MINIFIED_LINE_LENGTH && /\w/.test(text) && !COMMENT.test(text),
    );
    return long.length > 0 && long.length >= short.length * MINIFIED_LINES_PER_SHORT_LINE;
  };
  return (file.status === "added" || isMinifiedOn("LEFT")) && (file.status === "deleted" || isMinifiedOn("RIGHT"));
}
