import type { LineRange, Side } from "../../../core/change.ts";
import { isLfsPointer, plural } from "../../../core/text.ts";
import { declarationsAround } from "../../syntax/declaration.ts";
import type { Codebase, CodeFile } from "../codebase.ts";
import { excerptAround, fitExcerpt } from "../fit.ts";
import { refusalOf } from "../paths.ts";
import { type Answer, listMembers, type Question } from "./answer.ts";

const PLACE = /^(?<path>.+?)(?:(?::L?|#L)(?<first>\d+)(?:\s*(?:[-–,]|\.\.)\s*L?(?<last>\d*)|:\d+)?)?$/s;
const MAX_SUGGESTED_PATHS = 8;
const MARGIN_LINES = 10;

export async function answerRead({ codebase, query, maxBytes }: Question, side: Side): Promise<Answer> {
  const { path: written = "", first, last } = PLACE.exec(query.replace(/^[`'"]|[`'"]$/g, ""))?.groups ?? {};
  const path = written.replace(/^(\.\/)+/, "");
  const refusal = refusalOf(path);
  if (refusal) return { excerpts: [], notes: [`Refused: ${refusal}.`] };

  const file = (await codebase.open(path, side)) ?? (await openLoosely(codebase, path, side));
  if (typeof file === "string") return { excerpts: [], notes: [file] };
  if (isLfsPointer(file.text)) return { excerpts: [], notes: ["Not read: the file's content is in Git LFS."] };
  const count = file.lines.length;
  if (count === 0) return { excerpts: [], notes: ["The file is empty."] };

  const ends = [Number(first ?? 1), last ? Number(last) : first && last === undefined ? Number(first) : count];
  const range: LineRange = [Math.max(1, Math.min(...ends)), Math.max(1, Math.min(count, Math.max(...ends)))];
  if (range[0] > count || (last === "" && Number(first) > count))
    return { excerpts: [], notes: [`Not found: ${file.path} has only ${plural(count, "line")}.`] };
  return first && last === undefined ? readAround(file, range, maxBytes) : readRange(file, range, maxBytes);
}

/** A single line is asked for to see the code that it is in. */
async function readAround(file: CodeFile, line: LineRange, maxBytes: number): Promise<Answer> {
  const excerpt = excerptAround(file, await file.outline(), line, { maxBytes, marginLines: MARGIN_LINES });
  return excerpt
    ? { excerpts: [excerpt], notes: [] }
    : { excerpts: [], notes: ["Cut: there is no room for that line."] };
}

async function readRange(file: CodeFile, range: LineRange, maxBytes: number): Promise<Answer> {
  const within = range[0] > 1 ? declarationsAround(await file.outline(), [range[0], range[0]]) : [];
  const excerpt = fitExcerpt(file, { range, focus: range, within }, maxBytes);
  if (excerpt && !excerpt.partOf) return { excerpts: [excerpt], notes: [] };

  const shownTo = excerpt?.endLine ?? range[0] - 1;
  const members = (await file.outline()).declarations.filter(({ firstLine }) => firstLine <= range[1]);
  const notes = [
    `Cut: ask for ${file.path}:${shownTo + 1}-${range[1]} or a part of it.`,
    ...listMembers(members, shownTo),
  ];
  return { excerpts: excerpt ? [excerpt] : [], notes };
}

/** The one file that an inexact path can mean; else why there is none. */
async function openLoosely(codebase: Codebase, path: string, side: Side): Promise<CodeFile | string> {
  const changed = codebase.files.find(
    (diff) => diff.path === path || (diff.status === "renamed" && diff.oldPath === path),
  );
  if (changed?.status === "added" && side === "LEFT") return "Not found: this change added the file.";
  if (changed?.status === "deleted" && side === "RIGHT")
    return "Not found: this change deleted the file; read-base shows it.";
  if (changed?.oldPath === path && side === "RIGHT")
    return `Not found: this change renamed the file to ${changed.path}.`;

  const paths = await codebase.list(side);
  const ending = `/${path.replaceAll("\\", "/").replace(/^[ab]\//, "")}`;
  const matches = paths.filter((candidate) => `/${candidate}`.endsWith(ending));
  const file = matches.length === 1 && matches[0] ? await codebase.open(matches[0], side) : undefined;
  if (file) return file;

  const name = ending.slice(ending.lastIndexOf("/"));
  const folder = `${path.replace(/\/$/, "")}/`;
  const similar =
    matches.length > 1
      ? matches
      : paths.filter((other) => other !== path && (`/${other}`.endsWith(name) || other.startsWith(folder)));
  const hint = similar.length > 0 ? ` Perhaps one of: ${similar.slice(0, MAX_SUGGESTED_PATHS).join(", ")}.` : "";
  return `Not found: no readable text file has this path.${hint}`;
}
