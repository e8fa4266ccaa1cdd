import { isUtf8 } from "node:buffer";
import type { Hunk } from "../../core/change.ts";
import { codePointLabel } from "../../core/code-point.ts";
import { clip, plural, shortHash } from "../../core/text.ts";

// A changed line must never look unchanged. What a reader cannot see is said in a note after it: `exit 0 ⟨note: CRLF⟩`.

/** Leaves out the tab, the space, and the selector that most emoji carry. */
const INVISIBLE = /(?![\t ]|\uFE0F)[\p{Cc}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const MAY_NEED_NOTES = /[^\t\n -~]|[^\n][\t ]\n|\n\\/;
const SHOWN_NOTE = / ?⟨note: [^⟨⟩\n]*⟩/g;
/** More could spell out a masked secret, so a checksum stands for them. */
const MAX_NAMED_BYTES = 4;
const MAX_NOTE_LENGTH = 100;

export function showNote(note: string | undefined): string {
  return note === undefined ? "" : ` ⟨note: ${note}⟩`;
}

/** For text that a model may have copied from a diff. */
export function withoutNotes(text: string): string {
  return text.replace(SHOWN_NOTE, "");
}

/** `body` is the hunk as the diff has it, with its "\ No newline" lines; `bytes` is the same, before decoding. */
export function notesFor(hunk: Hunk, body: string, bytes?: Buffer): Pick<Hunk, "notes"> {
  if (!MAY_NEED_NOTES.test(body)) return {};
  const rows = body.replace(/\n$/, "").split("\n");
  const rawRows = bytes && !isUtf8(bytes) ? bytes.toString("latin1").split("\n") : [];
  const lines = rows.flatMap((row, index) => {
    if (row.startsWith("\\")) return [];
    const ending = rows[index + 1]?.startsWith("\\") ? "none" : row.endsWith("\r") ? "CRLF" : "LF";
    return { marker: row.charAt(0), text: row.slice(1).replace(/\r$/, ""), ending, raw: rawRows[index] };
  });
  const mixesEndings = lines.some(({ ending }) => ending === "LF");
  const looksOn = (side: string): Set<string> =>
    new Set(lines.filter(({ marker }) => marker === side).map(({ text }) => lookOf(text)));
  const [removed, added] = [looksOn("-"), looksOn("+")];

  const notes: Record<number, string> = {};
  lines.forEach(({ marker, text, ending, raw }, index) => {
    if (marker !== "+" && marker !== "-") return;
    const hasTwin = (marker === "+" ? removed : added).has(lookOf(text));
    const opensFile = index === 0 && hunk.oldCount === 0 && hunk.newStart === 1;
    const blanks = text.length - text.trimEnd().length;
    const remarks = [
      ending === "CRLF" && (mixesEndings || opensFile) && "ends in CRLF",
      ending === "none" && hasTwin && "no newline at end of file",
      hasTwin && blanks > 0 && plural(blanks, "trailing blank"),
      hasTwin && text !== text.normalize() && "decomposed Unicode",
      raw !== undefined && describeBytes(Buffer.from(raw, "latin1")),
      ...Array.from(text.matchAll(INVISIBLE), (match) => `${codePointLabel(match[0])} at column ${match.index + 1}`),
    ].filter(Boolean);
    if (remarks.length > 0) notes[index] = clip(remarks.join("; "), MAX_NOTE_LENGTH);
  });
  return Object.keys(notes).length > 0 ? { notes } : {};
}

function lookOf(text: string): string {
  return text.trimEnd().normalize();
}

function describeBytes(line: Buffer): string | false {
  if (isUtf8(line)) return false;
  const high = [...line].filter((byte) => byte > 0x7f).map((byte) => `0x${byte.toString(16).toUpperCase()}`);
  const checksum = `with checksum ${shortHash(high.join()).slice(0, 4)}`;
  return `not UTF-8, bytes ${high.length > MAX_NAMED_BYTES ? checksum : high.join(" ")}`;
}
