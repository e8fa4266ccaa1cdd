import stringWidth from "string-width";
import { inertTerminal, oneLine } from "../../../report/inert.ts";
import { joinParagraphs, openScreen, wrap, type Screen, type ScreenOptions } from "../../../report/screen.ts";
import type { BenchReport } from "../conclude.ts";
import {
  decisionTable,
  describeSample,
  describeSpending,
  recommendedSettings,
  resultTables,
  type Table,
} from "./sections.ts";

const GAP = "  ";

export function renderBenchTerminal(report: BenchReport, options: ScreenOptions = {}): string {
  const screen = openScreen(options);
  const { bold, yellow } = screen.colors;
  const opening = [
    [...wrap(screen, describeSample(report)).map(bold), ...wrap(screen, oneLine(report.source.description))],
    report.warnings.flatMap(({ message }) => wrap(screen, `Warning: ${oneLine(message)}`).map(yellow)),
  ];
  const spending = report.dryRun ? [] : wrap(screen, describeSpending(report));
  if (report.sample.changes === 0) return joinParagraphs([...opening, spending]);

  const settings = recommendedSettings(report).map((line) => GAP + inertTerminal(line));
  return joinParagraphs([
    ...opening,
    ...resultTables(report).map((table) => renderTable(screen, table)),
    spending,
    renderDecisions(screen, decisionTable(report)),
    settings.length > 0 ? [bold("Recommended settings"), ...settings] : [],
    [bold("Read with care"), ...report.caveats.flatMap((caveat) => bullet(screen, caveat))],
  ]);
}

/** Reasons are sentences, too long for a column, so they follow the table. */
function renderDecisions(screen: Screen, table: Table): string[] {
  const column = table.head.indexOf("Why");
  if (column === -1) return renderTable(screen, table);
  const reasons = table.rows.map((row) => `${row[0]?.split(",")[0]}: ${row[column]}`);
  const short = { head: table.head.slice(0, column), rows: table.rows.map((row) => row.slice(0, column)) };
  return [...renderTable(screen, { ...table, ...short }), ...reasons.flatMap((reason) => bullet(screen, reason))];
}

function renderTable(screen: Screen, { title, head, rows, wordColumns = [], notes }: Table): string[] {
  const { bold, dim } = screen.colors;
  const grid = [head, ...rows].map((row) => row.map((cell) => inertTerminal(oneLine(cell))));
  const widths = head.map((_, column) => Math.max(...grid.map((row) => stringWidth(row[column] ?? ""))));
  const cellAt = (row: string[], column: number): string => {
    const cell = row[column] ?? "";
    const padding = " ".repeat((widths[column] ?? 0) - stringWidth(cell));
    return column === 0 || wordColumns.includes(column) ? cell + padding : padding + cell;
  };
  const lines = columnGroups(widths, screen.width).flatMap((columns) =>
    grid.map((row, index) => {
      const line = columns.map((column) => cellAt(row, column)).join(GAP);
      return index === 0 ? dim(line.trimEnd()) : line.trimEnd();
    }),
  );
  return [bold(title), ...lines, ...notes.flatMap((note) => wrap(screen, note).map(dim))];
}

/** A table too wide for the screen goes on below, each part with the first column. */
function columnGroups([firstWidth = 0, ...widths]: number[], screenWidth: number): number[][] {
  const groups: number[][] = [];
  let used = Infinity;
  for (const [index, width] of widths.entries()) {
    if (used + GAP.length + width > screenWidth) {
      groups.push([0]);
      used = firstWidth;
    }
    groups.at(-1)?.push(index + 1);
    used += GAP.length + width;
  }
  return groups;
}

function bullet(screen: Screen, text: string): string[] {
  return wrap(screen, text, GAP.length).map((line, index) => (index === 0 ? `- ${line.trimStart()}` : line));
}
