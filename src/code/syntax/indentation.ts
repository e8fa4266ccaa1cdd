import type { LineRange } from "../../core/change.ts";
import type { Declaration, Outline } from "./declaration.ts";
import { commentStart, declaredBy, isComment, isImport, type LineShape } from "./line-shapes.ts";

/** At its opener's depth, these carry the block on: the end of a parameter list, a brace on a line of its own. */
const CONTINUES = /^(\{\s*$|[)\]>].*[{:(=]\s*$|\)\s*$|where\b|rescue\b|ensure\b)/;
const CLOSES = /^([}\])]|end\b)/;
/** Preprocessor lines and labels stand at the margin whatever their depth. */
const AT_MARGIN = /^(#\s*(if|el|endif|pragma|undef)|(public|private|protected):)/;
const LABEL = /^\s?\w+:\s*$/;
const KEY = /^(?:- )?["']?(?<name>[\w$./@-]+)["']?\s*[:=]\s*[[{|>]?-?\s*$/;
const OPENS_BODY = /([{:]|\bdo|=>?)\s*$/;
const MAX_SIGNATURE_LINES = 12;

interface OpenBlock {
  depth: number;
  declaration: Declaration | undefined;
  isBraced: boolean;
}

/** An outline for any language, from its indentation and the look of its lines. Not yet nested. */
export function outlineByIndentation(lines: string[]): Outline {
  const declarations: Declaration[] = [];
  const imports: LineRange[] = [];
  const open: OpenBlock[] = [];
  let previous = 0;
  const close = (lastLine: number): void => {
    const declaration = open.pop()?.declaration;
    if (declaration)
      Object.assign(declaration, { lastLine, headerEnd: signatureEnd(lines, declaration.nameLine, lastLine) });
  };

  for (const [index, text] of lines.entries()) {
    const line = index + 1;
    const code = text.trimStart();
    const depth = text.length - code.length;
    if (code === "" || isComment(code) || AT_MARGIN.test(code)) continue;
    if (open[0]?.isBraced && LABEL.test(text)) continue;

    while ((open.at(-1)?.depth ?? -1) > depth) close(previous);
    const sibling = open.at(-1)?.depth === depth ? open.at(-1) : undefined;
    if (sibling && CONTINUES.test(code)) {
      sibling.isBraced ||= code.endsWith("{");
    } else if (CLOSES.test(code)) {
      if (sibling) close(line);
    } else {
      if (sibling) close(previous);
      if (isImport(text)) imports.push([line, line]);
      const declaration = declarationAt(lines, line);
      if (declaration) declarations.push(declaration);
      open.push({ depth, declaration, isBraced: code.endsWith("{") });
    }
    previous = line;
  }
  while (open.length > 0) close(previous);
  return { declarations, imports };
}

function declarationAt(lines: string[], line: number): Declaration | undefined {
  const text = lines[line - 1] ?? "";
  const shape = isImport(text) ? undefined : (declaredBy(text) ?? keyOf(text));
  if (!shape) return undefined;
  return {
    ...shape,
    commentLine: commentStart(lines, line),
    firstLine: line,
    nameLine: line,
    headerEnd: line,
    lastLine: line,
  };
}

/** A key that opens a block in YAML, JSON and their like. */
function keyOf(text: string): LineShape | undefined {
  const name = KEY.exec(text.trimStart())?.groups?.name;
  return name && !/^(else|try|finally|except|default)$/.test(name)
    ? { kind: "scope", name, owner: undefined }
    : undefined;
}

function signatureEnd(lines: string[], nameLine: number, lastLine: number): number {
  if (!/[(,]\s*$/.test(lines[nameLine - 1]?.slice(-80) ?? "")) return nameLine;
  for (let line = nameLine + 1; line <= Math.min(lastLine, nameLine + MAX_SIGNATURE_LINES); line++) {
    const end = lines[line - 1]?.slice(-80) ?? "";
    if (OPENS_BODY.test(end) || /\);?\s*$/.test(end)) return line;
  }
  return nameLine;
}
