import type { Review } from "../core/report.ts";
import { plural } from "../core/text.ts";
import { describeCoverage, describePasses, OVERSIZED, oversizedPaths } from "./coverage.ts";
import { oneLine } from "./inert.ts";
import { joinParagraphs, labelled, openScreen, pathText, wrap, type Screen, type ScreenOptions } from "./screen.ts";
import {
  closedLines,
  droppedLines,
  listedLines,
  findingParagraph,
  unreadLines,
  warningLines,
} from "./terminal-parts.ts";
import {
  describeChange,
  describeDrops,
  describeGate,
  describeLearned,
  describeModels,
  describeResult,
  describeStatus,
  describeUsage,
  isClean,
  describeSinceLast,
  listedFindings,
  splitWarnings,
} from "./wording.ts";

export interface TerminalOptions extends ScreenOptions {
  /** List every dropped candidate with its reason. */
  showDropped?: boolean;
}

export function renderTerminal(review: Review, options: TerminalOptions = {}): string {
  const screen = openScreen(options);
  const { bold } = screen.colors;
  const warnings = splitWarnings(review.warnings);
  const titled = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [...wrap(screen, title).map(bold), ...lines];

  return joinParagraphs([
    [...statusLines(screen, review), ...warnings.opening.flatMap((warning) => warningLines(screen, warning))],
    [
      ...wrap(screen, `Review of ${oneLine(describeChange(review.change))}`).map(bold),
      ...(review.summary === "" ? [] : wrap(screen, review.summary)),
    ],
    ...review.findings.map((finding) => findingParagraph(screen, finding)),
    ...listedFindings(review).map(({ title, findings }) =>
      titled(
        title,
        findings.flatMap((finding) => listedLines(screen, finding)),
      ),
    ),
    closedLines(screen, review, "fixed"),
    closedLines(screen, review, "dismissed"),
    titled(
      "Hidden by learnings",
      options.showDropped ? [] : describeLearned(review.dropped).flatMap((line) => wrap(screen, oneLine(line), 2)),
    ),
    titled("Dropped", options.showDropped ? review.dropped.flatMap((drop) => droppedLines(screen, drop)) : []),
    [
      ...passLines(screen, review),
      ...unreadLines(
        screen,
        review.files.filter(({ reason }) => reason !== "no-model" || !lacksModel(review)),
      ),
    ],
    warnings.others.flatMap((warning) => warningLines(screen, warning)),
    factLines(screen, review),
    closingLines(screen, review),
  ]);
}

/** The opening then says that nothing was read, so the rest need not say it again. */
function lacksModel({ warnings, models }: Review): boolean {
  return models === null && splitWarnings(warnings).opening.length > 0;
}

function statusLines(screen: Screen, review: Review): string[] {
  const { bold, red, yellow } = screen.colors;
  const status = describeStatus(review);
  const paint = review.status === "incomplete" ? red : yellow;
  return status === undefined ? [] : wrap(screen, status).map((line) => bold(paint(line)));
}

function passLines(screen: Screen, { passes, packing }: Review): string[] {
  const sentence = describePasses(passes.length, packing);
  const paths = oversizedPaths(passes);
  return [
    ...(sentence === undefined ? [] : wrap(screen, sentence)),
    ...(paths.length === 0 ? [] : wrap(screen, `${plural(paths.length, "file")} oversized: ${OVERSIZED}`)),
    ...paths.map((path) => `  ${pathText(path)}`),
  ];
}

function factLines(screen: Screen, review: Review): string[] {
  const { files, models } = review;
  if (files.length === 0) return [];
  return [
    ...labelled(screen, "Read", describeCoverage(files)),
    ...describeDrops(review).flatMap((sentence, index) => labelled(screen, index === 0 ? "Not shown" : "", sentence)),
    ...labelled(screen, "Model", describeModels(models)),
    ...labelled(screen, "Cost", models === null ? undefined : describeUsage(review)),
  ];
}

/** The end is what stays on the screen, so the status stands here again. */
function closingLines(screen: Screen, review: Review): string[] {
  const { bold, green, red } = screen.colors;
  const result = describeResult(review);
  const sinceLast = describeSinceLast(review);
  const gate = describeGate(review);
  const isShort = lacksModel(review) && review.findings.length === 0;
  return [
    ...(sinceLast === undefined ? [] : wrap(screen, sinceLast)),
    ...(isClean(review) ? [bold(green(`✓ ${result}`))] : wrap(screen, result).map(bold)),
    ...(isShort ? [] : statusLines(screen, review)),
    ...(gate === undefined ? [] : wrap(screen, gate).map(review.gate.failures.length > 0 ? red : String)),
  ];
}
