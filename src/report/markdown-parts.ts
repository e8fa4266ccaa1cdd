import type { Dropped, Evidence, Finding, Place, Symptom } from "../core/finding.ts";
import type { PassSummary, Review } from "../core/report.ts";
import { clip, plural } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
import {
  describeGroup,
  describeUnreadLines,
  groupUnread,
  OVERSIZED,
  oversizedPaths,
  type ChangedFile,
} from "./coverage.ts";
import { codeFence, exactFence, inertAdvice, inertMarkdown, inertPhrase, inlineCode } from "./inert.ts";
import { suggestedDiff } from "./suggested-diff.ts";
import {
  describeDismissal,
  dismissalsOf,
  listedFindings,
  describeModels,
  describeReproduction,
  describeStatus,
  describeUsage,
  findingLabels,
  formatPlace,
  provingTest,
  shortId,
} from "./wording.ts";

// Blocks of Markdown, shared by the report and the comments on a pull request. One with nothing to say is "".

/** The address of some lines on a forge, if they have one. */
export type LinkTo = (place: Place) => string | undefined;

export interface FindingOptions {
  linkTo?: LinkTo;
  /** The forge's tag for a one-click change. With it the suggestion is written byte for byte, so keep it out of logs. */
  suggestionTag?: string;
}

const MAX_CODE_LINES = 12;
const MAX_CODE_LINE_LENGTH = 240;
const MAX_UNFOLDED_ITEMS = 10;

export function joinBlocks(...blocks: (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}

/** `summary` is our own text: it lands in HTML, where Markdown's escapes do not work. */
export function folded(summary: string, body: string): string {
  return `<details>\n<summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function link(text: string, address: string | undefined): string {
  const url = address?.replace(/[\s<>()\\|`]/g, (c) => `%${c.charCodeAt(0).toString(16).padStart(2, "0")}`);
  return url ? `[${text}](${url})` : text;
}

export function placeLink(place: Place, linkTo?: LinkTo): string {
  return `${link(inlineCode(formatPlace(place)), linkTo?.(place))}${place.side === "LEFT" ? " (before the change)" : ""}`;
}

/** A whole finding for a report, where the reader has no code in view. */
export function findingSection(finding: Finding, options: FindingOptions = {}): string {
  return joinBlocks(
    `### ${inertPhrase(finding.title).replace(/#$/, "\\#")}`,
    `${factsLine(finding, placeLink(finding, options.linkTo))} · ${inlineCode(shortId(finding))}`,
    finding.suggestion === null && excerptFence(finding),
    findingBody(finding, options),
  );
}

/** A whole finding for a comment that sits on its lines. */
export function findingComment(finding: Finding, options: FindingOptions = {}): string {
  return joinBlocks(`**${inertPhrase(finding.title)}**`, factsLine(finding), findingBody(finding, options));
}

/** A whole finding that has no comment of its own. */
export function listedFinding(finding: Finding, linkTo?: LinkTo): string {
  const facts = `${factsLine(finding, placeLink(finding, linkTo))} · ${inlineCode(finding.id)}`;
  return joinBlocks(`**${inertPhrase(finding.title)}**<br>${facts}`, findingBody(finding, { linkTo }));
}

/** The findings past the cap and the minor ones, folded. */
export function listedBlocks(
  review: Review,
  { linkTo, maxItems = Infinity }: { linkTo?: LinkTo; maxItems?: number },
): string {
  const block = ({ title, findings }: { title: string; findings: Finding[] }): string => {
    const shown = findings.slice(0, maxItems).map((finding) => listedFinding(finding, linkTo));
    const left = findings.length - shown.length;
    return folded(
      title,
      joinBlocks(...shown, left > 0 && `${plural(left, "more finding")} left out to fit this comment.`),
    );
  };
  return joinBlocks(...listedFindings(review).map(block));
}

export function learnedBlock(sentences: string[]): string {
  const items = sentences.map((sentence) => `- ${inertPhrase(sentence)}`);
  return items.length > 0 ? folded("Hidden by learnings", items.join("\n")) : "";
}

/** What was dismissed, by whom and why. */
export function dismissalsBlock(review: Pick<Review, "closed">, maxItems = Infinity): string {
  const all = dismissalsOf(review);
  const items = all.slice(0, maxItems).map((closed) => {
    const what = `**${closed.severity}** ${inlineCode(formatPlace(closed))} ${inertPhrase(closed.title)}`;
    return `- ${what}, ${inertPhrase(describeDismissal(closed))} · ${inlineCode(shortId(closed))}`;
  });
  if (all.length > items.length) items.push(`- and ${all.length - items.length} more`);
  return titledList("Dismissed:", items);
}

export function fixedBlock({ closed = [] }: Review): string {
  const items = closed
    .filter(({ status }) => status === "fixed")
    .map((each) => `- ${inlineCode(formatPlace(each))} ${inertPhrase(each.title)} · ${inlineCode(shortId(each))}`);
  return titledList("Fixed:", items);
}

