import type { FileDiff, LineRange } from "../../../core/change.ts";
import { linesOf } from "../../../code/diff/hunk.ts";
import { unquote } from "../../../code/diff/header-paths.ts";
import { runGit, type Repository } from "../../../adapters/git/run.ts";
import type { Spot } from "../case.ts";

/** Lines this close together are one place. */
const MAX_GAP_LINES = 3;

/** The lines that a fix touched in one file and that `culprit` wrote, as they were numbered in `culprit`. */
export async function traceBack(
  repository: Repository,
  file: FileDiff,
  commits: { culprit: string; beforeFix: string },
): Promise<Spot[]> {
  const { culprit, beforeFix } = commits;
  const ranges = joinNear(touchedLines(file), 0).flatMap(([first, last]) => ["-L", `${first},${last}`]);
  if (ranges.length === 0) return [];
  const pinned = ["--line-porcelain", "--no-textconv", "--ignore-revs-file="];
  const span = [`${culprit}^..${beforeFix}`, "--", file.oldPath ?? file.path];
  const blame = await runGit(repository, ["blame", ...pinned, ...ranges, ...span]);

  const linesByPath = new Map<string, number[]>();
  for (const [, line, path = "", code = ""] of blame.matchAll(entriesOf(culprit))) {
    if (/\w/.test(code)) linesByPath.set(path, [...(linesByPath.get(path) ?? []), Number(line)]);
  }
  return [...linesByPath].flatMap(([path, lines]) =>
    joinNear(lines, MAX_GAP_LINES).map(([startLine, endLine]) => ({ path: unquote(path), startLine, endLine })),
  );
}

/** An entry of the blame: the line's number in that commit, the file's name then, and the line. */
function entriesOf(commit: string): RegExp {
  return new RegExp(String.raw`^${commit} (\d+) .*\n(?:[^\t].*\n)*?filename (.+)\n\t(.*)`, "gm");
}

/** The lines that were deleted or replaced, and those on both sides of a bare insertion. */
function touchedLines({ hunks }: FileDiff): number[] {
  return hunks.flatMap((hunk) => {
    const lines = [...linesOf(hunk)];
    const isOld = (line: number): boolean => line >= hunk.oldStart && line < hunk.oldStart + hunk.oldCount;
    return lines.flatMap(({ marker, oldLine }, index) => {
      if (marker === "-") return [oldLine];
      const opensInsertion = marker === "+" && (lines[index - 1]?.marker ?? " ") === " ";
      return opensInsertion ? [oldLine - 1, oldLine].filter(isOld) : [];
    });
  });
}

function joinNear(lines: number[], maxGap: number): LineRange[] {
  const ranges: LineRange[] = [];
  for (const line of lines.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && line <= last[1] + maxGap + 1) last[1] = line;
    else ranges.push([line, line]);
  }
  return ranges;
}
