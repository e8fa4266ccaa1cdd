import type { Finding } from "../core/finding.ts";
import type { Review } from "../core/report.ts";
import { shortHash } from "../core/text.ts";
import { codeFence, oneLine } from "./inert.ts";
import {
  allFindings,
  describeReproduction,
  describeSymptoms,
  findingLabels,
  formatPlace,
  provingTest,
} from "./wording.ts";

/** A finding as code-scanning tools want it: on the new file, with a text that stands alone. */
export interface Annotation {
  finding: Finding;
  startLine: number;
  endLine: number;
  text: string;
  /** Stays the same when the lines move or the model words it anew. */
  fingerprint: string;
}

/** A review, or a plain list of findings. */
export type Annotated = Pick<Review, "findings"> & Partial<Pick<Review, "dropped" | "files">>;

export function annotationsOf(review: Annotated): Annotation[] {
  const seen = new Map<string, number>();
  // Equal code under one rule is told apart by its order in the file, which outlasts a change of severity.
  const inFileOrder = allFindings(review).sort((a, b) => a.startLine - b.startLine || a.title.localeCompare(b.title));
  const fingerprints = new Map(
    inFileOrder.map((finding) => {
      const hash = shortHash(finding.path, finding.side, finding.ruleId, oneLine(finding.snippet));
      seen.set(hash, (seen.get(hash) ?? 0) + 1);
      return [finding, `${hash}:${seen.get(hash)}`];
    }),
  );
  return allFindings(review).map((finding) => ({
    finding,
    ...linesInNewFile(finding, review),
    text: textOf(finding),
    fingerprint: fingerprints.get(finding) ?? finding.id,
  }));
}

/** Removed lines have no place in the new file. The nearest added line is where a pull request will show them. */
function linesInNewFile(finding: Finding, review: Annotated): { startLine: number; endLine: number } {
  const { startLine, endLine } = finding;
  if (finding.side === "RIGHT") return { startLine, endLine };
  const starts = review.files?.find(({ path }) => path === finding.path)?.addedRanges.map(([first]) => first) ?? [];
  const [line = 1] = starts.sort((a, b) => Math.abs(a - startLine) - Math.abs(b - startLine));
  return { startLine: line, endLine: line };
}

function textOf(finding: Finding): string {
  const notes = findingLabels(finding);
  if (finding.side === "LEFT") notes.push(`about ${formatPlace(finding)} before the change`);
  const test = provingTest(finding);
  const proof = [
    describeReproduction(finding),
    test && `${test.path}:\n${codeFence(test.content.trimEnd())}\n${codeFence(test.output)}`,
  ];
  return `${oneLine(finding.title)}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}\n\n${[finding.message, ...describeSymptoms(finding), ...proof].filter(Boolean).join("\n\n")}`;
}
