import stringWidth from "string-width";
import { inertTerminal, oneLine } from "../../../report/inert.ts";
import { joinParagraphs, openScreen, wrap, type Screen, type ScreenOptions } from "../../../report/screen.ts";
import type { BenchReport } from "../conclude.ts";
import { describeRun, sectionsOf, type Section } from "./sections.ts";

const GAP = "  ";

export function renderBenchTerminal(report: BenchReport, options: ScreenOptions = {}): string {
  const screen = openScreen(options);
  const { bold, dim, yellow } = screen.colors;
  const [headline, details] = describeRun(report);
  return joinParagraphs([
    [...wrap(screen, headline).map(bold), ...wrap(screen, oneLine(details))],
    report.warnings.flatMap(({ message }) => wrap(screen, `Warning: ${oneLine(message)}`).map(yellow)),
    ...sectionsOf(report).map(({ title, code = [], notes = [], bullets = [], ...table }) => [
      bold(title),
      ...renderTable(screen, table),
      ...code.map((line) => GAP + inertTerminal(line)),
      ...notes.flatMap((note) => wrap(screen, note).map(dim)),
      ...bullets.flatMap((text) => wrap(screen, text, GAP.length).map((line, at) => (at ? line : `-${line.slice(1)}`))),
    ]),
  ]);
}

/** A table too wide for the screen goes on below, each part with the first column. */
function renderTable(screen: Screen, { table = [], wordColumns = [] }: Omit<Section, "title">): string[] {
  const [names = [], ...columns] = (table[0] ?? []).map((_, column) => {
    const cells = table.map((row) => inertTerminal(oneLine(row[column] ?? "")));
    const width = Math.max(...cells.map((cell) => stringWidth(cell)));
    return cells.map((cell) => {
      const padding = " ".repeat(width - stringWidth(cell));
      return column === 0 || wordColumns.includes(column) ? cell + padding : padding + cell;
    });
  });
  const parts: string[][] = [];
  for (const cells of columns) {
    const fits = parts.length > 0 && stringWidth(`${parts.at(-1)?.[0]}${GAP}${cells[0]}`) <= screen.width;
    parts.push(((fits && parts.pop()) || names).map((line, row) => line + GAP + cells[row]));
  }
  return parts.flatMap((lines) => lines.map((line, row) => (row ? line.trimEnd() : screen.colors.dim(line.trimEnd()))));
}
