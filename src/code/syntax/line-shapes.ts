import type { DeclarationKind } from "./declaration.ts";

/** What a line declares shows in its start, and the patterns below stay fast on an enormous one. */
const INSPECTED_LENGTH = 300;

const NAME = String.raw`(?<name>[\p{L}_$][\p{L}\d_$]*[?!]?)`;
const MODIFIERS = String.raw`^(?:(?:[a-z]+(?:\([\w: ]+\))?|@\w+|"C") ){0,5}?`;
const pattern = (source: string): RegExp => new RegExp(source, "u");

const COMMENT = /^\s*(\/\/|\/\*|\*(\s|\/|$)|#(\s|#|$)|--\s)/;
const IMPORT =
  /^\s*(import\s|from\s+\S+\s+import\s|(pub )?use\s|using\s[\w. =]+;|#\s*include\b|require(_relative|_once)?\b|\} from\s)|=\s*require\(/;
const STATEMENT =
  /^(if|else|elif|elsif|for|foreach|while|until|unless|switch|case|match|when|catch|except|try|do|with|return|throw|raise|yield|await|new|delete|assert|defer|go|goto|import|from|use|using|lock|guard|synchronized(?= ?\())\b/;

const SHAPES: [DeclarationKind, RegExp][] = [
  ["function", pattern(String.raw`^func \([^)]*?(?<owner>\w+)(?:\[[^\]]*\])?\) ${NAME}`)],
  [
    "function",
    pattern(
      String.raw`${MODIFIERS}(?:function\*?|func|fun|fn|def|defp|defmacro|sub|proc|rpc|macro_rules!) (?:<[^>]*> )?(?:(?<owner>\w+)[.:])?${NAME}`,
    ),
  ],
  ["scope", pattern(String.raw`^(?:unsafe )?(?:impl(?:<.*?>)?|extension|namespace) (?:.* for )?${NAME}`)],
  [
    "type",
    pattern(
      String.raw`${MODIFIERS}(?:class|struct|interface|trait|enum|union|record|object|protocol|module|defmodule|type|typealias|message|service|contract) (?!class )${NAME}(?![\w$]| \**\w+ ?[(;=,)[]| \*|;)`,
    ),
  ],
  ["value", pattern(String.raw`^#\s*define\s+${NAME}`)],
  ["value", pattern(String.raw`${MODIFIERS}(?:const|let|var|val|static) (?:mut )?${NAME} ?[:=]`)],
];

/** `int f(int a)`, `public List<T> f() {`, `void A::f()`: some words, and then a name with parameters. */
const TYPED_FUNCTION = pattern(
  String.raw`^[\w@][\w\s<>,.:*&?@[\]]*?[\w>*&?\]][\s*&]+(?:(?<owner>\w+)::)?${NAME}(?:<[^(]*>)?\(`,
);
/** `f(a) {`, or `f(a): T {` */
const BARE_FUNCTION = pattern(String.raw`^(?:(?<owner>\w+)::)?${NAME}(?:<[^(]*>)? ?\([^()"']*\)(?::[^=]*)? ?\{$`);

export interface LineShape {
  kind: DeclarationKind;
  name: string;
  owner: string | undefined;
}

/** A guess, in any language, at what a single line declares. */
export function declaredBy(line: string): LineShape | undefined {
  const code = line.slice(0, INSPECTED_LENGTH).trim().replace(/\s+/g, " ");
  if (STATEMENT.test(code) || isComment(code)) return undefined;
  for (const [kind, shape] of SHAPES) {
    const groups = shape.exec(code)?.groups;
    if (groups?.name)
      return {
        kind,
        name: groups.name.replace(/!$/, code.startsWith("def ") ? "!" : ""),
        owner: groups.owner === "self" ? undefined : groups.owner,
      };
  }
  const groups = (TYPED_FUNCTION.exec(code) ?? BARE_FUNCTION.exec(code))?.groups;
  if (!groups?.name || STATEMENT.test(groups.name)) return undefined;
  return { kind: code.endsWith(";") ? "prototype" : "function", name: groups.name, owner: groups.owner };
}

export function isComment(line: string): boolean {
  return COMMENT.test(line);
}

export function isImport(line: string): boolean {
  return IMPORT.test(line.slice(0, INSPECTED_LENGTH));
}

const MAX_COMMENT_LINES = 60;
const ANNOTATION = /^\s*(@[\w.]+(\(.*\))?|#\[.*\])\s*$/;

/** The first line of the comments and annotations that stand directly above `line`; `line` itself if there are none. */
export function commentStart(lines: string[], line: number): number {
  let start = line;
  let inBlock = false;
  for (let above = line - 1; above >= Math.max(1, line - MAX_COMMENT_LINES); above--) {
    const text = (lines[above - 1] ?? "").slice(0, INSPECTED_LENGTH);
    if (inBlock || text.trimEnd().endsWith("*/")) {
      inBlock = !text.includes("/*");
      if (inBlock) continue;
    }
    if (!isComment(text) && !ANNOTATION.test(text)) break;
    start = above;
  }
  return start;
}
