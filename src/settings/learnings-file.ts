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

const SHAPE = `{"suppress": ["phrase", {"phrase": "…", "path": "glob"}], "facts": ["fact"]}`;
/** By the name of each list: the field that holds an entry's words, and the others. */
const LISTS = {
  suppress: ["phrase", "path", "source", "rule"],
  facts: ["fact", "path", "by", "source", "about"],
} as const;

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
  const all = [
    ...entries.filter((entry) => keep(entry.learning)),
    ...add.map((learning) => {
      const [words, ...others] = Object.values<unknown>({ ...learning }).filter((value) => value !== undefined);
      return { learning, written: others.length > 0 ? learning : words };
    }),
  ];
  // The first release passes over "facts", but only beside a list named "suppress".
  const suppress = all.filter(({ learning }) => !("fact" in learning)).map(({ written }) => written);
  const facts = all.filter(({ learning }) => "fact" in learning).map(({ written }) => written);
  return `${JSON.stringify({ ...fields, suppress, facts: facts.length > 0 ? facts : undefined }, null, 2)}\n`;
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
  const { facts: _facts, ...others } = fields;
  if (!("suppress" in fields) && Object.values(others).some(Array.isArray))
    refuse([], `the list must be named "suppress" or "facts"`);

  const entries = Object.entries(LISTS).flatMap(([key, names]) => {
    const list = fields[key] ?? [];
    if (!Array.isArray(list)) return refuse([key], `"${key}" must be a list, as in ${SHAPE}`);
    return list.map((written: unknown, index) => ({
      written,
      learning: readEntry(written, names, (problem) => refuse([key, index], `${key}[${index}] ${problem}`)),
    }));
  });
  return { fields, entries };
}

function readEntry(
  written: unknown,
  [kind, ...names]: (typeof LISTS)[keyof typeof LISTS],
  refuse: (problem: string) => never,
): Learning {
  const entry = typeof written === "string" ? { [kind]: written } : written;
  if (!isObject(entry) || typeof entry[kind] !== "string")
    return refuse(`must be a ${kind}, or an object with a "${kind}"`);
  const words = entry[kind].trim();
  if (words === "") refuse(`is blank${kind === "phrase" ? ", which would hide every finding" : ""}. Remove it`);

  const learning: Learning = kind === "fact" ? { fact: words } : { phrase: words };
  for (const name of names) {
    const value = entry[name] ?? "";
    if (typeof value !== "string") refuse(`needs text for "${name}"`);
    if (value !== "") Object.assign(learning, { [name]: value });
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
