import { posix } from "node:path";
import { renderDocumentPage, renderDocumentTerminal, type Document, type Section } from "../../../report/document.ts";
import type { ScreenOptions } from "../../../report/screen.ts";
import type { BenchReport } from "../conclude.ts";
import { renderChart } from "./chart.ts";
import { describeRun, sectionsOf } from "./sections.ts";

export function renderBenchTerminal(report: BenchReport, options: ScreenOptions = {}): string {
  return renderDocumentTerminal(documentOf(report, []), options);
}

export function renderBenchPage(report: BenchReport): string {
  return renderDocumentPage(documentOf(report, bugSection(report)), renderChart(report));
}

function documentOf(report: BenchReport, more: Section[]): Document {
  const [headline, details] = describeRun(report);
  const warnings = report.warnings.map(({ message }) => message);
  return { title: "reticle bench", headline, details, warnings, sections: [...sectionsOf(report), ...more] };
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
