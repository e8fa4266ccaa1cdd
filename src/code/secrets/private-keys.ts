import type { Secret } from "./mask.ts";
import { looksGenerated } from "./values.ts";

export const PRIVATE_KEY = "private key";

const OPENING = /-{4,5} ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g;
const CLOSING = /-{4,5} ?END /;
const ARMOUR_FIELD = /^\W{0,200}(?:Proc-Type|DEK-Info|Version|Comment):/;
const BASE64_RUN = /[A-Za-z\d+/=]+/g;

/** One run of base64, with no more around it than a string literal, a list or a comment needs. */
const BARE_RUN = /^[\s"'`#*>+-]{0,200}(?:\/\/ |[br]["'])?([A-Za-z\d+/=]{2,200})(?:\\[rn]|[\s"'`,;+\\).]){0,40}$/;

const LAST_ROW = /[A-Za-z\d+/]{2}==?(?:\\[rn]){0,2}(?:["'`][ ,;+\\)]{0,4})?\r?$/m;

/** Rows of a key are 64 to 76 characters long; its last row may be as short as it likes. */
const MIN_ROW_LENGTH = 16;
const MIN_FULL_ROW_LENGTH = 40;
/** The shortest real key, Ed25519, fills one row. */
const MIN_KEY_LENGTH = 60;
const MAX_KEY_LENGTH = 20_000;
const MAX_ROWS_WITHOUT_KEY = 6;

/** The rows of every private key block: in a file of its own, indented, in string literals or on one line. */
export function findPrivateKeys(text: string): Secret[] {
  if (!text.includes("PRIVATE KEY")) return [];
  const openings = [...text.matchAll(OPENING)];
  return openings.flatMap((opening, index) => {
    const start = opening.index + opening[0].length;
    const rest = text.slice(start, Math.min(start + MAX_KEY_LENGTH, openings[index + 1]?.index ?? Infinity));
    const rows = keyRows(rest.split(CLOSING, 1)[0] ?? "");
    const length = rows.reduce((sum, [first, end]) => sum + end - first, 0);
    return rows.map(([first, end]) => ({
      start: start + first,
      end: start + end,
      kind: PRIVATE_KEY,
      distinctive: length >= MIN_KEY_LENGTH,
    }));
  });
}

/** Stops at the first line of ordinary code, since a parser's source names the opening line too. */
function keyRows(block: string): [start: number, end: number][] {
  const rows: [number, number][] = [];
  let idleRows = 0;
  // An escaped line break parts rows as a real one does. Blanking it keeps every offset.
  for (const { 0: row, index } of block.replace(/\\{1,2}[rn]/g, (text) => "\n".repeat(text.length)).matchAll(/.+/g)) {
    const runs = ARMOUR_FIELD.test(row) ? [] : [...row.matchAll(BASE64_RUN)].filter(([run]) => /\w/.test(run));
    const holdsKey =
      runs.some(([run]) => run.length >= MIN_FULL_ROW_LENGTH) ||
      (BARE_RUN.test(row) && (rows.length > 0 || runs.some(([run]) => run.length >= MIN_ROW_LENGTH))) ||
      (rows.length > 0 && runs.some(([run]) => run.length > 3 && /\w=+$/.test(run)));
    if (holdsKey) {
      const firstLong = runs.findIndex(([run]) => run.length >= MIN_ROW_LENGTH);
      const secret = firstLong === -1 ? runs.slice(-1) : runs.slice(firstLong);
      rows.push(...secret.map((run): [number, number] => [index + run.index, index + run.index + run[0].length]));
      idleRows = 0;
    } else if ((runs.length > 0 && rows.length > 0) || ++idleRows > MAX_ROWS_WITHOUT_KEY) {
      break;
    }
  }
  return rows;
}

/** Whether some line could be a row of a key whose opening line is out of sight. Only the whole file can tell. */
export function mayHoldKeyRow(text: string): boolean {
  if (text.includes("PRIVATE KEY") || LAST_ROW.test(text)) return true;
  return (text.match(/(?<![A-Za-z\d+/])[A-Za-z\d+/]{40,200}/g) ?? []).some(
    (run) => /[A-Z]/.test(run) && /[a-z]/.test(run) && looksGenerated(run),
  );
}

/** The base64 of a line that holds nothing else, if it is as long as a row of a key or follows such a row. */
export function strayKeyRow(line: string, followsRow: boolean): string | undefined {
  const run = BARE_RUN.exec(line)?.[1];
  if (run === undefined || followsRow) return run;
  const isLongOrPadded = run.length >= MIN_FULL_ROW_LENGTH || /\w=$|==$/.test(run);
  return isLongOrPadded && /[A-Z]/.test(run) && /[a-z]/.test(run) && looksGenerated(run) ? run : undefined;
}
