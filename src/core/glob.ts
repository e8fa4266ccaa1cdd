import picomatch from "picomatch";

const matchers = new Map<string, (path: string) => boolean>();
const MAX_REMEMBERED = 1000;
const MAX_STARS_IN_A_NAME = 3;
const MAX_GLOBSTARS = 4;

/** A glob becomes a regular expression, which backtracks: each wildcard multiplies the time by a name's length. */
export function hasTooManyWildcards(glob: string): boolean {
  // Of the choices in braces, one is tried at a time.
  const starsIn = (text: string): number => text.match(/\*+/g)?.length ?? 0;
  const worst = glob.replace(/\{([^{}]*)\}/g, (_, choices: string) =>
    choices.split(",").reduce((a, b) => (starsIn(b) > starsIn(a) ? b : a)),
  );
  const names = worst.split("/");
  return (
    /[*+]\(/.test(glob) ||
    names.filter((name) => name === "**").length > MAX_GLOBSTARS ||
    names.some((name) => starsIn(name) > MAX_STARS_IN_A_NAME)
  );
}

/** Every glob in the settings reads alike: dotfiles match, one without `/` at any depth, a folder with all it holds. */
export function matchesGlob(path: string, glob: string): boolean {
  let matcher = matchers.get(glob);
  if (!matcher) {
    if (matchers.size >= MAX_REMEMBERED) matchers.clear();
    matcher = compile(glob);
    matchers.set(glob, matcher);
  }
  return matcher(path);
}

function compile(glob: string): (path: string) => boolean {
  // The settings refuse such a glob; `.gitattributes` and guidelines may still hold one.
  if (hasTooManyWildcards(glob)) return () => false;
  const trimmed = glob.replace(/\/+$/, "");
  const rooted = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
  // `dir/*` means the files in that folder, not all that lies beneath its subfolders.
  const patterns = rooted.endsWith("*") ? [rooted] : [rooted, `${rooted}/**`];
  const matcher = picomatch(patterns, { dot: true, nonegate: true, windows: false });
  return (path) => matcher(path);
}

/** The glob that matches this one path, at the root. */
export function globForPath(path: string): string {
  return `/${path.replace(/[\\*?[\]{}()!+@|]/g, "\\$&")}`;
}
