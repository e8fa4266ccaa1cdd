import type { Review } from "../core/report.ts";
import { describeCoverage, describePasses, readFiles } from "./coverage.ts";
import { inertMarkdown, inertPhrase, inlineCode } from "./inert.ts";
import {
  costLine,
  droppedBlock,
  dismissalsBlock,
  learnedBlock,
  listedBlocks,
  findingSection,
  fixedBlock,
  joinBlocks,
  oversizedBlock,
  statusBlock,
  titledList,
  unreadFilesBlock,
  warningsBlock,
  type LinkTo,
} from "./markdown-parts.ts";
import {
  describeChange,
  describeDrops,
  describeGate,
  describeLearned,
  describeResult,
  describeSinceLast,
  splitWarnings,
} from "./wording.ts";

export interface MarkdownOptions {
  /** List every dropped candidate with its reason. */
  showDropped?: boolean;
  linkTo?: LinkTo;
}

export function renderMarkdown(review: Review, { showDropped = false, linkTo }: MarkdownOptions = {}): string {
  const warnings = splitWarnings(review.warnings);
  const report = joinBlocks(
    statusBlock(review),
    warningsBlock(warnings.opening),
    `## Review of ${inertPhrase(describeChange(review.change))}`,
    `**${describeResult(review)}**`,
    describeSinceLast(review),
    describeGate(review),
    inertMarkdown(review.summary),
    ...review.findings.map((finding) => findingSection(finding, { linkTo })),
    listedBlocks(review, { linkTo }),
    fixedBlock(review),
    dismissalsBlock(review),
    !showDropped && learnedBlock(describeLearned(review.dropped)),
    showDropped && review.dropped.length > 0 && joinBlocks("### Dropped", droppedBlock(review.dropped)),
    "---",
    warningsBlock(warnings.others),
    coverageBlock(review),
    describeDrops(review).join(" "),
    review.files.length > 0 && costLine(review),
  );
  return `${report.replace(/\n\n---$/, "")}\n`;
}

function coverageBlock({ files, passes, packing }: Review): string {
  if (files.length === 0) return "";
  const title = `Read ${describeCoverage(files)}.`;
  const items = readFiles(files).map(({ path }) => `- ${inlineCode(path)}`);
  return joinBlocks(
    describePasses(passes.length, packing),
    titledList(title, items) || title,
    oversizedBlock(passes),
    unreadFilesBlock(files),
  );
}
