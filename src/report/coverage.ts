import type { PassSummary, PlannedFile, ReviewedFile, Unread } from "../core/report.ts";
import type { Strategy } from "../settings/settings.ts";
import { plural } from "../core/text.ts";
import { formatRange } from "./wording.ts";

export type ChangedFile = ReviewedFile | PlannedFile;
type UnreadFile = ChangedFile & Unread;

/** The files that went unread for one reason. */
export type UnreadGroup = Unread & { explanation: string; files: UnreadFile[] };

/** Worst first, which is the order of the report. */
const EXPLANATIONS: Record<Unread["reason"], string> = {
  "model-error": "the model gave no usable answer",
  "cost-cap": "the cost cap was reached",
  interrupted: "the run was stopped first",
  unreadable: "the content could not be read",
  "max-chunks": "past the limit on passes",
  "max-files": "past the limit on files",
  "max-file-tokens": "past the limit for one file",
  "not-retrieved": "too far from the change's description",
  "too-large": "too large to read",
  "no-model": "no model was there to read it",
  "not-yet-read": "left out by the last review, and due in the next",
  "secret-file": "may hold credentials, so never sent",
  filtered: "left out by pathFilters",
  generated: "written by a tool",
  vendored: "third-party code",
  lockfile: "pinned dependencies",
  binary: "not text",
  submodule: "only a submodule's pointer; its code was not read",
  "lfs-pointer": "only a Git LFS pointer; the content was not read",
  "no-content": "no line changed",
};

const MAX_RANGES_SHOWN = 10;

export function groupUnread(files: ChangedFile[]): UnreadGroup[] {
  const unread = files.filter((file): file is UnreadFile => file.reason !== null);
  return Object.entries(EXPLANATIONS).flatMap(([reason, explanation]) => {
    const members = unread.filter((file) => file.reason === reason);
    const [first] = members;
    return first ? [{ ...({ outcome: first.outcome, reason } as Unread), explanation, files: members }] : [];
  });
}

/** "2 files skipped (max-files): past the limit on files" */
export function describeGroup({ outcome, reason, explanation, files }: UnreadGroup): string {
  return `${plural(files.length, "file")} ${outcome} (${reason}): ${explanation}`;
}

export function describeUnreadLines({ unreadRanges = [] }: ChangedFile): string | undefined {
  if (unreadRanges.length === 0) return undefined;
  const hidden = unreadRanges.length - MAX_RANGES_SHOWN;
  const shown = unreadRanges.slice(0, MAX_RANGES_SHOWN).map(formatRange).join(", ");
  return `unread lines: ${shown}${hidden > 0 ? ` and ${plural(hidden, "more range")}` : ""}`;
}

/** The files with these outcomes, each with a sentence: for formats that have no place for a list. */
export function describeGaps(files: ChangedFile[], outcomes: Unread["outcome"][]): [UnreadFile, string][] {
  return groupUnread(files)
    .filter(({ outcome }) => outcomes.includes(outcome))
    .flatMap(({ outcome, reason, explanation, files: members }) =>
      members.map((file): [UnreadFile, string] => {
        const lines = describeUnreadLines(file);
        return [file, `${file.path} ${outcome} (${reason}): ${explanation}${lines ? `; ${lines}` : ""}.`];
      }),
    );
}

export function readFiles(files: ChangedFile[]): ChangedFile[] {
  return files.filter((file) => file.reason === null);
}

/** "3 of 5 files (+120 -4)" */
export function describeCoverage(files: ChangedFile[]): string {
  const read = readFiles(files);
  const sum = (key: "additions" | "deletions"): number => read.reduce((total, file) => total + file[key], 0);
  const summarised = read.filter((file) => file.readVia === "summary").length;
  const inPart = files.filter((file) => file.unreadRanges?.length).length;
  return [
    `${read.length} of ${plural(files.length, "file")}`,
    read.length > 0 ? ` (+${sum("additions")} -${sum("deletions")})` : "",
    summarised > 0 ? `, ${summarised} of them through a summary` : "",
    inPart > 0 ? `, and ${inPart} in part` : "",
  ].join("");
}

export function describePasses(count: number, packing: Strategy): string | undefined {
  if (count <= 1) return undefined;
  return packing === "per-file"
    ? `Reviewed file by file, in ${count} passes.`
    : `Large diff — reviewed in ${count} passes.`;
}

export const OVERSIZED = "larger than maxChunkTokens, so read apart from the other files";

export function oversizedPaths(passes: PassSummary[]): string[] {
  return [...new Set(passes.filter((pass) => pass.oversized).flatMap((pass) => pass.files))];
}

export function describePass({ files, tokens, oversized }: PassSummary): string {
  return `${plural(files.length, "file")}, ${plural(tokens, "token")}${oversized ? ", oversized" : ""}`;
}
