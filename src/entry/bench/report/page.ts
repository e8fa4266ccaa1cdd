import { posix } from "node:path";
import type { BenchReport } from "../conclude.ts";
import type { BugOutcome } from "../results.ts";
import { renderChart } from "./chart.ts";
import { html, STYLE, type Markup } from "./markup.ts";
import {
  decisionTable,
  describeSample,
  describeSpending,
  recommendedSettings,
  resultTables,
  type Table,
} from "./sections.ts";

/** Longer cells may wrap. */
const MAX_UNBROKEN_LENGTH = 30;

/** One file with no script, which asks the network for nothing. */
export function renderBenchPage(report: BenchReport): string {
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <title>reticle bench</title>
        ${STYLE}
      </head>
      <body>
        <main>
          <h1>reticle bench</h1>
          <p>${describeSample(report)}</p>
          <p class="note">${report.source.description} ${report.dryRun ? "" : describeSpending(report)}</p>
          ${report.warnings.map(({ message }) => html`<p class="warning"><strong>Warning:</strong> ${message}</p>`)}
          ${report.sample.changes > 0 ? renderResults(report) : []}
        </main>
      </body>
    </html>`;
  return `${page.markup}\n`;
}

function renderResults(report: BenchReport): Markup {
  const settings = recommendedSettings(report).join("\n");
  return html`${renderChart(report)} ${resultTables(report).map(renderSection)}
    ${report.sample.bugs > 0 ? renderBugs(report) : []} ${renderSection(decisionTable(report))}
    ${
      settings &&
      html`<h2>Recommended settings</h2>
        <pre>${settings}</pre>`
    }
    <h2>Read with care</h2>
    <ul>
      ${report.caveats.map((caveat) => html`<li>${caveat}</li>`)}
    </ul>`;
}

function renderSection(table: Table): Markup {
  return html`<h2>${table.title}</h2>
    ${renderTable(table)}`;
}

function renderBugs({ arms, cases }: BenchReport): Markup {
  const rows = cases
    .filter(({ finished }) => finished)
    .flatMap(({ id, bugs, trials }) =>
      bugs.map(({ path, startLine }, index) => [
        id,
        `${posix.basename(path)}:${startLine}`,
        ...trials.map(({ fates }) => describeOutcome(fates[index])),
      ]),
    );
  const head = ["Change", "Bug", ...arms.map(({ name }) => name)];
  const table = { title: "Every bug", head, rows, wordColumns: [...head.keys()], notes: [] };
  return html`<h2>${table.title}</h2>
    <details>
      <summary>What each arm made of each bug</summary>
      ${renderTable(table)}
    </details>`;
}

function describeOutcome(fate: BugOutcome | undefined): string {
  return fate?.rank ? `✓ comment ${fate.rank}` : (fate?.outcome.replace("-", " ") ?? "");
}

function renderTable({ title, head, rows, wordColumns = [], notes }: Table): Markup {
  const classOf = (cell: string, column: number): string => {
    if (column > 0 && !wordColumns.includes(column)) return "figure";
    return cell.length > MAX_UNBROKEN_LENGTH ? "words prose" : "words";
  };
  const renderCell = (cell: string, column: number): Markup =>
    column === 0
      ? html`<th scope="row" class="${classOf(cell, column)}">${cell}</th>`
      : html`<td class="${classOf(cell, column)}">${cell}</td>`;
  return html`<div class="scroll" role="region" aria-label="${title}" tabindex="0">
      <table>
        <thead>
          <tr>
            ${head.map((cell, column) => html`<th scope="col" class="${classOf(cell, column)}">${cell}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${rows.map(
            (row) =>
              html`<tr>
                ${row.map(renderCell)}
              </tr>`,
          )}
        </tbody>
      </table>
    </div>
    ${notes.map((note) => html`<p class="note">${note}</p>`)}`;
}
