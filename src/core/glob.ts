import { LRUCache } from "lru-cache";
import picomatch from "picomatch";

type Matcher = (path: string) => boolean;

const matchers = new LRUCache<string, Matcher>({
  // In characters of globs: far more than any settings hold, since a list that does not fit is compiled for every path.
  maxSize: 2_000_000,
  sizeCalculation: (_, glob) => glob.length + 1,
  memoMethod: compileGlob,
});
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
  return matchers.memo(glob)(path);
}

export function compileGlob(glob: string): Matcher {
  // The settings refuse such a glob; `.gitattributes` and guidelines may still hold one.
  if (hasTooManyWildcards(glob)) return () => false;
  const trimmed = glob.replace(/\/+$/, "");
  const rooted = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
  // `dir/*` means the files in that folder, not all that lies beneath its subfolders.
  const patterns = rooted.endsWith("*") ? [rooted] : [rooted, `${rooted}/**`];
  // Most globs of a long list match no changed file, and a word that they lack shows that without a regular expression.
  const plain = rooted.replace(/\{[^{}]*\}|\[[\w-]+\]/g, "*");
  const words = /[{[("|\\]/.test(plain) ? [] : (plain.match(/[\w-]+/g) ?? []);
  let matcher: Matcher | undefined;
  return (path) =>
    words.every((word) => path.includes(word)) &&
    (matcher ??= picomatch(patterns, { dot: true, nonegate: true, windows: false }))(path);
}

/** The glob that matches this one path, at the root. */
export function globForPath(path: string): string {
  return `/${path.replace(/[\\*?[\]{}()!+@|]/g, "\\$&")}`;
}
