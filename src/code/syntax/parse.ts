import type { Node, Parser, Tree } from "web-tree-sitter";
import { createParser } from "./grammars.ts";
import { languageOf } from "./languages.ts";

export type { Node };

const MAX_PARSED_LENGTH = 500_000;

/**
 * A parse is cut off by its count of steps, which is the same on every machine: outlines enter the reply cache's keys.
 * The parser reports progress once in 100 steps, and ordinary code takes about one step a character.
 */
const MAX_PROGRESS_REPORTS = 10_000;

/** Only for the rare input whose single steps are slow. */
const MAX_PARSE_MS = 5000;

/**
 * Parses `text` and lends its tree to `use`; no node may outlive that call.
 * Undefined when no grammar reads the file, or it is too large or too slow to parse.
 */
export async function withTree<T>(path: string, text: string, use: (root: Node) => T): Promise<T | undefined> {
  const language = languageOf(path);
  if (!language || text.length > MAX_PARSED_LENGTH) return undefined;

  const parser = await createParser(language);
  const tree = parseWithinLimits(parser, text);
  try {
    return tree ? use(tree.rootNode) : undefined;
  } finally {
    tree?.delete();
    parser.delete();
  }
}

function parseWithinLimits(parser: Parser, text: string): Tree | null {
  const deadline = performance.now() + MAX_PARSE_MS;
  let reports = 0;
  return parser.parse(text, null, {
    progressCallback: () => ++reports > MAX_PROGRESS_REPORTS || performance.now() > deadline,
  });
}
