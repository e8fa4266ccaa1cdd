/** What stands in place of a secret. It holds no quote or backslash, so the code around it still parses. */
export const MASK = "[REDACTED]";

/**
 * On a removed line, for a value that the change replaces. It says no more than that, whereas a hash of the value would
 * give a weak password away, and a salted one would differ from machine to machine.
 */
export const OLD_MASK = "[REDACTED-OLD]";

/** Text that holds a mask must never be written to a file, where it would replace the real value. */
export function holdsMask(text: string): boolean {
  return text.includes("[REDACTED");
}

/** Where a secret lies in a text. It never holds a line break, so masking it moves no line. */
export interface Secret {
  start: number;
  end: number;
  /** What it is, for a sentence: "GitHub token". */
  kind: string;
  /** False when only its surroundings hint at a secret: enough to mask it, too little to raise a finding. */
  distinctive: boolean;
}

export function maskSecrets(text: string, secrets: Secret[]): string {
  let masked = "";
  let position = 0;
  for (const { start, end } of secrets.toSorted((a, b) => a.start - b.start)) {
    if (start >= position) masked += text.slice(position, start) + MASK;
    position = Math.max(position, end);
  }
  return masked + text.slice(position);
}
