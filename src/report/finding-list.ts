import type { FindingList } from "../core/report.ts";
import { inertPhrase, oneLine } from "./inert.ts";
import { dismissalsBlock, findingSection, joinBlocks, warningsBlock } from "./markdown-parts.ts";
import { joinParagraphs, openScreen, wrap, type ScreenOptions } from "./screen.ts";
import { closedLines, findingParagraph, warningLines } from "./terminal-parts.ts";
import { countFindings } from "./wording.ts";

export function renderListTerminal(list: FindingList, options: ScreenOptions): string {
  const screen = openScreen(options);
  const { bold } = screen.colors;
  return joinParagraphs([
    wrap(screen, oneLine(`Findings of ${list.label}`)).map(bold),
    ...list.findings.map((finding) => findingParagraph(screen, finding)),
    closedLines(screen, list, "dismissed"),
    list.warnings.flatMap((warning) => warningLines(screen, warning)),
    wrap(screen, describeList(list)).map(bold),
  ]);
}

export function renderListMarkdown(list: FindingList): string {
  return joinBlocks(
    `## Findings of ${inertPhrase(list.label)}`,
    warningsBlock(list.warnings),
    `**${describeList(list)}**`,
    ...list.findings.map((finding) => findingSection(finding)),
    dismissalsBlock(list),
  );
}

function describeList({ findings }: FindingList): string {
  return findings.length > 0 ? countFindings(findings) : "No open finding is remembered.";
}
