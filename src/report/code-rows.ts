import stringWidth from "string-width";

/** How much further in than its line a continuation starts. */
const HANGING_INDENT = 2;
/** Places to break a line of code, the better first: after a space, before a member, after a separator. */
const BREAKS = [/(?<= )(?=\S)/g, /(?<!\?)(?=\??\.\w)/g, /(?<=[,;([{=/|&])/g];

/** One line of code as rows of at most `columns`. The last row that is allowed ends in an ellipsis if more follows. */
export function codeRows(line: string, columns: number, maxRows: number): string[] {
  const hanging = " ".repeat(Math.min(line.search(/[^ ]|$/) + HANGING_INDENT, Math.floor(columns / 3)));
  const rows: string[] = [];
  for (let rest = line; ;) {
    const fitting = startThatFits(rest, columns);
    if (fitting === rest) return [...rows, rest];
    if (rows.length + 1 === maxRows) return [...rows, `${startThatFits(rest, columns - 1)}…`];
    const end = Math.max(lastBreak(rest, fitting.length, hanging.length), hanging.length + 1);
    rows.push(rest.slice(0, end).trimEnd());
    rest = hanging + rest.slice(end).trimStart();
  }
}

function startThatFits(text: string, columns: number): string {
  if (/^[ -~]*$/.test(text.slice(0, columns + 1))) return text.slice(0, columns);
  let width = 0;
  for (const { segment, index } of new Intl.Segmenter().segment(text)) {
    width += stringWidth(segment);
    if (width > columns) return text.slice(0, index);
  }
  return text;
}

/** A word is only broken where any other break would leave most of the row empty. */
function lastBreak(text: string, limit: number, indent: number): number {
  const earliest = indent + (limit - indent) / 3;
  for (const pattern of BREAKS) {
    const places = Array.from(text.slice(0, limit + ".a".length).matchAll(pattern), ({ index }) => index);
    const place = places.findLast((index) => index <= limit && index > earliest);
    if (place !== undefined) return place;
  }
  return limit;
}
