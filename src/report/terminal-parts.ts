import type { Dropped, Finding, Severity } from "../core/finding.ts";
import type { Review } from "../core/report.ts";
import type { Warning } from "../core/warning.ts";
import { codeFrame, diffFrame, type Gutter } from "./code-frame.ts";
import { describeGroup, describeUnreadLines, groupUnread, type ChangedFile } from "./coverage.ts";
import { oneLine } from "./inert.ts";
import { pathText, wrap, wrapAdvice, type Paint, type Screen } from "./screen.ts";
import { suggestedDiff } from "./suggested-diff.ts";
import {
  describeDismissal,
  describeReproduction,
  describeSymptoms,
  findingLabels,
  formatPlace,
  provingTest,
  shortId,
} from "./wording.ts";

const SEVERITY_COLORS = { critical: "magenta", high: "red", medium: "yellow", low: "cyan", info: "blue" } as const;
const OUTCOME_COLORS = { failed: "red", skipped: "yellow", excluded: "dim" } as const;
const FINDING_FRAME = { maxLines: 12, maxRowsALine: 6 };
const TEST_FRAME = { maxLines: 100, maxRowsALine: 3 };
const EVIDENCE_FRAME = { maxLines: 5, maxRowsALine: 1 };

/** A finding as a compiler would show it: what, where, the code, why, the cure, the proof. */
export function findingParagraph(screen: Screen, finding: Finding): string[] {
  const { bold, dim, green } = screen.colors;
  const diff = suggestedDiff(finding);
  const lastLine = Math.max(finding.endLine, diff.at(-1)?.number ?? 0, ...finding.evidence.map((e) => e.endLine));
  const gutter = { screen, digits: String(lastLine).length + 2 };
  const labels = [`id ${shortId(finding)}`, ...findingLabels(finding)];
  return [
    ...headline(
      screen,
      `${finding.severity}[${finding.ruleId}]`,
      finding.title,
      severityPaint(screen, finding.severity),
    ),
    placeLine(gutter, finding),
    ...codeFrame(gutter, finding, FINDING_FRAME),
    "",
    ...wrap(screen, finding.message, 2),
    ...describeSymptoms(finding).flatMap((symptom) => ["", ...wrap(screen, symptom, 2)]),
    ...wrap(screen, `(${labels.join("; ")})`, 2).map(dim),
    ...(diff.length > 0 ? ["", `  ${bold(green("Suggested change"))}`, ...diffFrame(gutter, diff)] : []),
    ...(finding.evidence.length > 0 ? ["", `  ${bold("Evidence")}`] : []),
    ...finding.evidence.flatMap((lines) => [placeLine(gutter, lines), ...codeFrame(gutter, lines, EVIDENCE_FRAME)]),
    ...reproductionLines(screen, finding),
  ];
}

function reproductionLines(screen: Screen, finding: Finding): string[] {
  if (!finding.reproduction) return [];
  const test = provingTest(finding);
  const frame = (title: string, snippet: string): string[] => [
    `     ${screen.colors.dim("┌─")} ${screen.colors.cyan(title)}`,
    ...codeFrame({ screen, digits: 4 }, { snippet: snippet.trimEnd(), startLine: 1 }, TEST_FRAME),
  ];
  const frames = test ? [...frame(pathText(test.path), test.content), ...frame("its output", test.output)] : [];
  return ["", ...wrap(screen, describeReproduction(finding), 2), ...frames];
}

/** A finding without its code. Its heading is one line whatever the width, so that the list can be searched. */
export function listedLines(screen: Screen, finding: Finding): string[] {
  const severity = severityPaint(screen, finding.severity)(finding.severity.padEnd("critical".length));
  const proof = finding.proof === "confirmed" ? "" : ` (${finding.proof})`;
  const place = screen.colors.cyan(pathText(formatPlace(finding, false)));
  const text = [finding.message, ...describeSymptoms(finding), describeReproduction(finding)]
    .filter(Boolean)
    .flatMap((part) => wrap(screen, part, 4));
  return [
    `  ${severity} ${place} ${pathText(oneLine(finding.title))}${proof}  ${screen.colors.dim(shortId(finding))}`,
    ...text.map(screen.colors.dim),
  ];
}

export function closedLines(
  screen: Screen,
  { closed = [] }: Pick<Review, "closed">,
  status: "fixed" | "dismissed",
): string[] {
  const lines = closed
    .filter((each) => each.status === status)
    .map((each) => `${shortId(each)} ${each.title}${status === "fixed" ? "" : `, ${describeDismissal(each)}`}`)
    .flatMap((line) => wrap(screen, oneLine(line), 2));
  return lines.length === 0 ? [] : [screen.colors.bold(status === "fixed" ? "Fixed" : "Dismissed"), ...lines];
}

export function droppedLines(screen: Screen, drop: Dropped): string[] {
  return [
    ...wrap(screen, `${drop.reason}: ${oneLine(drop.title)}`, 2),
    ...(drop.path === undefined ? [] : [`    ${screen.colors.cyan(pathText(formatPlace(drop)))}`]),
    ...(drop.detail === "" ? [] : wrap(screen, drop.detail, 4).map(screen.colors.dim)),
  ];
}

export function warningLines(screen: Screen, { message }: Warning): string[] {
  const { bold, yellow } = screen.colors;
  const [first = "", ...rest] = wrapAdvice(screen, `warning: ${message}`);
  return [first.replace("warning", (word) => bold(yellow(word))), ...rest];
}

export function unreadLines(screen: Screen, files: ChangedFile[]): string[] {
  return groupUnread(files).flatMap((group) => [
    ...wrap(screen, describeGroup(group)).map(screen.colors[OUTCOME_COLORS[group.outcome]]),
    ...group.files.flatMap((file) => {
      const lines = describeUnreadLines(file);
      return [`  ${pathText(file.path)}`, ...(lines === undefined ? [] : wrap(screen, lines, 4))];
    }),
  ]);
}

function headline(screen: Screen, tag: string, title: string, paint: Paint): string[] {
  const { bold } = screen.colors;
  const tagLines = wrap(screen, `${oneLine(tag)}:`);
  const together = wrap(screen, `${oneLine(tag)}: ${oneLine(title)}`);
  const [first = ""] = tagLines;
  if (together.length === 1) return [paint(first) + bold(together.join("").slice(first.length))];
  return [...tagLines.map(paint), ...wrap(screen, oneLine(title), 2).map(bold)];
}

function placeLine({ screen, digits }: Gutter, place: Partial<Finding>): string {
  const { cyan, dim } = screen.colors;
  const side = place.side === "LEFT" ? dim(" (before the change)") : "";
  return `${" ".repeat(digits)} ${dim("┌─")} ${cyan(pathText(formatPlace(place, false)))}${side}`;
}

function severityPaint({ colors }: Screen, severity: Severity): Paint {
  return (text) => colors.bold(colors[SEVERITY_COLORS[severity]](text));
}
