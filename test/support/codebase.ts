import { structuredPatch } from "diff";
import { createCodebase } from "../../src/code/context/codebase.ts";

type Files = Record<string, string>;

/** A source over files in memory, which searches in path order as git does. `trusted` is the base. */
export function sourceOf(base: Files, head: Files = base, { maxMatches = Infinity } = {}) {
  const at = (revision) => (revision === "head" ? head : base);
  return {
    read: async (path, revision) => at(revision)[path],
    list: async (revision) => Object.keys(at(revision)),
    close: async () => {},
    search: async (query) => {
      const edge = query.wholeWord ? ["(?<!\\w)", "(?!\\w)"] : ["", ""];
      const texts = query.texts.map((text) => text.replace(/[^\w ]/g, "\\$&"));
      const pattern = new RegExp(edge.join(`(?:${texts.join("|")})`));
      const matches = Object.keys(head)
        .sort()
        .flatMap((path) => head[path].split("\n").map((text, index) => ({ path, line: index + 1, text })))
        .filter(({ text }) => pattern.test(text));
      const limit = Math.min(maxMatches, query.maxMatches);
      return { matches: matches.slice(0, limit), complete: matches.length <= limit };
    },
  };
}

/** The codebase of a change to `base`. A null edit deletes the file; `renames` maps new paths to old ones. */
export function codebaseOf(base: Files, edits = {}, { renames = {}, maxMatches = Infinity } = {}) {
  const head = Object.fromEntries(Object.entries({ ...base, ...edits }).filter(([, text]) => text !== null));
  for (const oldPath of Object.values<string>(renames)) delete head[oldPath];
  const files = Object.keys(edits).map((path) => diffOf(path, base[renames[path] ?? path], head[path], renames[path]));
  return createCodebase(sourceOf(base, head, { maxMatches }), files);
}

export function diffOf(path, before, after, oldPath?) {
  const { hunks } = structuredPatch(path, path, before ?? "", after ?? "", "", "", { context: 3 });
  const added = hunks.flatMap(({ newStart, lines }) =>
    lines.filter((line) => /^[ +]/.test(line)).flatMap((line, index) => (line[0] === "+" ? [newStart + index] : [])),
  );
  return {
    path,
    oldPath,
    status: oldPath ? "renamed" : before === undefined ? "added" : after === undefined ? "deleted" : "modified",
    binary: false,
    additions: added.length,
    deletions: hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === "-").length,
    addedRanges: added.map((line) => [line, line]),
    hunks: hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) => ({
      oldStart,
      oldCount: oldLines,
      newStart,
      newCount: newLines,
      heading: "",
      body: lines
        .filter((line) => line[0] !== "\\")
        .map((line) => `${line}\n`)
        .join(""),
    })),
  };
}

/** A Python function whose body is the lines `step_1()` to `step_N()`. */
export function longFunction(name, steps, indent = "") {
  const body = Array.from({ length: steps }, (_, index) => `${indent}    step_${index + 1}()\n`);
  return `${indent}def ${name}(self):\n${body.join("")}`;
}
