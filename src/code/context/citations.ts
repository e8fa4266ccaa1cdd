import type { FileDiff, Side } from "../../core/change.ts";
import type { Evidence } from "../../core/finding.ts";
import { clip } from "../../core/text.ts";
import { locateEvidence } from "../diff/locate.ts";
import type { Codebase } from "./codebase.ts";

/** Lines as a model quotes them. A line number of 0 means that it gave none. */
export interface Citation {
  path: string;
  startLine: number;
  endLine: number;
  quote: string;
}

export const MAX_EVIDENCE = 4;
const MAX_SNIPPET_LINES = 20;
const MAX_SNIPPET_LINE_LENGTH = 400;

/** The file that a model means. It may write the old name of a renamed file, a diff's prefix, or the end of a path. */
export async function resolvePath(
  claimed: string,
  files: FileDiff[],
  codebase: Codebase,
): Promise<{ path: string; file: FileDiff | undefined }> {
  const exact = files.find(({ path }) => path === claimed || JSON.stringify(path) === claimed);
  if (exact) return { path: exact.path, file: exact };

  const plain = claimed.replaceAll("\\", "/").replace(/^\.\//, "");
  const renamed = files.find((file) => file.path === plain || (file.status === "renamed" && file.oldPath === plain));
  if (renamed) return { path: renamed.path, file: renamed };
  if ((await codebase.read(plain, "RIGHT")) !== undefined) return { path: plain, file: undefined };

  const bare = plain.replace(/^[ab]\//, "");
  const [file, ...others] = files.filter(({ path }) => path === bare || path.endsWith(`/${bare}`));
  return file && others.length === 0 ? { path: file.path, file } : { path: plain, file: undefined };
}

/** The citations that are really in the repository, as the repository has them. Invented ones are left out. */
export async function checkCitations(
  citations: Citation[],
  files: FileDiff[],
  codebase: Codebase,
): Promise<Evidence[]> {
  const evidence: Evidence[] = [];
  for (const citation of citations.slice(0, 2 * MAX_EVIDENCE)) {
    const { path, file } = await resolvePath(citation.path, files, codebase);
    const { startLine, endLine, quote } = citation;
    const located = await locateEvidence(
      { side: "RIGHT", startLine: startLine || undefined, endLine: endLine || undefined, quote },
      { file, read: (side: Side) => codebase.read(path, side) },
    );
    if (!located.found) continue;

    const lines = located.snippet.split("\n").slice(0, MAX_SNIPPET_LINES);
    evidence.push({
      path,
      startLine: located.startLine,
      endLine: located.startLine + lines.length - 1,
      snippet: lines.map((line) => clip(line, MAX_SNIPPET_LINE_LENGTH)).join("\n"),
      ...(located.side === "LEFT" && { side: "LEFT" }),
    });
  }
  return evidence.slice(0, MAX_EVIDENCE);
}
