/** What stands in place of a secret. It holds no quote or backslash, so the code around it still parses. */
export const MASK = "[REDACTED]";

/** A suggestion that holds a mask would, if accepted, overwrite the real value with it. */
export function containsRedaction(text: string): boolean {
  return text.includes(MASK);
}
