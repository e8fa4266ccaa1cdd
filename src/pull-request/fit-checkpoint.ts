import { byImportance } from "../core/finding.ts";
import { clip } from "../core/text.ts";
import { bounded, encodeCheckpoint, MAX_STATE_BYTES } from "./marker.ts";
import type { Checkpoint, StoredTracked } from "./stored-format.ts";

const MAX_IDS = 300;
const MAX_SUMMARY_LENGTH = 1200;
const MAX_LISTED = 8;
const MAX_LISTED_LENGTH = 400;

/**
 * The checkpoint's marker, within `maxLength`. State is never cut; it gives up what can be had again. First go
 * fixed findings and those whose comments record them, then the others, whose files become pending, and last the list of those files.
 */
export function fitCheckpoint(whole: Checkpoint, maxLength: number): string {
  const checkpoint = withBoundedFields(whole);
  const findings = checkpoint.findings.toSorted(mostNeededFirst);
  const encodeIfItFits = (state: Checkpoint): string | undefined => {
    if (Buffer.byteLength(JSON.stringify(state)) > MAX_STATE_BYTES) return undefined;
    const marker = encodeCheckpoint(state);
    return marker.length <= maxLength ? marker : undefined;
  };

  const withPendingFiles = (count: number): Checkpoint => keepFindings(checkpoint, findings, count);
  const withEverythingPending = (count: number): Checkpoint => ({
    ...withPendingFiles(count),
    pending: [],
    excluded: [],
    overflow: "everything",
  });
  return (
    largest(findings.length, (count) => encodeIfItFits(withPendingFiles(count))) ??
    largest(findings.length, (count) => encodeIfItFits(withEverythingPending(count))) ??
    encodeCheckpoint(undefined)
  );
}

function withBoundedFields(checkpoint: Checkpoint): Checkpoint {
  const { summary, reading, findings, fixed, learned } = checkpoint;
  return {
    ...checkpoint,
    summary: clip(summary, MAX_SUMMARY_LENGTH),
    reading: {
      ...reading,
      oversized: reading.oversized.slice(0, MAX_LISTED).map((path) => clip(path, MAX_LISTED_LENGTH)),
      warnings: reading.warnings
        .slice(0, MAX_LISTED)
        .map(({ code, message }) => ({ code, message: clip(message, MAX_LISTED_LENGTH) })),
    },
    findings: findings.map((tracked) => ({ ...tracked, finding: bounded(tracked.finding) })),
    fixed: fixed.slice(-MAX_IDS),
    learned: learned.slice(-MAX_IDS),
  };
}

function mostNeededFirst(a: StoredTracked, b: StoredTracked): number {
  const spareness = ({ status, comment }: StoredTracked): number =>
    status === "fixed" ? 2 : Number(comment === "posted");
  return spareness(a) - spareness(b) || byImportance(a.finding, b.finding);
}

function keepFindings(checkpoint: Checkpoint, findings: StoredTracked[], count: number): Checkpoint {
  const unrecorded = findings.slice(count).filter(({ status, comment }) => status !== "fixed" && comment !== "posted");
  const paths = new Set(unrecorded.map(({ finding }) => finding.path));
  for (const { path } of checkpoint.pending) paths.delete(path);
  return {
    ...checkpoint,
    findings: findings.slice(0, count),
    pending: [...checkpoint.pending, ...[...paths].map((path) => ({ path }))],
    overflow: checkpoint.overflow === "none" && unrecorded.length > 0 ? "findings" : checkpoint.overflow,
  };
}

/** The result for the largest count up to `max` that has one, by bisection. */
function largest<T>(max: number, attempt: (count: number) => T | undefined): T | undefined {
  let best = attempt(max);
  if (best !== undefined) return best;
  for (let low = 0, high = max - 1; low <= high;) {
    const middle = (low + high) >> 1;
    const result = attempt(middle);
    if (result === undefined) high = middle - 1;
    else [best, low] = [result, middle + 1];
  }
  return best;
}
