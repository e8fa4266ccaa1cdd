import { findNodeAtLocation, parseTree, type JSONPath, type ParseError } from "jsonc-parser";
import { ReticleError } from "../core/error.ts";
import { isObject } from "../core/json.ts";
import type { Learning } from "./settings.ts";
import { assertSmall } from "./files.ts";
import { globProblem } from "./glob-problem.ts";

/** The file as it stands, fields that we do not know included, and what each of its entries means. */
interface LearningsFile {
  fields: Record<string, unknown>;
  entries: { written: unknown; learning: Learning }[];
}

const SHAPE = `{"suppress": ["phrase", {"phrase": "…", "path": "glob"}]}`;

export function parseLearnings(name: string, text: string): Learning[] {
  return readLearningsFile(name, text).entries.map((entry) => entry.learning);
}

/** The file's new text, with the learnings that `keep` accepts and then the added ones. */
export function editLearnings(
  name: string,
  text: string,
  { keep = () => true, add = [] }: { keep?: (learning: Learning) => boolean; add?: Learning[] },
): string {
  const { fields, entries } = readLearningsFile(name, text);
  const suppress = [
    ...entries.filter((entry) => keep(entry.learning)).map((entry) => entry.written),
    ...add.map((learning) => ((learning.path ?? learning.source ?? learning.rule) ? learning : learning.phrase)),
  ];
  return `${JSON.stringify({ ...fields, suppress }, null, 2)}\n`;
}

function readLearningsFile(name: string, raw: string): LearningsFile {
  assertSmall(name, raw.length);
  const text = raw.replace(/^\uFEFF+/, "");
  const refuse = (path: JSONPath, problem: string): never => {
    throw new ReticleError("settings", `${name}:${lineOf(text, path)}: ${problem}.`);
  };

  let fields: unknown;
  try {
    fields = text.trim() === "" ? {} : JSON.parse(text);
  } catch {
    refuse([], "this is not valid JSON. Look for a missing or extra comma, a comment or a merge conflict");
  }
  if (!isObject(fields)) return refuse([], `learnings must have the shape ${SHAPE}`);
  // A list under another name is a misspelt "suppress" far more often than a field of some later version.
  if (!("suppress" in fields) && Object.values(fields).some(Array.isArray))
    refuse([], `the list must be named "suppress"`);
  const list = fields.suppress ?? [];
  if (!Array.isArray(list)) return refuse(["suppress"], `"suppress" must be a list, as in ${SHAPE}`);

  const entries = list.map((written: unknown, index) => ({
    written,
    learning: readEntry(written, (problem) => refuse(["suppress", index], `suppress[${index}] ${problem}`)),
  }));
  return { fields, entries };
}

function readEntry(written: unknown, refuse: (problem: string) => never): Learning {
  const entry = typeof written === "string" ? { phrase: written } : written;
  if (!isObject(entry) || typeof entry.phrase !== "string")
    return refuse(`must be a phrase, or an object with a "phrase"`);
  const learning: Learning = { phrase: entry.phrase.trim() };
  if (learning.phrase === "") refuse("is blank, which would hide every finding. Remove it");

  for (const field of ["path", "source", "rule"] as const) {
    const value = entry[field] ?? "";
    if (typeof value !== "string") refuse(`needs text for "${field}"`);
    if (value !== "") learning[field] = value;
  }
  const problem = learning.path && globProblem(learning.path);
  return problem ? refuse(problem) : learning;
}

/** The line of the first syntax error, else of the value at the path. */
function lineOf(text: string, path: JSONPath): number {
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { disallowComments: true });
    const offset = errors[0]?.offset ?? (tree && findNodeAtLocation(tree, path)?.offset) ?? 0;
    return text.slice(0, offset).split(/\r\n?|\n/).length;
  } catch {
    // Nested deeper than the stack allows.
    return 1;
  }
}
