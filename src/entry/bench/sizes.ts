export const SIZES = ["small", "medium", "large"] as const;
export type Size = (typeof SIZES)[number];

const MAX_SMALL_FILES = 5;
const MAX_MEDIUM_FILES = 25;

export const SIZE_RANGES: Record<Size, string> = {
  small: `up to ${MAX_SMALL_FILES} files`,
  medium: `${MAX_SMALL_FILES + 1} to ${MAX_MEDIUM_FILES} files`,
  large: `over ${MAX_MEDIUM_FILES} files`,
};

/** By files rather than lines, since files are what the strategies pack, rank and leave out. */
export function sizeOf(files: number): Size {
  if (files <= MAX_SMALL_FILES) return "small";
  return files <= MAX_MEDIUM_FILES ? "medium" : "large";
}
