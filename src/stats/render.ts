import { clip, formatUsd, plural } from "../core/text.ts";
import { renderDocumentPage, renderDocumentTerminal, type Document, type Section } from "../report/document.ts";
import { html } from "../report/markup.ts";
import type { ScreenOptions } from "../report/screen.ts";
import type { Counts, Named, Stats } from "./count.ts";

const MAX_ROWS = 12;
const MAX_NAME_LENGTH = 40;
const NOTHING = "–";
const WORTH_KEEPING = "Keep the rules that are more often fixed, or that had a security, critical or built-in finding.";
const PARTS = ["fixed", "dismissed", "merged open", "other"];

const share = (value: number | null): string => (value === null ? NOTHING : `${Math.round(100 * value)}%`);
const price = (usd: number | null): string => (usd === null ? NOTHING : formatUsd(usd));

export function renderStatsTerminal(stats: Stats, options: ScreenOptions): string {
  return renderDocumentTerminal(documentOf(stats), options);
}

export function renderStatsPage(stats: Stats): string {
  const { pullRequests, posted, fixed, actedOn, costUsd, costPerFixedUsd } = stats.totals;
  const figures = Object.entries({
    "Pull requests": pullRequests,
    "Findings posted": posted,
    Fixed: fixed,
    "Acted on": share(actedOn),
    Cost: price(costUsd),
    "Cost per fix": price(costPerFixedUsd),
  }).map(
    ([name, value]) =>
      html`<div>
        <dt>${name}</dt>
        <dd>${value}</dd>
      </div>`,
  );
  return renderDocumentPage(documentOf(stats), html`<dl class="figures">${figures}</dl>`);
}

function documentOf(stats: Stats): Document {
  const { repository, since, totals, byWeek } = stats;
  const { posted, fixed, dismissed, withdrawn, open, mergedOpen, actedOn, costUsd, costPerFixedUsd } = totals;
  const period = since === null ? "" : ` since ${since.slice(0, 10)}`;
  const cost = costUsd === null ? "at an unknown cost" : `for ${formatUsd(costUsd)}`;
  const details = [
    `${plural(posted, "finding")} posted: ${fixed} fixed, ${dismissed} dismissed, ${mergedOpen} merged open, ${open - mergedOpen} open and not merged, ${withdrawn} withdrawn.`,
    actedOn !== null && `The team acted on ${share(actedOn)} of those that it fixed, dismissed or merged.`,
    costPerFixedUsd !== null && `Each fixed finding cost ${formatUsd(costPerFixedUsd)}.`,
  ];
  const sections = [
    countsSection("By week of the first review", "Week of", byWeek, {
      PRs: ({ pullRequests }) => String(pullRequests),
      Cost: (week) => price(week.costUsd),
    }),
    countsSection("By severity", "Severity", stats.bySeverity),
    countsSection("By category", "Category", stats.byCategory),
    {
      ...countsSection("By folder", "Folder", stats.byFolder.slice(0, MAX_ROWS)),
      notes: stats.byFolder.length > MAX_ROWS ? [`The JSON has all ${stats.byFolder.length} folders.`] : [],
    },
    rulesSection(stats),
  ];
  return {
    title: `reticle on ${repository}`,
    headline: `${plural(totals.pullRequests, "pull request")} of ${repository} reviewed${period}, ${cost}.`,
    details: details.filter(Boolean).join(" "),
    warnings: stats.warnings.map(({ message }) => message),
    sections: sections.filter(({ table = [] }) => table.length > 1),
  };
}

function countsSection<Row extends Named<Counts>>(
  title: string,
  heading: string,
  rows: Row[],
  more: Record<string, (row: Row) => string> = {},
): Section {
  const columns: typeof more = {
    [heading]: ({ name }) => clip(name, MAX_NAME_LENGTH),
    ...more,
    Posted: ({ posted }) => String(posted),
    Fixed: ({ fixed }) => String(fixed),
    "Acted on": ({ actedOn }) => share(actedOn),
  };
  const values = rows.map(({ posted, fixed, dismissed, mergedOpen }) => {
    return [fixed, dismissed, mergedOpen, posted - fixed - dismissed - mergedOpen];
  });
  return {
    title,
    table: [Object.keys(columns), ...rows.map((row) => Object.values(columns).map((cellOf) => cellOf(row)))],
    bars: { parts: PARTS, rows: values },
  };
}

function rulesSection({ mostDismissed }: Stats): Section {
  const section = countsSection("Rules most often dismissed", "Rule", mostDismissed, {
    Dismissed: ({ dismissed }) => String(dismissed),
  });
  const advice = [...new Set(mostDismissed.flatMap(({ quietWith }) => quietWith ?? []))];
  const hasNoAdvice = mostDismissed.some(({ quietWith }) => quietWith === null);
  return {
    ...section,
    code: advice.length > 0 ? ["# To quiet a rule, run its command or add its setting:", ...advice] : undefined,
    notes: hasNoAdvice ? [WORTH_KEEPING] : [],
  };
}
