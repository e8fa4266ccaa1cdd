import type { Hunk } from "../../../core/change.ts";
import type { Source } from "../../../ports/source.ts";
import type { Node } from "../../../code/syntax/parse.ts";

/** One thing that a file cannot load without: a module, or with `name`, a name from it. */
export interface Import {
  specifier: string;
  name?: string;
  line: number;
}

export interface Exports {
  /** Each name with the line that declares it. */
  lines: Map<string, number>;
  /** The module may offer names that its text does not show. */
  open: boolean;
}

/** What a language means by importing. */
export interface ModuleSystem {
  /** Files that can import and export. */
  code: RegExp;
  /** Files that can be imported. */
  importable: RegExp;
  /** A guess from one line, without a parser, at the names that it exports. It only decides whether to look closer. */
  namesOn(line: string, hunk: Hunk): string[];
  /** A line that imports the file holds one of these. */
  searchTexts(path: string): string[];
  /** A guess at the modules that such a line imports, so that only likely importers are parsed. */
  specifiersOn(line: string): string[];
  /** Without those that the code is prepared to do without. */
  importsOf(root: Node): Import[];
  exportsOf(root: Node): Exports;
  resolve(specifier: string, importer: string, paths: Set<string>): string | undefined;
  /** The specifier of a module that `name` can stand for, in a language where an imported name may be a file. */
  submodule(specifier: string, name: string): string | undefined;
  /** Whether something other than a file that `resolve` finds may still answer to the specifier. */
  mayExistElsewhere(specifier: string, paths: Set<string>, source: Source): Promise<boolean>;
}

export function lineOf(node: Node): number {
  return node.startPosition.row + 1;
}

export function hasAncestor(node: Node, test: (ancestor: Node) => boolean): boolean {
  for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) if (test(ancestor)) return true;
  return false;
}

/** The folders around a file, nearest first, each with its closing slash; the root is "". */
export function foldersAround(path: string): string[] {
  const names = path.split("/").slice(0, -1);
  return [...names.map((_, index) => `${names.slice(0, names.length - index).join("/")}/`), ""];
}
