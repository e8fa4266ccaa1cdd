import { posix } from "node:path";
import type { BenchReport } from "../conclude.ts";
import { renderChart } from "./chart.ts";
import { html, STYLE, type Markup } from "../../../report/markup.ts";
import { describeRun, sectionsOf, type Section } from "./sections.ts";

/** One file with no script, which asks the network for nothing. */
export function renderBenchPage(report: BenchReport): string {
  const [headline, details] = describeRun(report);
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
          <p>${headline}</p>
          <p class="note">${details}</p>
          ${report.warnings.map(({ message }) => html`<p class="warning"><strong>Warning:</strong> ${message}</p>`)}
          ${renderChart(report)} ${[...sectionsOf(report), ...bugSection(report)].map(renderSection)}
        </main>
      </body>
    </html>`;
  return `${page.markup}\n`;
}

function bugSection({ arms, cases }: BenchReport): Section[] {
  const rows = cases.flatMap(({ id, finished, bugs, trials }) =>
    (finished ? bugs : []).map(({ path, startLine }, index) => {
      const outcomes = trials.flatMap(({ fates }) => fates[index] ?? []);
      const cells = outcomes.map(({ rank, outcome }) => (rank ? `✓ comment ${rank}` : outcome.replace("-", " ")));
      return [id, `${posix.basename(path)}:${startLine}`, ...cells];
    }),
  );
  const head = ["Change", "Bug", ...arms.map(({ name }) => name)];
  return rows.length > 0 ? [{ title: "Every bug", table: [head, ...rows], wordColumns: [...head.keys()] }] : [];
}

function renderSection({ title, table, wordColumns = [], code, notes = [], bullets = [] }: Section): Markup {
  const rows = table?.map((cells, row) =>
    cells.map((cell, column) => {
      const tag = row === 0 || column === 0 ? "th" : "td";
      return html`<${tag} class="${column === 0 || wordColumns.includes(column) ? "words" : "figure"}">${cell}</${tag}>`;
    }),
  );
  const parts = [
    rows &&
      element(
        "table",
        rows.map((cells) => element("tr", cells)),
      ),
    code && element("pre", code.join("\n")),
    notes.map((note) => html`<p class="note">${note}</p>`),
    bullets.length > 0
      ? element(
          "ul",
          bullets.map((bullet) => element("li", bullet)),
        )
      : [],
  ];
  return html`<h2>${title}</h2>
    <div class="scroll" role="region" aria-label="${title}" tabindex="0">${parts.map((part) => part ?? [])}</div>`;
}

function element(tag: string, content: string | Markup[]): Markup {
  return html`<${tag}>${content}</${tag}>`;
}
