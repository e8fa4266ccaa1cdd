import type { Review } from "../core/report.ts";
import { clip, formatUsd, plural } from "../core/text.ts";
import { describeCoverage, describePasses, OVERSIZED } from "../report/coverage.ts";
import { inertMarkdown, inertPhrase, inlineCode, tableCell } from "../report/inert.ts";
import {
  folded,
  joinBlocks,
  placeLink,
  statusBlock,
  titledList,
  unreadFilesBlock,
  warningsBlock,
  type LinkTo,
} from "../report/markdown-parts.ts";
import { describeGate, describeModels, describeResult, findingLabels } from "../report/wording.ts";
import type { Entry } from "./state.ts";
import type { Reading } from "./stored-format.ts";

export interface SummaryFacts {
  review: Review;
  /** The commit that was reviewed. */
  head: string;
  reading: Reading;
  /** Worst first. */
  standing: Entry[];
  counts: { fixed: number; dismissed: number; learned: number };
  totalCostUsd: number | null;
  linkTo: LinkTo;
}

/** The most that each list may hold; the first that fits is taken. */
const LIST_LIMITS = [200, 100, 50, 25, 10, 3, 0];
const MAX_TEXT_LENGTH = 1200;

export const SUMMARY_HEADING = "### reticle review";

/** The summary's visible text, within `maxLength`. Whatever is left out is counted. */
export function renderSummary(facts: SummaryFacts, maxLength: number): string {
  let text = "";
  for (const limit of LIST_LIMITS) {
    text = render(facts, limit);
    if (text.length <= maxLength) break;
  }
  return clip(text, maxLength);
}

function render(facts: SummaryFacts, limit: number): string {
  const { review, reading, standing, linkTo } = facts;
  const held = standing.filter(({ comment }) => comment === "held");
  const shown = standing.filter(({ comment }) => comment !== "held");
  const warnings = review.warnings.slice(0, Math.max(3, limit));
  const oversized = reading.oversized.slice(0, limit).map((path) => `- ${inlineCode(path)}`);
  return joinBlocks(
    SUMMARY_HEADING,
    statusBlock(review),
    headline(facts),
    inertMarkdown(clip(review.summary, MAX_TEXT_LENGTH)),
    findingsTable(shown, limit, linkTo),
    explanations(shown.slice(0, limit), linkTo),
    held.length > 0 &&
      folded(
        `${plural(held.length, "more finding")} past maxFindings, to be posted as places free up`,
        findingsTable(held, limit, linkTo),
      ),
    warningsBlock(warnings.map(({ code, message }) => ({ code, message: clip(message, MAX_TEXT_LENGTH) }))),
    describePasses(reading.passes, review.packing),
    titledList(`${plural(reading.oversized.length, "file")} oversized: ${OVERSIZED}`, oversized),
    unreadFiles(review, limit),
    footer(facts),
  );
}

function findingsTable(entries: Entry[], limit: number, linkTo: LinkTo): string {
  const rows = entries.slice(0, limit).map(({ finding, thread }) => {
    const title = inertPhrase(finding.title);
    const labels = findingLabels({ ...finding, state: "new" }).map((label) => ` _(${label.split(":")[0]})_`);
    const url = thread?.opening.url.replace(
      /[\s<>()\\|`]/g,
      (c) => `%${c.charCodeAt(0).toString(16).padStart(2, "0")}`,
    );
    const what = (url ? `[${title}](${url})` : title) + labels.join("");
    return `| ${[finding.severity, what, placeLink(finding, linkTo), inlineCode(finding.id)].map(tableCell).join(" | ")} |`;
  });
  const left = entries.length - rows.length;
  return joinBlocks(
    rows.length > 0 && ["| Severity | Finding | Where | Id |", "| :-- | :-- | :-- | :-- |", ...rows].join("\n"),
    left > 0 && `${plural(left, "more finding")} left out to fit this comment.`,
  );
}

/** A finding without an inline comment has nowhere else to say what is wrong. */
function explanations(entries: Entry[], linkTo: LinkTo): string {
  const blocks = entries
    .filter(({ comment }) => comment !== "posted")
    .map(({ finding }) =>
      joinBlocks(
        `**${inertPhrase(finding.title)}** · ${placeLink(finding, linkTo)}`,
        inertMarkdown(clip(finding.message, MAX_TEXT_LENGTH)),
      ),
    );
  if (blocks.length === 0) return "";
  return folded(`About the ${plural(blocks.length, "finding")} without an inline comment`, joinBlocks(...blocks));
}

/** What went unread against the user's wish is in plain view; what is left out by design is folded. */
function unreadFiles({ files }: Review, limit: number): string {
  const excluded = files.filter(({ outcome }) => outcome === "excluded");
  const missed = files.filter(({ outcome }) => outcome !== "excluded");
  return joinBlocks(
    unreadFilesBlock(missed, limit),
    excluded.length > 0 && folded(`${plural(excluded.length, "file")} excluded`, unreadFilesBlock(excluded, limit)),
  );
}

function headline({ review, counts }: SummaryFacts): string {
  const closed = [counts.fixed > 0 && `${counts.fixed} fixed`, counts.dismissed > 0 && `${counts.dismissed} dismissed`];
  const sentences = [
    `**${describeResult(review)}**`,
    closed.some(Boolean) && `So far ${closed.filter(Boolean).join(", ")}.`,
    counts.learned > 0 && `${plural(counts.learned, "finding")} suppressed by learnings.`,
  ];
  return joinBlocks(sentences.filter(Boolean).join(" "), describeGate(review));
}

function footer({ review, head, reading, totalCostUsd }: SummaryFacts): string {
  const { since, passes, models } = reading;
  const scope = since !== null && since !== head ? `, over what came after ${since.slice(0, 7)}` : "";
  const lastRun = passes > 0 ? ` The last review took ${plural(passes, "pass", "passes")}${scope}.` : "";
  const cost = `Total cost: ${totalCostUsd === null ? "unknown" : formatUsd(totalCostUsd)}.`;
  return [
    `<sub>Read ${describeCoverage(review.files)} up to ${head.slice(0, 7)}.${lastRun}</sub>`,
    `<sub>${cost}${models ? ` Model: ${describeModels(models, inlineCode)}.` : ""}</sub>`,
  ].join("<br>");
}