function factsLine(finding: Finding, place?: string): string {
  const labels = findingLabels(finding).map((label) => `_${label}_`);
  return [`**${finding.severity}**`, place, inlineCode(finding.ruleId), ...labels].filter(Boolean).join(" · ");
}

function findingBody(finding: Finding, { linkTo, suggestionTag }: FindingOptions): string {
  return joinBlocks(
    inertMarkdown(finding.message),
    ...(finding.symptoms ?? []).map(symptomBlock),
    suggestionBlock(finding, suggestionTag),
    reproductionBlock(finding),
    evidenceBlock(finding.evidence, linkTo),
  );
}

function reproductionBlock(finding: Finding): string {
  const test = provingTest(finding);
  const body =
    test &&
    joinBlocks(
      inlineCode(test.path),
      codeFence(test.content.trimEnd(), languageTag(test.path)),
      codeFence(test.output),
    );
  return joinBlocks(inertPhrase(describeReproduction(finding)), body && folded("The test, and how it fails", body));
}

function symptomBlock(symptom: Symptom): string {
  return joinBlocks(
    `**Also: ${inertPhrase(symptom.title)}** · ${inlineCode(formatPlace(symptom))}`,
    inertMarkdown(symptom.message),
  );
}

function suggestionBlock(finding: Finding, suggestionTag: string | undefined): string {
  if (finding.suggestion === null) return "";
  if (suggestionTag !== undefined && finding.side === "RIGHT") return exactFence(finding.suggestion, suggestionTag);
  const lines = suggestedDiff(finding).map(({ marker, text }) => marker + text);
  return joinBlocks("Suggested change:", codeFence(lines.join("\n"), "diff"));
}

/** Links where a forge can show the lines; else the lines themselves. */
function evidenceBlock(evidence: Evidence[], linkTo: LinkTo | undefined): string {
  if (evidence.length === 0) return "";
  const places = evidence.map((lines) => ({ ...lines, side: lines.side ?? "RIGHT" }));
  if (linkTo) return `Evidence: ${places.map((place) => placeLink(place, linkTo)).join(", ")}`;
  return joinBlocks(...places.map((place) => joinBlocks(`Evidence: ${placeLink(place)}`, excerptFence(place))));
}

function excerptFence({ path, snippet }: Pick<Evidence, "path" | "snippet">): string {
  if (snippet.trim() === "") return "";
  const lines = snippet.split(/\r?\n/);
  const shown = lines.slice(0, MAX_CODE_LINES).map((line) => clip(line, MAX_CODE_LINE_LENGTH));
  if (lines.length > shown.length) shown.push(`… ${plural(lines.length - shown.length, "more line")}`);
  return codeFence(shown.join("\n"), languageTag(path));
}

/** A short extension only: forges draw or apply fences tagged `mermaid`, `geojson` or `suggestion`. */
function languageTag(path: string): string | undefined {
  return /\.(?!stl$|math$)([a-z]{1,4})$/.exec(path)?.[1];
}

/** Empty for a complete review. */
export function statusBlock(review: Review): string {
  const status = describeStatus(review);
  return status === undefined ? "" : `> **${status}**`;
}

export function warningsBlock(warnings: Warning[]): string {
  return joinBlocks(
    ...warnings.map(({ message }) => `**Warning:** ${inertAdvice(message).replace(/^`{3}/, "\n\n$&")}`),
  );
}

/** Every file that was not read, by reason. `maxNames` bounds each list, for a comment that has a size limit. */
export function unreadFilesBlock(files: ChangedFile[], maxNames = Infinity): string {
  return joinBlocks(
    ...groupUnread(files).map((group) => {
      const items = group.files.slice(0, maxNames).map((file) => {
        const lines = describeUnreadLines(file);
        return `- ${inlineCode(file.path)}${lines ? ` (${lines})` : ""}`;
      });
      if (group.files.length > items.length) items.push(`- and ${group.files.length - items.length} more`);
      return titledList(describeGroup(group), items);
    }),
  );
}

export function oversizedBlock(passes: PassSummary[]): string {
  const paths = oversizedPaths(passes);
  const items = paths.map((path) => `- ${inlineCode(path)}`);
  return titledList(`${plural(paths.length, "file")} oversized: ${OVERSIZED}`, items);
}

export function droppedBlock(dropped: Dropped[]): string {
  return dropped
    .map((drop) => {
      const place = drop.path === undefined ? "" : ` ${inlineCode(formatPlace(drop))}`;
      return `- **${drop.reason}**${place} ${inertPhrase(`${drop.title} — ${drop.detail}`)}`;
    })
    .join("\n");
}

export function costLine(review: Review): string {
  const { models } = review;
  if (models === null) return "No model was called.";
  return `Model: ${describeModels(models, inlineCode)}. Cost: ${describeUsage(review)}.`;
}

/** A long list is folded under its title, which must be our own text. */
export function titledList(title: string, items: string[]): string {
  if (items.length === 0) return "";
  return items.length > MAX_UNFOLDED_ITEMS ? folded(title, items.join("\n")) : joinBlocks(title, items.join("\n"));
}
