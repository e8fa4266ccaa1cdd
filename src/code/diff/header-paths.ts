const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const QUOTED_FIRST = /^("(?:[^"\\]|\\.)*") (.+)$/s;
const SPACED_TIMESTAMP = / (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[\d. +-]{0,20})$/;
/** How `diff -N` (the epoch, in any time zone) and Subversion mark the side on which a file does not exist. */
const ABSENT_NOTE = /^(?:1970-01-01 |1969-12-31 |Thu Jan +0?1 .{9}1970|\(nonexistent\)|\(revision 0\))/;

/** Reads a name that git has put in C quotes, where an octal escape is one byte of UTF-8. */
export function unquote(name: string): string {
  if (name.length < 2 || !name.startsWith('"') || !name.endsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/gs, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}

/** The path in what follows `diff --git `, if both sides name the same file. It may hold spaces, and even ` b/`. */
export function pathOfGitHeader(names: string): string | undefined {
  const quoted = QUOTED_FIRST.exec(names);
  if (quoted) return sharedPath(unquote(quoted[1] ?? ""), unquote(quoted[2] ?? ""));

  const middle = (names.length - 1) / 2;
  if (names[middle] === " " && names.slice(0, middle) === names.slice(middle + 1)) return names.slice(0, middle);

  // Whatever the two prefixes are, the paths after them are equally long, which fixes the dividing space.
  const firstSlash = names.indexOf("/");
  let slash = firstSlash;
  for (let space = names.indexOf(" ", firstSlash); space !== -1; space = names.indexOf(" ", space + 1)) {
    if (slash < space) slash = names.indexOf("/", space);
    if (slash === -1) break;
    if (space - firstSlash === names.length - slash) return sharedPath(names.slice(0, space), names.slice(space + 1));
  }
  return undefined;
}

export interface Label {
  /** Undefined for `/dev/null`. */
  name: string | undefined;
  /** Whether the file may be absent on this side. A real file can be dated 1970 too, so its hunks have the last word. */
  markedAbsent: boolean;
}

/** Reads a `---` or `+++` line. */
export function parseLabel(line: string): Label {
  const text = line.slice("--- ".length);
  // A name that truly ends in a space is closed by a tab.
  const [name = "", note = ""] = text.includes("\t") ? text.split("\t") : text.trimEnd().split(SPACED_TIMESTAMP);
  if (name.trimEnd() === "/dev/null") return { name: undefined, markedAbsent: true };
  return { name: unquote(name), markedAbsent: ABSENT_NOTE.test(note) };
}

/** The path that two names stand for, such as `a/x` and `b/x`, or `x.orig` and `x`. */
export function pathOfNames(oldName: string | undefined, newName: string | undefined): string | undefined {
  if (oldName === undefined) return newName?.replace(/^[b.]\//, "");
  if (newName === undefined) return oldName.replace(/^[a.]\//, "");
  const path = sharedPath(oldName, newName) ?? (oldName.startsWith("a/") ? newName.replace(/^b\//, "") : newName);
  return path.replace(/^\.\//, "");
}

function sharedPath(oldName: string, newName: string): string | undefined {
  if (oldName === newName) return newName;
  const path = withoutFirstFolder(newName);
  return path === withoutFirstFolder(oldName) ? path : undefined;
}

function withoutFirstFolder(name: string): string {
  return name.slice(name.indexOf("/") + 1);
}
