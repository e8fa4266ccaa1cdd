import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type YAMLError,
} from "yaml";
import { ReticleError } from "../core/error.ts";
import { plural } from "../core/text.ts";
import { spellingsOf, type KeyPath } from "./validate.ts";

export interface YamlSource {
  values: unknown;
  /** The line of the key at this path, in any spelling, or of the nearest key above it. */
  lineOf(path: KeyPath): number;
}

// The parser's searches for aliases and repeated keys are quadratic, and a service reads strangers' files.
const MAX_NODES = 10_000;

const QUOTE_GLOBS = `Put a value that opens with !, * or { in quotes, such as "!dist/**"`;

// The parser's own messages can quote the file, and with it a key that was pasted there.
const PROBLEMS: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "Indent with spaces, not tabs",
  MULTIPLE_DOCS: "The file holds a second document; remove the --- between them",
  BAD_DQ_ESCAPE: "A backslash between double quotes opens an escape; use single quotes",
  TAG_RESOLVE_FAILED: QUOTE_GLOBS,
  BAD_ALIAS: QUOTE_GLOBS,
};

/** What text copied from a web page brings along. */
const PASTED: [line: RegExp, problem: string][] = [
  [/^```/, "Remove the lines of backticks round it"],
  [/\u00A0/, "The line holds a no-break space; type a plain one"],
];

export function parseYaml(name: string, text: string): YamlSource {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const refuse = (offset: number, problem: string): never => {
    throw new ReticleError("settings", `${name}:${lineAt(offset)}: this is not valid YAML. ${problem}.`);
  };

  const clean = text.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
  const document = parseDocument(clean, {
    lineCounter,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
  });
  // An unquoted `!dist/**` is only a warning to YAML, which reads it as a tag on an empty text.
  const fault = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (fault) {
    const line = clean.split("\n")[lineAt(fault.pos[0]) - 1] ?? "";
    const pasted = PASTED.find(([pattern]) => pattern.test(line))?.[1];
    refuse(fault.pos[0], pasted ?? PROBLEMS[fault.code] ?? "Check the indentation, colons, quotes and brackets");
  }
  checkNodes(document, refuse);

  return { values: valuesOf(document, name), lineOf: (path) => lineAt(offsetOf(document.contents, path) ?? 0) };
}

function checkNodes(document: Document, refuse: (offset: number, problem: string) => never): void {
  const anchors = new Set<string | undefined>();
  let count = 0;
  visit(document, {
    Node(_, node) {
      const offset = startOf(node) ?? 0;
      if (++count > MAX_NODES) refuse(offset, `A settings file holds at most ${plural(MAX_NODES, "value")}`);
      if (isAlias(node) && !anchors.has(node.source)) refuse(offset, QUOTE_GLOBS);
      anchors.add(node.anchor);

      const keys = new Set<unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key)) continue;
        if (keys.has(key.value)) refuse(startOf(key) ?? offset, "This key is set twice; keep one");
        keys.add(key.value);
      }
    },
  });
}

function valuesOf(document: Document, name: string): unknown {
  try {
    return document.toJS();
  } catch (cause) {
    throw new ReticleError("settings", `${name}: its aliases do not expand to settings. Write the values out.`, {
      cause,
    });
  }
}

function offsetOf(node: unknown, [step, ...rest]: KeyPath): number | undefined {
  if (isSeq(node) && typeof step === "number") return offsetOf(node.items[step], rest) ?? startOf(node.items[step]);
  if (!isMap(node) || typeof step !== "string") return undefined;
  const pair = spellingsOf(step)
    .map((spelling) => node.items.find(({ key }) => isScalar(key) && String(key.value) === spelling))
    .find(Boolean);
  return offsetOf(pair?.value, rest) ?? startOf(pair?.key);
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
