import type { FileDiff, Hunk } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import type { SearchQuery, SearchResult, Source } from "../../ports/source.ts";
import { splitLines } from "../../core/text.ts";
import { findSecrets } from "./find.ts";
import { MASK, maskSecrets } from "./mask.ts";
import { mayHoldKeyRow, strayKeyRow } from "./private-keys.ts";
import { isSecretFile } from "./secret-files.ts";

/** git cuts a hunk's heading at 80 bytes, which can leave half a secret that no pattern knows. */
const CUT_HEADING_BYTES = 76;

/** Masks secrets. Every line keeps its number. */
export async function redactText(text: string): Promise<string> {
  return maskSecrets(text, await findSecrets(text));
}

/** For a few lines out of a file: the line that opens a key may be out of sight, so what looks like its row is masked. */
export async function redactSnippet(snippet: string): Promise<string> {
  return (await redactText(snippet)).replace(/.+/g, (line) => {
    const row = strayKeyRow(line, false);
    return row === undefined ? line : line.replace(row, MASK);
  });
}

/** Masks each line as `redactingSource` masks it in its file, so that a quote of one is found in the other. */
export async function redactDiffs(files: FileDiff[], source: Source): Promise<FileDiff[]> {
  const redacted: FileDiff[] = [];
  for (const file of files) {
    const needsFile = file.hunks.some(({ heading, body }) => mayHoldKeyRow(heading) || mayHoldKeyRow(body));
    const known = needsFile
      ? await maskedLinesOf([
          await source.read(file.oldPath ?? file.path, "base").catch(unlessForgeFails),
          await source.read(file.path, "head").catch(unlessForgeFails),
        ])
      : undefined;
    const hunks: Hunk[] = [];
    for (const hunk of file.hunks) {
      hunks.push({ ...hunk, heading: await redactHeading(hunk.heading, known), body: await redactBody(hunk, known) });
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

async function maskedLinesOf(texts: (string | undefined)[]): Promise<MaskedLines> {
  const known: MaskedLines = new Map();
  for (const text of texts) {
    if (text === undefined) continue;
    const masked = splitLines(await redactText(text));
    for (const [index, line] of splitLines(text).entries()) {
      if (masked[index] !== line || !known.has(line)) known.set(line, masked[index] ?? line);
    }
  }
  return known;
}

async function redactBody({ body }: Hunk, known: MaskedLines | undefined): Promise<string> {
  // The marker would pass for a part of a secret that starts the line.
  const text = body.replace(/(?<=^|\n)[ +-]/g, "");
  const masked = await redactText(text);
  if (masked === text && !known) return body;

  const markers = body.split("\n").map((line) => line.slice(0, 1));
  const maskedLines = masked.split("\n");
  let followsRow = false;
  return text
    .split("\n")
    .map((line, index) => {
      const ending = line.endsWith("\r") ? "\r" : "";
      const fromFile = known?.get(line.slice(0, line.length - ending.length));
      if (fromFile !== undefined) return `${markers[index]}${fromFile}${ending}`;
      // No file has this line, as with a bare diff: what looks like a row of a key is taken for one.
      const row = known && strayKeyRow(line, followsRow);
      followsRow = row !== undefined;
      return `${markers[index]}${row === undefined ? maskedLines[index] : line.replace(row, MASK)}`;
    })
    .join("\n");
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
    if (mayHoldKeyRow(match.text) || strayKeyRow(match.text, true) !== undefined) {
      if (!files.has(match.path)) files.set(match.path, await linesIfKeyInside(source, match.path));
    }
    const text = files.get(match.path)?.[match.line - 1] ?? (await redactText(match.text));
    // A hit inside a secret would confirm a guess at it, letter by letter.
    if (text === match.text || query.texts.some((wanted) => text.includes(wanted))) matches.push({ ...match, text });
  }
  return { ...result, matches };
}

async function linesIfKeyInside(source: Source, path: string): Promise<string[]> {
  const text = await source.read(path, "head");
  return text?.includes("PRIVATE KEY") ? splitLines(await redactText(text)) : [];
}
