import { LRUCache } from "lru-cache";
import type { FileDiff, Hunk } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import type { SearchQuery, SearchResult, Source } from "../../ports/source.ts";
import { splitLines } from "../../core/text.ts";
import { findSecrets } from "./find.ts";
import { MASK, maskSecrets, OLD_MASK } from "./mask.ts";
import { mayContinueNamedValue } from "./named-values.ts";
import { mayHoldKeyRow, strayKeyRow } from "./private-keys.ts";
import { isSecretFile } from "./secret-files.ts";

/** git cuts a hunk's heading at 80 bytes, which can leave half a secret that no pattern knows. */
const CUT_HEADING_BYTES = 76;
/** Further into a hunk than this, a value's name is in the hunk too. */
const OPENING_LENGTH = 1000;

/** Shorter texts are masked again, and longer ones count as this long, so that even the largest file is masked once. */
const REMEMBERED_LENGTH = { min: 2000, max: 1_000_000 };
/** A file is wanted masked for its diff, for its context, for each search that meets it and for each finding in it. */
const maskedFiles = new LRUCache<string, Promise<string>>({
  maxSize: 4 * REMEMBERED_LENGTH.max,
  sizeCalculation: (_, text) => Math.min(text.length, REMEMBERED_LENGTH.max),
});

/** Masks secrets. Every line keeps its number, and masking the result changes nothing. */
export async function redactText(text: string, signal?: AbortSignal): Promise<string> {
  if (text.length < REMEMBERED_LENGTH.min) return maskAll(text, signal);
  const masking = maskedFiles.get(text) ?? maskAll(text, signal);
  // What one review may abort is shared with others only once it is done.
  if (signal) await masking;
  maskedFiles.set(text, masking);
  return masking;
}

async function maskAll(text: string, signal?: AbortSignal): Promise<string> {
  const secrets = await findSecrets(text, signal);
  // A mask is shorter than most secrets, and so can bring another value near a name.
  return secrets.length === 0 ? text : maskAll(maskSecrets(text, secrets), signal);
}

/** For a few lines out of a file: the line that opens a key may be out of sight, so what looks like its row is masked. */
export async function redactSnippet(snippet: string): Promise<string> {
  return (await redactText(snippet)).replace(/.+/g, (line) => {
    const row = strayKeyRow(line, false);
    return row === undefined ? line : line.replace(row, MASK);
  });
}

/** Masks each line as `redactingSource` masks it in its file, but for `OLD_MASK`. Rejects once `signal` is aborted. */
export async function redactDiffs(files: FileDiff[], source: Source, signal?: AbortSignal): Promise<FileDiff[]> {
  const redacted: FileDiff[] = [];
  for (const file of files) {
    const isWhole = file.status === "added" || file.status === "deleted";
    const needsFile =
      !isWhole &&
      file.hunks.some(({ heading, body }) => {
        if (mayHoldKeyRow(heading) || mayHoldKeyRow(body)) return true;
        const opening = body.slice(0, OPENING_LENGTH).split("\n");
        const lastLine = body.slice(body.lastIndexOf("\n", body.length - 2) + 2);
        return [sideOf(opening, "+"), sideOf(opening, "-"), lastLine].some(mayContinueNamedValue);
      });
    const read = (path: string, revision: "base" | "head"): Promise<string | undefined> =>
      source.read(path, revision).catch(unlessForgeFails);
    const known = needsFile
      ? await maskedLinesOf([await read(file.oldPath ?? file.path, "base"), await read(file.path, "head")], signal)
      : undefined;
    const hunks: Hunk[] = [];
    for (const hunk of file.hunks) {
      const body = markReplaced(hunk.body, await redactBody(hunk.body, known, signal));
      hunks.push({ ...hunk, heading: await redactHeading(hunk.heading, known), body });
    }
    redacted.push({ ...file, hunks });
  }
  return redacted;
}

/** The same repository with secrets masked and secret files absent, also under the names that `diff` gives them. */
export function redactingSource(source: Source, diff: FileDiff[] = []): Source {
  const renamed = new Set(diff.filter(({ oldPath }) => oldPath && isSecretFile(oldPath)).map(({ path }) => path));
  const isWithheld = (path: string): boolean => isSecretFile(path) || renamed.has(path);
  return {
    async read(path, revision) {
      const text = isWithheld(path) ? undefined : await source.read(path, revision);
      return text === undefined ? undefined : redactText(text);
    },
    list: (revision) => source.list(revision),
    search: (query) => searchRedacted(source, query, isWithheld),
    close: () => source.close(),
  };
}

/** Each line of some whole files, with its masked form. Keyed by text, since an incremental diff has other numbers. */
type MaskedLines = Map<string, string>;

