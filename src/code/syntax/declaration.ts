import type { LineRange } from "../../core/change.ts";

/**
 * `prototype`: a signature or forward declaration whose body is elsewhere.
 * `scope`: holds declarations without defining its name, as a namespace or Rust's `impl` does.
 */
export type DeclarationKind = "function" | "type" | "value" | "prototype" | "scope";

export interface Declaration {
  /** Empty for a callback. */
  name: string;
  kind: DeclarationKind;
  /** The type or namespace that it belongs to. */
  owner?: string;
  parent?: Declaration;
  /** Where the comment above it begins; `firstLine` if there is none. */
  commentLine: number;
  /** Decorators included. */
  firstLine: number;
  nameLine: number;
  /** The last line of the signature. */
  headerEnd: number;
  lastLine: number;
}

export interface Outline {
  /** In the file's order, each before those that it holds. */
  declarations: Declaration[];
  imports: LineRange[];
}

const HEADER_LINES_ABOVE_NAME = 2;
const HEADER_LINES_BELOW_NAME = 8;

export function headerOf({ firstLine, nameLine, headerEnd }: Declaration): LineRange {
  return [
    Math.max(firstLine, nameLine - HEADER_LINES_ABOVE_NAME),
    Math.min(headerEnd, nameLine + HEADER_LINES_BELOW_NAME),
  ];
}

/** The declarations that hold all of these lines, outermost first. */
export function declarationsAround(outline: Outline, [first, last]: LineRange): Declaration[] {
  return outline.declarations.filter((unit) => unit.firstLine <= first && last <= unit.lastLine);
}

/** Outermost first. */
export function ancestorsOf(declaration: Declaration): Declaration[] {
  const ancestors: Declaration[] = [];
  for (let parent = declaration.parent; parent; parent = parent.parent) ancestors.push(parent);
  return ancestors.reverse();
}

export function qualifiedName({ owner, name }: Declaration): string {
  return owner ? `${owner}.${name}` : name;
}
