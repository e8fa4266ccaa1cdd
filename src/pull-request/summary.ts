import type { Finding } from "../core/finding.ts";
import type { Review } from "../core/report.ts";
import { clip, formatUsd, plural } from "../core/text.ts";
import { describeCoverage, describePasses, OVERSIZED } from "../report/coverage.ts";
import { inertMarkdown, inertPhrase, inlineCode, tableCell } from "../report/inert.ts";
import {
  dismissalsBlock,
  folded,
  joinBlocks,
  learnedBlock,
  link,
  listedBlocks,
  listedFinding,
  placeLink,
  statusBlock,
  titledList,
  unreadFilesBlock,
  warningsBlock,
  type LinkTo,
} from "../report/markdown-parts.ts";
import { describeGate, describeModels, describeResult, findingLabels } from "../report/wording.ts";
import { listHidden } from "../review/remember.ts";
import type { Checkpoint } from "./stored-format.ts";

export interface SummaryFacts {
  review: Review;
  checkpoint: Checkpoint;
  /** How many findings learnings have hidden so far. */
  suppressed: number;
  threadUrl: (id: string) => string | undefined;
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
  const { review, checkpoint, linkTo } = facts;
  const { reading } = checkpoint;
  const warnings = review.warnings.slice(0, Math.max(3, limit));
  const oversized = reading.oversized.slice(0, limit).map((path) => `- ${inlineCode(path)}`);
  return joinBlocks(
    SUMMARY_HEADING,
    statusBlock(review),
    headline(facts),
    inertMarkdown(clip(review.summary, MAX_TEXT_LENGTH)),
    findingsTable(facts, limit),
    explanations(facts, limit),
    listedBlocks(review, { linkTo, maxItems: limit }),
    dismissalsBlock(review, Math.max(limit, 10)),
    learnedBlock(listHidden(checkpoint.hidden, review.dropped).slice(0, limit)),
    warningsBlock(warnings.map(({ code, message }) => ({ code, message: clip(message, MAX_TEXT_LENGTH) }))),
    describePasses(reading.passes, review.packing),
    titledList(`${plural(reading.oversized.length, "file")} oversized: ${OVERSIZED}`, oversized),
    unreadFiles(review, limit),
    footer(facts),
  );
}

function findingsTable({ review, threadUrl, linkTo }: SummaryFacts, limit: number): string {
  const rows = review.findings.slice(0, limit).map((finding) => {
    const labels = findingLabels({ ...finding, state: "new" }).map((label) => ` _(${label.split(":")[0]})_`);
    const what = link(inertPhrase(finding.title), threadUrl(finding.id)) + labels.join("");
    return `| ${[finding.severity, what, placeLink(finding, linkTo), inlineCode(finding.id)].map(tableCell).join(" | ")} |`;
  });
  const left = review.findings.length - rows.length;
  return joinBlocks(
    rows.length > 0 && ["| Severity | Finding | Where | Id |", "| :-- | :-- | :-- | :-- |", ...rows].join("\n"),
    left > 0 && `${plural(left, "more finding")} left out to fit this comment.`,
  );
}

/** A finding without an inline comment has nowhere else to say what is wrong. */
function explanations({ review, checkpoint, linkTo }: SummaryFacts, limit: number): string {
  const hasComment = ({ id }: Finding): boolean =>
    checkpoint.findings.some(({ finding, comment }) => finding.id === id && comment === "posted");
  const blocks = review.findings
    .slice(0, limit)
    .filter((finding) => !hasComment(finding))
    .map((finding) => listedFinding(finding, linkTo));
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

function headline({ review, checkpoint, suppressed }: SummaryFacts): string {
  const count = (status: string): number =>
    checkpoint.findings.filter((each) => each.closure?.status === status).length;
  const counts = {
    fixed: checkpoint.fixed.length - count("refuted"),
    withdrawn: count("refuted"),
    dismissed: checkpoint.findings.filter(({ status }) => status === "dismissed").length,
  };
  const closed = Object.entries(counts).flatMap(([word, number]) => (number > 0 ? `${number} ${word}` : []));
  const sentences = [
    `**${describeResult(review)}**`,
    closed.length > 0 && `So far ${closed.join(", ")}.`,
    suppressed > 0 && `${plural(suppressed, "finding")} suppressed by learnings.`,
  ];
  return joinBlocks(sentences.filter(Boolean).join(" "), describeGate(review));
}

function totalCost(costUsd: number | null): string {
  return `Total cost: ${costUsd === null ? "unknown" : formatUsd(costUsd)}.`;
}

/** For a run that has only its cost to add. */
export function withTotalCost(summary: string, costUsd: number | null): string {
  return summary.replace(/(?<=<br><sub>)Total cost: \S+?\.(?=[ <])/, () => totalCost(costUsd));
}

function footer({ review, checkpoint }: SummaryFacts): string {
  const { head, reading, costUsd: totalCostUsd } = checkpoint;
  const { since, passes, models } = reading;
  const scope = since !== null && since !== head ? `, over what came after ${since.slice(0, 7)}` : "";
  const lastRun = passes > 0 ? ` The last review took ${plural(passes, "pass", "passes")}${scope}.` : "";
  const cost = totalCost(totalCostUsd);
  return [
    `<sub>Read ${describeCoverage(review.files)} up to ${head.slice(0, 7)}.${lastRun}</sub>`,
    `<sub>${cost}${models ? ` Model: ${describeModels(models, inlineCode)}.` : ""}</sub>`,
  ].join("<br>");
}
