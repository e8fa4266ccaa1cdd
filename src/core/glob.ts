import picomatch from "picomatch";

const matchers = new Map<string, (path: string) => boolean>();
const MAX_REMEMBERED = 1000;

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
