import type { Comment } from "../ports/forge.ts";
import { toStored } from "../findings/stored.ts";
import { deflateSync, inflateSync } from "node:zlib";
import type * as z from "zod";
import type { Evidence, Finding } from "../core/finding.ts";
import { clip } from "../core/text.ts";
import { folded } from "../report/markdown-parts.ts";
import {
  ANSWER_STATE,
  CHECKPOINT,
  SPENDING,
  STATE_VERSION,
  THREAD_STATE,
  type AnswerState,
  type Checkpoint,
  type Spending,
  type ThreadState,
} from "./stored-format.ts";

// A marker is one line, `<!-- reticle:KIND:VERSION:STATE -->`, and the state is JSON, deflated, in base 64.
type Kind = "summary" | "finding" | "answer" | "cost";

const MARKER = /^<!-- reticle:(summary|finding|answer|cost):(\d{1,6}):(\S*) -->\r?$/;
export const SUMMARY_OPENING = "<!-- reticle:summary:";

/** A few kilobytes can inflate to gigabytes. */
export const MAX_STATE_BYTES = 1_000_000;

const MAX_TITLE_LENGTH = 300;
const MAX_MESSAGE_LENGTH = 2000;
const MAX_CODE_LENGTH = 1500;
const MAX_SYMPTOM_LENGTH = 600;
const MAX_EVIDENCE = 6;
const MAX_EVIDENCE_LENGTH = 400;

export function encodeCheckpoint(checkpoint: Checkpoint | undefined): string {
  // The schema puts keys in one order, so that equal state gives equal text and a rerun has nothing to write.
  return encode("summary", checkpoint && CHECKPOINT.safeParse(checkpoint).data);
}

export function encodeThreadState(finding: Finding, head: string, distinctFrom: string[]): string {
  return encode("finding", { finding: toStored(bounded(finding)), head, distinctFrom });
}

export function encodeAnswer(state: AnswerState): string {
  return encode("answer", { ...state, evidence: state.evidence && boundedEvidence(state.evidence) });
}

/** A finding cut to the size that we store. */
export function bounded<Kind extends Finding>(finding: Kind): Kind {
  const { title, ruleId, message, snippet, suggestion, evidence, symptoms, reproduction } = finding;
  return {
    ...finding,
    title: clip(title, MAX_TITLE_LENGTH),
    ruleId: clip(ruleId, MAX_TITLE_LENGTH),
    message: clip(message, MAX_MESSAGE_LENGTH),
    snippet: clip(snippet, MAX_CODE_LENGTH),
    suggestion: suggestion !== null && suggestion.length <= MAX_CODE_LENGTH ? suggestion : null,
    symptoms: symptoms?.map((other) => ({ ...other, message: clip(other.message, MAX_SYMPTOM_LENGTH) })),
    // A test that proves nothing is never run again. One that does is short, and is no use if it is cut.
    reproduction:
      reproduction?.status === "reproduced"
        ? reproduction
        : reproduction && { ...reproduction, test: null, output: "" },
    evidence: boundedEvidence(evidence),
  };
}

function boundedEvidence(evidence: Evidence[]): Evidence[] {
  return evidence.slice(0, MAX_EVIDENCE).map((item) => ({ ...item, snippet: clip(item.snippet, MAX_EVIDENCE_LENGTH) }));
}

export interface SummaryState {
  /** Undefined when absent or damaged. */
  checkpoint: Checkpoint | undefined;
  /** A later release's marker, which we cannot read and so keep as it is. Ours then follows it. */
  newerMarker: string | undefined;
  /** Also where no review has ended yet. */
  spending: Spending | undefined;
}

/** Never throws. */
export function decodeSummary(body: string): SummaryState {
  const lines = body.split("\n", 3);
  const [first = "", second = ""] = lines;
  const isNewer = (parse("summary", first)?.version ?? 0) > STATE_VERSION;
  const ours = parse("summary", isNewer ? second : first);
  const checkpoint = ours?.version === STATE_VERSION ? inflate(ours.payload, CHECKPOINT) : undefined;
  const [cost] = lines.flatMap((line) => parse("cost", line) ?? []);
  const spending = checkpoint ?? (cost && inflate(cost.payload, SPENDING));
  return { checkpoint, newerMarker: isNewer ? first.trimEnd() : undefined, spending };
}

/** A summary with another total, and all else as it is. */
export function withSpending(body: string, spending: Spending): string {
  const { checkpoint, newerMarker } = decodeSummary(body);
  const lines = body.split("\n").filter((line) => !parse("cost", line));
  if (checkpoint) return lines.with(newerMarker ? 1 : 0, encodeCheckpoint({ ...checkpoint, ...spending })).join("\n");
  return lines.toSpliced(1, 0, encode("cost", spending)).join("\n");
}

/** Never throws. */
export function decodeAnswer(body: string): AnswerState | undefined {
  const marker = parse("answer", body.split("\n", 1)[0] ?? "");
  return marker && inflate(marker.payload, ANSWER_STATE);
}

/** Never throws. Any version is tried, because to overlook a comment is to post it again. */
export function decodeThreadState(body: string): ThreadState | undefined {
  const marker = parse("finding", body.split("\n", 1)[0] ?? "");
  return marker && inflate(marker.payload, THREAD_STATE);
}

function encode(kind: Kind, state: unknown): string {
  const payload = state === undefined ? "" : deflateSync(JSON.stringify(state)).toString("base64");
  return `<!-- reticle:${kind}:${STATE_VERSION}:${payload} -->`;
}

function parse(kind: Kind, line: string): { version: number; payload: string } | undefined {
  const [, foundKind, version, payload = ""] = MARKER.exec(line) ?? [];
  return foundKind === kind ? { version: Number(version), payload } : undefined;
}

function inflate<T>(payload: string, schema: z.ZodType<T>): T | undefined {
  try {
    const json = inflateSync(Buffer.from(payload, "base64"), { maxOutputLength: MAX_STATE_BYTES });
    return schema.safeParse(JSON.parse(json.toString())).data;
  } catch {
    return undefined;
  }
}

/**
 * What became of a finding, written under the marker of its comment. `dismissed` stands for a command outside the thread,
 * and is learned from. `closed` only repeats what the thread itself shows, and teaches nothing.
 */
const MARKS = ["fixed", "dismissed", "closed"] as const;
type Mark = (typeof MARKS)[number];

const FOLD = "The finding";
const MARKED = new RegExp(
  `^(.*\n)<!-- reticle:\\w+ -->\n\n.*\n\n<details>\n<summary>${FOLD}</summary>\n(\n[^]*)\n\n</details>\\s*$`,
);
const tagOf = (mark: Mark): string => `<!-- reticle:${mark} -->`;

export function readMark({ body, tampered }: Comment): Mark | undefined {
  const second = body.split("\n", 2)[1]?.trimEnd();
  return tampered ? undefined : MARKS.find((mark) => second === tagOf(mark));
}

/** Puts a note of one line on top, and folds the rest. */
export function withMark(body: string, mark: Mark, note: string): string {
  const [marker, ...rest] = withoutMark(body).split("\n");
  return [marker, tagOf(mark), "", note, "", folded(FOLD, rest.join("\n").trim())].join("\n");
}

/** The first release's marks stay: they are not folded, and were never taken back. */
export function withoutMark(body: string): string {
  return body.replaceAll("\r\n", "\n").replace(MARKED, "$1$2");
}

export function hasLastingMark(comment: Comment): boolean {
  const mark = readMark(comment);
  return mark === "fixed" || (mark !== undefined && !MARKED.test(comment.body.replaceAll("\r\n", "\n")));
}
