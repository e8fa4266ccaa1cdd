export interface SymbolQuery {
  name: string;
  /** The type, package or variable before the name. */
  qualifier: string | undefined;
}

const SELVES = new Set(["this", "self", "Self", "cls", "super", "crate", "prototype"]);
const WORD = /[\p{L}\d_$]+(?:-[\p{L}\d_]+)*[?!]?/gu;

/** Reads a name however a model writes it: `Type.method`, `(*T).Close`, `a::b`, `Foo#bar`, `$p->q`, `def name(x)`, `List<T>`. */
export function parseSymbol(query: string): SymbolQuery | undefined {
  const path = query
    .replace(/^[`'"\s]+/, "")
    .replace(/^(?:func )?\((?:\w+ )?\*?(\w+)\)[. ]/, "$1.")
    .replace(/\s+(in|from|of|at)\s.*/s, "")
    .replace(/<[^()]*>|\([^()]*\)(?=\??\.)/g, "")
    .replace(/\s*[(=:{]\s.*|\s*\(.*/s, "")
    .replaceAll("?.", ".")
    .trim()
    .split(/\s+/)
    .at(-1);
  const words = (path?.match(WORD) ?? []).map((word) => (/->|::/.test(query) ? word.replace(/^\$/, "") : word));
  const name = words.pop();
  return name === undefined ? undefined : { name, qualifier: words.findLast((word) => !SELVES.has(word)) };
}

/** What to search for: Rust's `name!` is declared without its mark, and PHP's `$name` is used without its own. */
export function bareName(name: string): string {
  return name.replace(/^\$(?=.)|[?!]$/g, "");
}
