import type { Cursor } from "./cursor.ts";
import { GIT_HEADER } from "./sections.ts";

const MAIL_START = /^From [\da-f]{40,64} /;
const LOG_START = /^commit [\da-f]{7,64}\b/;
const ENCODED_WORD = /=\?utf-8\?q\?([^?]*)\?=(?: (?==\?))?/gi;

/** Reads the preamble of one commit of `git format-patch` or `git log -p`, if one starts at `line`. */
export function readCommitMessage(cursor: Cursor, line: string): string | undefined {
  if (MAIL_START.test(line)) return readMail(cursor);
  return LOG_START.test(line) ? readLogEntry(cursor) : undefined;
}

function readMail(cursor: Cursor): string {
  cursor.skip();
  const headers = takeWhile(cursor, (line) => line !== "").join("\n");
  const body = takeWhile(cursor, (line) => line !== "---").join("\n");
  const subject = /^Subject: (?:\[[^\]\n]*\] )?(.*)/m.exec(headers.replace(/\n[ \t]/g, " "))?.[1] ?? "";
  return `${subject.replace(ENCODED_WORD, (_, word: string) => decodeWord(word))}\n${body}`.trim();
}

function readLogEntry(cursor: Cursor): string {
  cursor.skip();
  takeWhile(cursor, (line) => /^\w+: /.test(line));
  const lines = takeWhile(cursor, (line) => line === "" || line.startsWith("    "));
  return lines
    .map((line) => line.slice("    ".length))
    .join("\n")
    .trim();
}

function takeWhile(cursor: Cursor, belongs: (line: string) => boolean): string[] {
  const lines: string[] = [];
  while (!cursor.atEnd) {
    const line = cursor.peek();
    if (!belongs(line) || line.startsWith(GIT_HEADER) || MAIL_START.test(line)) break;
    lines.push(cursor.take());
  }
  return lines;
}

/** RFC 2047, as git writes a subject that is not ASCII. */
function decodeWord(word: string): string {
  const bytes = word
    .replaceAll("_", " ")
    .replace(/=([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Buffer.from(bytes, "latin1").toString();
}
