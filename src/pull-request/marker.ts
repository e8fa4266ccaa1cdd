import type { Comment } from "../ports/forge.ts";
import { toStored } from "../findings/stored.ts";
import { deflateSync, inflateSync } from "node:zlib";
import type * as z from "zod";
import type { Finding } from "../core/finding.ts";
import { clip } from "../core/text.ts";
import { CHECKPOINT, STATE_VERSION, THREAD_STATE, type Checkpoint, type ThreadState } from "./stored-format.ts";

// A marker is one line, `<!-- reticle:KIND:VERSION:STATE -->`, and the state is JSON, deflated, in base 64.
type Kind = "summary" | "finding";

const MARKER = /^<!-- reticle:(summary|finding):(\d{1,6}):(\S*) -->\r?$/;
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
    evidence: evidence
      .slice(0, MAX_EVIDENCE)
      .map((item) => ({ ...item, snippet: clip(item.snippet, MAX_EVIDENCE_LENGTH) })),
  };
}

export interface SummaryState {
  /** Undefined when absent or damaged. */
  checkpoint: Checkpoint | undefined;
  /** A later release's marker, which we cannot read and so keep as it is. Ours then follows it. */
  newerMarker: string | undefined;
}

/** Never throws. */
export function decodeSummary(body: string): SummaryState {
  const [first = "", second = ""] = body.split("\n", 2);
  const isNewer = (parse("summary", first)?.version ?? 0) > STATE_VERSION;
  const ours = parse("summary", isNewer ? second : first);
  return {
    checkpoint: ours?.version === STATE_VERSION ? inflate(ours.payload, CHECKPOINT) : undefined,
    newerMarker: isNewer ? first.trimEnd() : undefined,
  };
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

/** What became of a finding, written under the marker of its comment. */
type Mark = "fixed" | "dismissed";

const MARKS: Mark[] = ["fixed", "dismissed"];
const tagOf = (mark: Mark): string => `<!-- reticle:${mark} -->`;

export function readMark({ body, tampered }: Comment): Mark | undefined {
  const second = body.split("\n", 2)[1]?.trimEnd();
  return tampered ? undefined : MARKS.find((mark) => second === tagOf(mark));
}

export function withMark(body: string, mark: Mark, note: string): string {
  const [marker, ...rest] = body.split("\n");
  return [marker, tagOf(mark), "", note, "", ...rest].join("\n");
}
