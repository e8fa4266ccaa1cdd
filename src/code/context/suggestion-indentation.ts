/** The lines that a suggestion replaces, with all that is known of the file on either side. */
export interface Site {
  path: string;
  above: string[];
  replaced: string[];
  below: string[];
}

const MAKEFILE = /(?:^|\/)(?:GNU)?makefile(?:\.\w+)?$|\.(?:mk|mak|make)$/i;
const PYTHON = /\.(?:py[iwx]?|bzl|star|gd)$/i;
const OTHER_INDENTED = /\.(?:ya?ml|coffee|nim|hs|elm|fs[xi]?|scala|pug|haml|slim|sass|styl)$/i;
const NEIGHBOURS = 20;

/** The lines at the depth of those that they replace, or undefined if that would take a guess. */
export function keepIndentation(lines: string[], site: Site): string[] | undefined {
  if (lines.length === 0) return lines;
  const [wanted, given] = [indentsOf(site.replaced), indentsOf(lines)];
  const [opening] = wanted;
  if (given.length === 0) return undefined;
  if (opening === undefined) return lines;

  const restores = given[0] === "" && lostIndentEverywhere(lines, opening) && !mayBeMovedOut(given, opening, site);
  const restored = restores ? lines.map((line) => line.trim() && opening + line) : lines;
  const indents = indentsOf(restored);
  const shallowest = wanted.reduce((least, indent) => Math.min(least, indent.length), Infinity);
  const keepsDepth = indents[0] === opening && indents.every(({ length }) => length >= shallowest);
  return keepsDepth && !mixesTabs(restored, site) && !breaksBlocks(restored, site) ? restored : undefined;
}

/** As opposed to the first line alone having been trimmed, in which case the others are still at least that deep. */
function lostIndentEverywhere(lines: string[], indent: string): boolean {
  const later = indentsOf(lines).slice(1);
  if (later.length === 0 || later.some(({ length }) => length < indent.length)) return true;
  return later[0] === indent && (lines[0] ?? "").trimEnd().endsWith(":");
}

/** Where depth has a meaning, column 0 may be the very fix, unless the block goes on below and so forbids it. */
function mayBeMovedOut(given: string[], opening: string, { path, below }: Site): boolean {
  if (MAKEFILE.test(path) || OTHER_INDENTED.test(path)) return true;
  if (!PYTHON.test(path)) return false;
  const next = below.slice(0, NEIGHBOURS).filter((line) => !/^\s*#/.test(line));
  return indentsOf(next)[0] !== opening || given.at(-1) !== "";
}

function mixesTabs(lines: string[], { path, above, replaced, below }: Site): boolean {
  if (MAKEFILE.test(path)) {
    const continues = (index: number): boolean => (lines[index - 1] ?? above.at(-1) ?? "").endsWith("\\");
    const isAssignment = (line: string): boolean =>
      /^ +\w+ *[:+?]?=/.test(line) && replaced.some((old) => old[0] === " ");
    const lostRecipe = replaced.some((line) => line[0] === "\t") && !lines.some((line) => line[0] === "\t");
    const isStray = (line: string): boolean =>
      /^[^\t#]/.test(line) && !/[:=]|^\s*(?:ifn?(?:eq|def)|else|endif|-?include)\b/.test(line);
    return (
      lostRecipe ||
      lines.some(
        (line, index) =>
          !continues(index) && !replaced.includes(line) && ((line[0] === " " && !isAssignment(line)) || isStray(line)),
      )
    );
  }
  // The space before the star of a block comment is no indentation.
  const kindsOf = (code: string[]): string[] => code.flatMap((line) => /^(?:\t| (?!\*))(?=\s*\S)/.exec(line) ?? []);
  const [kind] = kindsOf([...replaced, ...below.slice(0, NEIGHBOURS), ...above.slice(-NEIGHBOURS)]);
  return kind !== undefined && kindsOf(lines).some((given) => given !== kind && !kindsOf(replaced).includes(given));
}

/** Python's grammar lets a missing or an unexpected indent pass, so they are counted here. */
function breaksBlocks(lines: string[], { path, above, replaced, below }: Site): boolean {
  if (!PYTHON.test(path)) return false;
  const faultsWith = (middle: string[]): number => {
    const code = [...above.slice(-NEIGHBOURS), ...middle, ...below.slice(0, NEIGHBOURS)]
      .map((line) => line.replace(/(?:^|\s)#[^"']*$|^\s*#.*/, "").trimEnd())
      .filter(isFilled);
    const depths = indentsOf(code).map(({ length }) => length);
    return code.slice(0, -1).filter((line, index) => {
      const goesDeeper = (depths[index + 1] ?? 0) > (depths[index] ?? 0);
      return line.endsWith(":") ? !goesDeeper : goesDeeper && !/[([{,\\]$|"""$/.test(line);
    }).length;
  };
  return faultsWith(lines) > faultsWith(replaced);
}

function indentsOf(lines: string[]): string[] {
  return lines.filter(isFilled).map((line) => line.slice(0, line.length - line.trimStart().length));
}

export function isFilled(line: string): boolean {
  return line.trim() !== "";
}
