import type { FileDiff, Hunk, LineRange } from "../../core/change.ts";
import type { ReticleError } from "../../core/error.ts";
import type { Cursor } from "./cursor.ts";
import { MAX_FILE_DIFF_BYTES } from "./limits.ts";
import { notesFor } from "./line-notes.ts";
import { brokenHunk, wordDiff } from "./refusals.ts";

export type Content = Pick<FileDiff, "hunks" | "additions" | "deletions" | "addedRanges" | "unavailable">;

const HUNK_HEADER = /^@@ -(\d{1,12})(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@ ?(.*)$/s;
const [SPACE, PLUS, MINUS, BACKSLASH, LINE_FEED, CARRIAGE_RETURN] = Buffer.from(" +-\\\n\r");
const WORD_DIFF_LOOKAHEAD_BYTES = 4096;

export function emptyContent(): Content {
  return { hunks: [], additions: 0, deletions: 0, addedRanges: [] };
}

export function addLine(ranges: LineRange[], line: number): void {
  const last = ranges.at(-1);
  if (last?.[1] === line - 1) last[1] = line;
  else ranges.push([line, line]);
}

/** Reads one file's hunks. Their counts alone say where each ends, since a line of content can look like anything. */
export function readHunks(cursor: Cursor, path: string): Content {
  const content = emptyContent();
  const start = cursor.offset;
  let previous: Hunk | undefined;
  for (let header = cursor.peek(); header.startsWith("@@ "); header = cursor.peek()) {
    const hunk = parseHeader(header);
    if (!hunk || (previous && overlaps(previous, hunk))) throw brokenHunk("malformed", path);
    cursor.skip();
    const bodyStart = cursor.offset;
    const regular = countBody(cursor, hunk, content, path);
    if (cursor.offset - start > MAX_FILE_DIFF_BYTES) {
      content.unavailable = "too-large";
      content.hunks = [];
    } else if (hunk.oldCount + hunk.newCount > 0) {
      const bytes = cursor.bytes.subarray(bodyStart, cursor.offset);
      const body = withoutByteOrderMarks(hunk, bytes.toString());
      hunk.body = regular && body.endsWith("\n") ? body : regularise(body);
      // Where even the header ends in CRLF, the diff was saved that way, and its endings say nothing of the file's.
      const savedWithCrlf = cursor.bytes[bodyStart - 2] === CARRIAGE_RETURN;
      content.hunks.push(
        Object.assign(hunk, notesFor(hunk, savedWithCrlf ? body.replaceAll("\r\n", "\n") : body, bytes)),
      );
    }
    previous = hunk;
  }
  if (previous && continuesPastItsCounts(cursor)) throw brokenHunk("malformed", path);
  return content;
}

/** A file reads as its twin without the mark does, unless the change is what adds or removes it. */
function withoutByteOrderMarks({ oldStart, oldCount, newStart, newCount }: Hunk, body: string): string {
  if (oldStart > 1 || newStart > 1 || !body.includes("\uFEFF")) return body;
  const [onOld, onNew] = [/^((?:\+[^\n]*\n)*[ -])\uFEFF/, /^((?:[-\\][^\n]*\n)*[ +])\uFEFF/];
  const isKept = (oldCount === 0 || onOld.test(body)) && (newCount === 0 || onNew.test(body));
  return isKept ? body.replace(onOld, "$1").replace(onNew, "$1") : body;
}

function parseHeader(line: string): Hunk | undefined {
  const match = HUNK_HEADER.exec(line);
  if (!match) return undefined;
  const oldCount = Number(match[2] ?? 1);
  const newCount = Number(match[4] ?? 1);
  // An empty side states the line before the hunk.
  const oldStart = Number(match[1]) + (oldCount === 0 ? 1 : 0);
  const newStart = Number(match[3]) + (newCount === 0 ? 1 : 0);
  if (oldStart === 0 || newStart === 0) return undefined;
  return { oldStart, oldCount, newStart, newCount, heading: match[5] ?? "", body: "" };
}

function overlaps(previous: Hunk, next: Hunk): boolean {
  return next.oldStart < previous.oldStart + previous.oldCount || next.newStart < previous.newStart + previous.newCount;
}

/** Moves past the hunk's lines and adds them to `content`. True if each of them opens with a marker. */
function countBody(cursor: Cursor, hunk: Hunk, content: Content, path: string): boolean {
  const start = cursor.offset;
  let oldLeft = hunk.oldCount;
  let newLeft = hunk.newCount;
  let regular = true;
  while (oldLeft > 0 || newLeft > 0 || cursor.bytes[cursor.offset] === BACKSLASH) {
    const marker = cursor.bytes[cursor.offset];
    if (marker === PLUS) {
      addLine(content.addedRanges, hunk.newStart + hunk.newCount - newLeft--);
      content.additions++;
    } else if (marker === MINUS) {
      oldLeft--;
      content.deletions++;
    } else if (marker === SPACE || marker === LINE_FEED || marker === CARRIAGE_RETURN) {
      oldLeft--;
      newLeft--;
      regular &&= marker === SPACE;
    } else if (marker === BACKSLASH) {
      regular = false;
    } else {
      throw explainEarlyEnd(cursor, start, path);
    }
    if (oldLeft < 0 || newLeft < 0) throw explainEarlyEnd(cursor, start, path);
    cursor.skip();
  }
  return regular;
}

function explainEarlyEnd({ bytes, offset }: Cursor, bodyStart: number, path: string): ReticleError {
  const from = Math.max(bodyStart, offset - WORD_DIFF_LOOKAHEAD_BYTES);
  const [nearby = ""] = bytes.toString("utf8", from, offset + WORD_DIFF_LOOKAHEAD_BYTES).split(/^(?:diff|@@) /m);
  return /\[-.+-\]|\{\+.+\+\}|^~$/m.test(nearby) ? wordDiff(path) : brokenHunk("truncated", path);
}

/** Drops "\ No newline" notes, and gives back the space that mailers strip from a blank line. */
function regularise(body: string): string {
  const closed = body.endsWith("\n") ? body : `${body}\n`;
  return closed.replace(/(?<=^|\n)\\[^\n]*\n/g, "").replace(/(?<=^|\n)(?=[\r\n])/g, " ");
}

/** Changed lines straight after the last hunk would otherwise be passed over as prose, unreviewed. */
function continuesPastItsCounts(cursor: Cursor): boolean {
  while (cursor.bytes[cursor.offset] === SPACE) cursor.skip();
  const marker = cursor.bytes[cursor.offset];
  // Two dashes open the next file's header, or a mail's signature.
  return marker === PLUS || (marker === MINUS && cursor.bytes[cursor.offset + 1] !== MINUS);
}
