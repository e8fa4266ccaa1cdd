import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { formatPatch, structuredPatch } from "diff";
import { splitLines } from "../core/text.ts";
import { showPath } from "./diff/refusals.ts";
import { holdsMask } from "./secrets/mask.ts";

export interface Edit {
  path: string;
  /** Empty to create the file. */
  quote: string;
  replacement: string;
  /** For a quote taken before the user could edit: `a + b` must then not be found in `a + b + c`. */
  wholeLines?: boolean;
  /** Which of several equal quotes is meant. If their number has changed, none is taken. */
  copy?: { index: number; count: number };
}

export interface EditedFile {
  path: string;
  /** Undefined for a new file. */
  before: Buffer | undefined;
  after: Buffer;
}

type Refusal = "changed" | "ambiguous" | "applied" | "overlap" | "mask" | "encoding" | "missing" | "exists" | "empty";

export type Placement = { ok: true; files: EditedFile[] } | { ok: false; reason: Refusal; message: string };

const MESSAGES: Record<Refusal, string> = {
  changed: "the quoted lines have changed",
  ambiguous: "the quoted lines are there more than once",
  applied: "the edit is already there",
  overlap: "two edits touch the same text",
  mask: "the edit holds a mask, which would overwrite the real secret",
  encoding: "it is not UTF-8, and the edit holds characters that its encoding may lack",
  missing: "it is not there any more",
  exists: "it is already there, and the edit quotes nothing in it",
  empty: "the edit changes nothing",
};

interface Span {
  start: number;
  end: number;
  text: string;
}

/** Places every edit by its quote, or none. `read` gives undefined for a file that is not there. */
export async function placeEdits(
  edits: Edit[],
  read: (path: string) => Promise<Buffer | undefined>,
): Promise<Placement> {
  const files: EditedFile[] = [];
  for (const path of new Set(edits.map((edit) => posix.normalize(edit.path)))) {
    const before = await read(path);
    const own = edits.filter((edit) => posix.normalize(edit.path) === path);
    const after = editFile(before, own);
    if (typeof after === "string") return refuse(after, `${showPath(path)}: ${MESSAGES[after]}.`);
    if (!before?.equals(after)) files.push({ path, before, after });
  }
  return files.length > 0 ? { ok: true, files } : refuse("empty", `Nothing to write: ${MESSAGES.empty}.`);
}

function refuse(reason: Refusal, message: string): Placement {
  return { ok: false, reason, message };
}

function editFile(before: Buffer | undefined, edits: Edit[]): Buffer | Refusal {
  if (edits.some(({ quote, replacement }) => holdsMask(quote + replacement))) return "mask";
  if (!before) return edits.length === 1 && edits[0]?.quote === "" ? Buffer.from(edits[0].replacement) : "missing";

  const { text, encode, asciiOnly } = decode(before);
  if (edits.some(({ replacement }) => replacement.includes("\ufffd") || (asciiOnly && /\P{ASCII}/u.test(replacement))))
    return "encoding";
  const spans: Span[] = [];
  for (const edit of edits) {
    const span = locate(text, edit);
    if (typeof span === "string") return span;
    spans.push(span);
  }
  let [edited, position] = ["", 0];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    if (span.start < position) return "overlap";
    edited += text.slice(position, span.start) + span.text;
    position = span.end;
  }
  return encode(edited + text.slice(position));
}

/** Loses nothing: `encode(text)` gives the same bytes, with their byte-order mark. */
function decode(bytes: Buffer): { text: string; encode: (text: string) => Buffer; asciiOnly: boolean } {
  const mark = bytes.length % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
  const encoding = mark === "fffe" || mark === "feff" ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const inOrder = (buffer: Buffer): Buffer => (mark === "feff" ? Buffer.from(buffer).swap16() : buffer);
  const text = inOrder(bytes).toString(encoding);
  return { text, encode: (edited) => inOrder(Buffer.from(edited, encoding)), asciiOnly: encoding === "latin1" };
}

function locate(original: string, edit: Edit): Span | Refusal {
  const plain = (text: string): string => text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  const text = plain(original);
  let [quote, replacement] = [plain(edit.quote), plain(edit.replacement)];
  if (quote === "") return "exists";
  // The quote's last line end is optional, as the file's last line may have none.
  if (/[^\n]\n$/.test(quote)) [quote, replacement] = [quote.slice(0, -1), replacement.replace(/\n$/, "")];

  const isLines = (at: number): boolean =>
    (text[at - 1] ?? "\n") === "\n" && (text[at + quote.length] ?? "\n") === "\n";
  const splitsWord = (at: number): boolean => at > 0 && /^\w\w$/.test(text.slice(at - 1, at + 1));
  const found = positionsOf(quote, text).filter((at) =>
    edit.wholeLines ? isLines(at) : !splitsWord(at) && !splitsWord(at + quote.length),
  );
  const { index, count } = edit.copy ?? { index: 0, count: 1 };
  const start = found[index];
  if (start === undefined || found.length < count) return "changed";
  if (found.length > count) return "ambiguous";
  const isApplied = (offset: number): boolean => offset <= start && text.startsWith(replacement, start - offset);
  if (replacement !== quote && positionsOf(quote, replacement).some(isApplied)) return "applied";

  // Lines that are deleted take their line end with them.
  const end = Math.min(text.length, start + quote.length + (replacement === "" && isLines(start) ? 1 : 0));
  const from = offsetIn(original, start);
  const lineEnd = /\r?\n/.exec(original.slice(from)) ?? /\r?\n/.exec(original);
  return { start: from, end: offsetIn(original, end), text: replacement.replaceAll("\n", lineEnd?.[0] ?? "\n") };
}

/** The numbers of the lines at which `quote` stands, as whole lines. */
export function linesHolding(text: string, quote: string): number[] {
  const [lines, wanted] = [splitLines(text), quote.split(/\r?\n/)];
  return lines.flatMap((_, at) => (wanted.every((line, offset) => lines[at + offset] === line) ? at + 1 : []));
}

function positionsOf(part: string, text: string): number[] {
  const positions: number[] = [];
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + 1)) positions.push(at);
  return positions;
}

/** From an offset that counts neither the byte-order mark nor the CR of a CRLF. */
function offsetIn(original: string, plainOffset: number): number {
  let offset = original.startsWith("\ufeff") ? 1 : 0;
  for (let left = plainOffset; left > 0; left--) offset += original.startsWith("\r\n", offset) ? 2 : 1;
  return offset;
}

/** For `git apply`. Bytes, since each file keeps its own encoding. */
export function patchOf(files: EditedFile[]): Buffer {
  const patches = files.map(({ path, before, after }) => {
    const [from, to] = [before?.toString("latin1") ?? "", after.toString("latin1")];
    return formatPatch(
      structuredPatch(before ? `a/${path}` : "/dev/null", `b/${path}`, from, to, undefined, undefined, { context: 3 }),
      { includeIndex: false, includeUnderline: false, includeFileHeaders: true },
    );
  });
  return Buffer.from(patches.join(""), "latin1");
}
