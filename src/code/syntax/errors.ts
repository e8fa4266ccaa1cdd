import type { ParseError } from "jsonc-parser";
import { withTree, type Node } from "./parse.ts";

/**
 * Undefined when the text cannot be parsed at all. Valid code often has error nodes, so the count means something
 * only beside that of another version of the same file.
 */
export async function countSyntaxErrors(path: string, text: string): Promise<number | undefined> {
  if (/\.jsonc?$/i.test(path)) return countJsonErrors(text, path.toLowerCase().endsWith("c"));
  if (/\.ya?ml$/i.test(path)) return (await import("./yaml-errors.ts")).countYamlErrors(text);
  return withTree(path, text, countErrorNodes);
}

async function countJsonErrors(text: string, lenient: boolean): Promise<number> {
  const { parse } = await import("jsonc-parser");
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: !lenient, allowTrailingComma: lenient });
  return errors.length;
}

function countErrorNodes(root: Node): number {
  let count = 0;
  const pending = root.hasError ? [root] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const faulty = node.children.filter((child) => child.hasError);
    // A missing token that the grammar hides shows only as a faulty node without a faulty child.
    if (node.isError || faulty.length === 0) count++;
    for (const child of faulty) pending.push(child);
  }
  return count;
}
