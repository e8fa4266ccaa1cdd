import pMap from "p-map";
import * as z from "zod";
import type { FileDiff } from "../../../core/change.ts";
import { fence, fitBytes } from "../../../core/fence.ts";
import { linesOf } from "../../../code/diff/hunk.ts";
import type { Model, ReplyFormat } from "../../../ports/model.ts";
import { renderDiff, showPath } from "../../../code/diff/render.ts";
import { filledText, hints, toJsonSchema } from "../../prompt/reply-format.ts";
import type { OnProgress } from "../../../core/report.ts";
import type { OutputTokens } from "../../prompt/token-limits.ts";
import { clip, plural } from "../../../core/text.ts";
import { byteLength } from "../../../core/tokens.ts";
import { diffsIn, totalBytes, type Piece } from "../pass.ts";
import { batch } from "../split.ts";
import { lose, mergeResults, type FindResult } from "../../find/result.ts";
import { SUMMARY_SYSTEM } from "./summary-prompt.ts";

const Notes = z.object({ summary: filledText, riskyLines: hints(z.object({ quote: filledText, why: z.string() })) });
type Notes = z.infer<typeof Notes>;

const MAX_RISKY_LINES = 5;
const MAX_LINE_LENGTH = 240;
const MAX_SUMMARY_LENGTH = 1000;
const MAX_NAMED_FILES = 8;
const MAX_LAYERS = 4;
/** Condensing more summaries than this into one would lose nearly all of them. */
const MAX_CONDENSED_BYTES = 8000;

export interface SummariseJob {
  pieces: Piece[];
  model: Model;
  output: OutputTokens;
  /** What the summaries must come to, and what one call may read. */
  passBytes: number;
  inputBytes: number;
  keepBackUsd: number;
  concurrency: number;
  signal: AbortSignal;
  onProgress: OnProgress;
}

interface Layer {
  summaries: Piece[];
  lost: FindResult;
}

/** Summarises each piece, then condenses neighbouring summaries, layer by layer, until they fit one pass. */
export async function summarise(job: SummariseJob): Promise<Layer> {
  let { summaries, lost } = await summariseLayer(
    job.pieces.map((piece) => [piece]),
    job,
  );
  for (let layer = 1; layer < MAX_LAYERS && totalBytes(summaries) > job.passBytes; layer++) {
    const groups = batch(summaries, (piece) => piece.bytes, Math.min(job.inputBytes, MAX_CONDENSED_BYTES));
    if (groups.length === summaries.length) break;
    const next = await summariseLayer(groups, job);
    summaries = next.summaries;
    lost = mergeResults([lost, next.lost]);
  }
  return { summaries, lost };
}

async function summariseLayer(groups: Piece[][], job: SummariseJob): Promise<Layer> {
  const { model, output, keepBackUsd, signal, onProgress } = job;
  const format: ReplyFormat<Notes> = {
    name: "summarise",
    jsonSchema: toJsonSchema(Notes),
    read: (json) => Notes.safeParse(json).data,
  };
  let done = 0;

  const summariseGroup = async (group: Piece[]): Promise<Piece | FindResult> => {
    const user = fence(
      "material",
      group.map((piece) => piece.summary ?? piece.diffs.map(renderDiff).join("\n")).join("\n"),
    );
    const reply = await model.ask({ system: SUMMARY_SYSTEM, user, format, outputTokens: output, keepBackUsd, signal });
    onProgress({ kind: "step", step: "summarise", done: ++done, total: groups.length });
    if (!reply.ok) return lose(group, reply);
    const diffs = diffsIn(group);
    const summary = fitBytes(renderNotes(reply.value, diffs), job.passBytes);
    return { diffs, summary, bytes: byteLength(summary) };
  };

  const results = await pMap(groups, summariseGroup, { concurrency: job.concurrency });
  return {
    summaries: results.filter((result) => "diffs" in result),
    lost: mergeResults(results.filter((result) => "faults" in result)),
  };
}

function renderNotes({ summary, riskyLines }: Notes, diffs: FileDiff[]): string {
  const paths = [...new Set(diffs.map((diff) => showPath(diff.path)))];
  const more = paths.length > MAX_NAMED_FILES ? ` and ${plural(paths.length - MAX_NAMED_FILES, "more file")}` : "";
  const risks = riskyLines.slice(0, MAX_RISKY_LINES).flatMap(({ quote, why }) => {
    const line = findLine(quote, diffs);
    return line === undefined ? [] : [`${line}\n    (${clip(why, MAX_LINE_LENGTH)})`];
  });
  return [
    `=== ${paths.slice(0, MAX_NAMED_FILES).join(", ")}${more}`,
    clip(summary, MAX_SUMMARY_LENGTH),
    ...risks,
    "",
  ].join("\n");
}

/** The real line, with its place: the finder is never shown a quote that the summariser made up. */
function findLine(quote: string, diffs: FileDiff[]): string | undefined {
  const [firstLine = ""] = quote.split("\n");
  const wanted = firstLine.replace(/^[+-]\d+ /, "").trim();
  const matches = diffs.flatMap((diff) =>
    diff.hunks
      .filter((hunk) => hunk.body.includes(wanted))
      .flatMap((hunk) => [...linesOf(hunk)].filter((line) => line.text.includes(wanted)))
      .map((line) => ({ ...line, path: diff.path })),
  );
  const match = matches.find(({ marker }) => marker === "+") ?? matches[0];
  if (!match || wanted === "") return undefined;
  const number = match.marker === "-" ? match.oldLine : match.newLine;
  return `in ${showPath(match.path)}\n${match.marker}${number} ${match.text.slice(0, MAX_LINE_LENGTH)}`;
}