async function maskedLinesOf(texts: (string | undefined)[], signal?: AbortSignal): Promise<MaskedLines> {
  const known: MaskedLines = new Map();
  for (const text of texts) {
    if (text === undefined) continue;
    const masked = splitLines(await redactText(text, signal));
    for (const [index, line] of splitLines(text).entries()) {
      if (masked[index] !== line || !known.has(line)) known.set(line, masked[index] ?? line);
    }
  }
  return known;
}

/** One version of a hunk's lines, without their markers. */
function sideOf(lines: string[], otherMarker: string): string {
  return lines
    .filter((line) => line[0] !== otherMarker)
    .map((line) => line.slice(1))
    .join("\n");
}

/** Each side is masked as a text of its own, since a removed line may stand between a name and its new value. */
async function redactBody(body: string, known: MaskedLines | undefined, signal?: AbortSignal): Promise<string> {
  const lines = body.split("\n");
  const masked = [...lines];
  for (const [own, other] of [
    ["-", "+"],
    ["+", "-"],
  ] as const) {
    if (own === "-" && !lines.some((line) => line[0] === own)) continue;
    const text = sideOf(lines, other);
    const maskedText = await redactText(text, signal);
    if (maskedText === text && !known) continue;
    const maskedSide = maskedText.split("\n").values();
    let followsRow = false;
    for (const [index, line] of lines.entries()) {
      if (line[0] === other) continue;
      const code = line.slice(1).replace(/\r$/, "");
      const inHunk = (maskedSide.next().value ?? "").replace(/\r$/, "");
      const inFile = known?.get(code);
      // No file has this line, as with a bare diff: what looks like a row of a key is taken for one.
      const row: string | undefined = known && inFile === undefined ? strayKeyRow(code, followsRow) : undefined;
      followsRow = row !== undefined;
      const safe = row === undefined ? (inFile ?? inHunk) : code.replace(row, MASK);
      if (safe !== code) masked[index] = line.slice(0, 1) + safe + line.slice(1 + code.length);
    }
  }
  return masked.join("\n");
}

/** Gives `OLD_MASK` to the removed lines whose secrets are not all on added lines, or only on other ones. */
function markReplaced(body: string, maskedBody: string): string {
  if (maskedBody === body) return body;
  const raw = body.split("\n");
  const lines = maskedBody.split("\n").map((masked, index) => ({ masked, raw: raw[index] ?? "" }));
  const added = lines.filter((line) => line.raw[0] === "+" && line.masked !== line.raw);
  if (added.length === 0) return maskedBody;
  const essence = (line: string): string => line.slice(1).trim();
  const addedRaw = new Set(added.map((line) => essence(line.raw)));
  const addedMasked = new Set(added.map((line) => essence(line.masked)));
  const addedValues = new Set(added.map(maskedPart));
  const isReplaced = (line: MaskedLine): boolean =>
    !addedRaw.has(essence(line.raw)) && (addedMasked.has(essence(line.masked)) || !addedValues.has(maskedPart(line)));
  return lines
    .map((line) =>
      line.raw[0] === "-" && line.masked !== line.raw && isReplaced(line)
        ? line.masked.replaceAll(MASK, OLD_MASK)
        : line.masked,
    )
    .join("\n");
}

interface MaskedLine {
  raw: string;
  masked: string;
}

/** What stands from a line's first mask to its last. */
function maskedPart({ raw, masked }: MaskedLine): string {
  const tail = masked.length - masked.lastIndexOf(MASK) - MASK.length;
  return raw.slice(masked.indexOf(MASK), raw.length - tail);
}

async function redactHeading(heading: string, known: MaskedLines | undefined): Promise<string> {
  const fromFile = known?.get(heading);
  if (fromFile !== undefined) return fromFile;
  if (strayKeyRow(heading, false) !== undefined) return MASK;
  const masked = await redactText(heading);
  if (Buffer.byteLength(heading) < CUT_HEADING_BYTES) return masked;
  // Only a value can be a secret: what follows a quote, an equals sign or a colon.
  return masked.replace(/(?<=["'`]|[=:] ?)[^\s"'`()]+$/, "…");
}

async function searchRedacted(
  source: Source,
  query: SearchQuery,
  isWithheld: (path: string) => boolean,
): Promise<SearchResult> {
  const result = await source.search(query);
  const files = new Map<string, string[]>();
  const matches: SearchResult["matches"] = [];
  for (const match of result.matches) {
    if (isWithheld(match.path)) continue;
    if (mayHoldKeyRow(match.text) || strayKeyRow(match.text, true) !== undefined || mayContinueNamedValue(match.text)) {
      if (!files.has(match.path))
        files.set(match.path, splitLines(await redactText((await source.read(match.path, "head")) ?? "")));
    }
    const text = files.get(match.path)?.[match.line - 1] ?? (await redactText(match.text));
    // A hit inside a secret would confirm a guess at it, letter by letter.
    if (text === match.text || query.texts.some((wanted) => text.includes(wanted))) matches.push({ ...match, text });
  }
  return { ...result, matches };
}
