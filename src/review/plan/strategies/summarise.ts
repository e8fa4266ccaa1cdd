import { linesOf } from "../../../code/diff/hunk.ts";
import { renderDiff, showPath } from "../../../code/diff/render.ts";
import type { FileDiff } from "../../../core/change.ts";
import { fence, fitBytes } from "../../../core/fence.ts";
import { clip, plural } from "../../../core/text.ts";
import { byteLength } from "../../../core/tokens.ts";
import { lose, mergeResults, type FindResult } from "../../find/result.ts";
import type { ModelSession } from "../../model-session.ts";
import { keepFirst } from "../fill.ts";
import { diffsIn, totalBytes, type Piece } from "../pass.ts";
import { batch, splitPiece } from "../split.ts";
import type { PackInput, Prepared } from "../strategy.ts";
import type { Notes } from "./summary-reply.ts";
import { summaryTask } from "./summary-task.ts";

const MAX_RISKY_LINES = 5;
const MAX_LINE_LENGTH = 240;
const MAX_SUMMARY_LENGTH = 1000;
const MAX_NAMED_FILES = 8;
const MAX_LAYERS = 4;
/** Condensing more summaries than this into one would lose nearly all of them. */
const MAX_CONDENSED_BYTES = 8000;

/** Summarises each piece, then condenses neighbouring summaries, layer by layer, until they fit one pass. */
export async function passesOfSummaries(
  { ranked, limits, profiles, settings }: PackInput,
  models: ModelSession,
  keepBackUsd: number,
): Promise<Prepared> {
  const task = summaryTask(profiles, settings);
  const losses: FindResult[] = [];
  const summarise = async (group: Piece[]): Promise<Piece[]> => {
    const material = group.map((piece) => piece.summary ?? piece.diffs.map(renderDiff).join("\n")).join("\n");
    const reply = await models.ask(task, { user: fence("material", material), keepBackUsd });
    if (!reply.ok) {
      losses.push(lose(group, reply));
      return [];
    }
    const diffs = diffsIn(group);
    const summary = fitBytes(renderNotes(reply.value, diffs), limits.passBytes);
    return [{ diffs, summary, bytes: byteLength(summary) }];
  };
  const summariseAll = async (groups: Piece[][]): Promise<Piece[]> =>
    (await models.each("summarise", groups, summarise)).flat();

  const pieces = ranked.flatMap((piece) => splitPiece(piece, task.maxInputBytes));
  let summaries = await summariseAll(pieces.map((piece) => [piece]));
  for (let layer = 1; layer < MAX_LAYERS && totalBytes(summaries) > limits.passBytes; layer++) {
    const groups = batch(summaries, (piece) => piece.bytes, Math.min(task.maxInputBytes, MAX_CONDENSED_BYTES));
    if (groups.length === summaries.length) break;
    summaries = await summariseAll(groups);
  }

  const filled = batch(summaries, (piece) => piece.bytes, limits.passBytes);
  const { passes, leftOut } = keepFirst(
    filled.map((some) => ({ pieces: some, oversized: false })),
    limits.maxPasses,
  );
  const lost = mergeResults(losses);
  return { passes, leftOut: [...lost.leftOut, ...leftOut], faults: lost.faults, warnings: [] };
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
