import stringWidth from "string-width";
import { inertTerminal, oneLine } from "./inert.ts";
import { html, STYLE, type Markup } from "./markup.ts";
import { joinParagraphs, openScreen, wrap, type Screen, type ScreenOptions } from "./screen.ts";

/** A report of figures, as plain text that the terminal and a page both show. */
export interface Document {
  title: string;
  headline: string;
  details: string;
  warnings: string[];
  sections: Section[];
}

export interface Section {
  title: string;
  /** The first row holds the headings. */
  table?: string[][];
  /** Columns of words, besides the first. The rest hold figures. */
  wordColumns?: number[];
  /** A stacked bar beside each row of the table: a value for each of up to four parts. */
  bars?: { parts: string[]; rows: number[][] };
  code?: string[];
  notes?: string[];
  bullets?: string[];
}

const GAP = "  ";
const BAR_CELLS = { least: 12, most: 40 };
/** Each part has a shade too, so that colour carries nothing alone. */
const PARTS = [
  { cell: "█", colour: "green" },
  { cell: "▓", colour: "blue" },
  { cell: "▒", colour: "yellow" },
  { cell: "░", colour: "dim" },
] as const;

export function renderDocumentTerminal(document: Document, options: ScreenOptions): string {
  const screen = openScreen(options);
  const { bold, dim, yellow } = screen.colors;
  return joinParagraphs([
    [...wrap(screen, document.headline).map(bold), ...wrap(screen, oneLine(document.details))],
    document.warnings.flatMap((message) => wrap(screen, `Warning: ${oneLine(message)}`).map(yellow)),
    ...document.sections.map(({ title, code = [], notes = [], bullets = [], ...table }) => [
      bold(title),
      ...renderTable(screen, table),
      ...code.map((line) => GAP + inertTerminal(line)),
      ...notes.flatMap((note) => wrap(screen, note).map(dim)),
      ...bullets.flatMap((text) => wrap(screen, text, GAP.length).map((line, at) => (at ? line : `-${line.slice(1)}`))),
    ]),
  ]);
}

/** A table too wide for the screen goes on below, each part with the first column. */
function renderTable(screen: Screen, { table = [], wordColumns = [], bars }: Omit<Section, "title">): string[] {
  const [names = [], ...columns] = (table[0] ?? []).map((_, column) => {
    const cells = table.map((row) => inertTerminal(oneLine(row[column] ?? "")));
    const width = Math.max(...cells.map((cell) => stringWidth(cell)));
    return cells.map((cell) => {
      const padding = " ".repeat(width - stringWidth(cell));
      return column === 0 || wordColumns.includes(column) ? cell + padding : padding + cell;
    });
  });
  const parts: string[][] = [];
  const freeBeside = (lines = names): number => screen.width - stringWidth(`${lines[0]}${GAP}`);
  const add = (cells: string[], fits: boolean): void =>
    void parts.push(((fits && parts.pop()) || names).map((line, row) => line + GAP + cells[row]));
  for (const cells of columns) add(cells, stringWidth(cells[0] ?? "") <= freeBeside(parts.at(-1)));
  const fits = freeBeside(parts.at(-1)) >= BAR_CELLS.least;
  if (bars) add(["", ...drawBars(screen, bars.rows, freeBeside(fits ? parts.at(-1) : names))], fits);

  const key = bars?.parts.map((name, part) => `${drawCells(screen, part, 1)} ${name}`).join(GAP);
  return [
    ...parts.flatMap((lines) => lines.map((line, row) => (row ? line.trimEnd() : screen.colors.dim(line.trimEnd())))),
    ...(key ? [key] : []),
  ];
}

function drawBars(screen: Screen, rows: number[][], freeCells: number): string[] {
  const scale = Math.max(1, Math.min(freeCells, BAR_CELLS.most)) / longestOf(rows);
  return rows.map((values) => {
    const endOf = (parts: number): number => Math.round(sum(values.slice(0, parts)) * scale);
    return values.map((_, part) => drawCells(screen, part, endOf(part + 1) - endOf(part))).join("");
  });
}

function drawCells({ colors }: Screen, part: number, count: number): string {
  const { cell, colour } = PARTS[part] ?? PARTS[0];
  return count > 0 ? colors[colour](cell.repeat(count)) : "";
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const longestOf = (rows: number[][]): number => Math.max(1, ...rows.map(sum));

/** One file with no script, which asks the network for nothing. */
export function renderDocumentPage({ title, headline, details, warnings, sections }: Document, lead: Markup): string {
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <title>${title}</title>
        ${STYLE}
      </head>
      <body>
        <main>
          <h1>${title}</h1>
          <p>${headline}</p>
          <p class="note">${details}</p>
          ${warnings.map((message) => html`<p class="warning"><strong>Warning:</strong> ${message}</p>`)} ${lead}
          ${sections.map(sectionMarkup)}
        </main>
      </body>
    </html>`;
  return `${page.markup}\n`;
}

function sectionMarkup({ title, table, wordColumns = [], bars, code, notes = [], bullets = [] }: Section): Markup {
  const rows = table?.map((cells, row) => {
    const texts = cells.map((cell, column) => {
      const tag = row === 0 || column === 0 ? "th" : "td";
      return html`<${tag} class="${column === 0 || wordColumns.includes(column) ? "words" : "figure"}">${cell}</${tag}>`;
    });
    return element("tr", [...texts, ...(bars ? [barMarkup(bars, row)] : [])]);
  });
  const items = bullets.map((bullet) => element("li", bullet));
  const parts = [
    rows && element("table", rows),
    code && element("pre", code.join("\n")),
    notes.map((note) => html`<p class="note">${note}</p>`),
    items.length > 0 ? element("ul", items) : [],
  ];
  return html`<h2>${title}</h2>
    <div class="scroll" role="region" aria-label="${title}" tabindex="0">${parts.map((part) => part ?? [])}</div>`;
}

/** The row of headings holds the key. */
function barMarkup({ parts, rows }: NonNullable<Section["bars"]>, row: number): Markup {
  const values = rows[row - 1];
  const key = parts.map((name, part) => html`<i class="part-${part}"></i>${name}`);
  if (!values) return html`<th class="key">${key}</th>`;
  const spans = values.map((value, part) => {
    const width = ((100 * value) / longestOf(rows)).toFixed(1);
    return html`<i class="part-${part}" style="width: ${width}%" title="${value} ${parts[part] ?? ""}"></i>`;
  });
  return html`<td class="bar"><div>${spans}</div></td>`;
}

function element(tag: string, content: string | Markup[]): Markup {
  return html`<${tag}>${content}</${tag}>`;
}
