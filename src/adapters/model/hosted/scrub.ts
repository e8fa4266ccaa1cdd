/** Shorter runs of a key's characters turn up in ordinary words. */
const TELLING_LENGTH = 6;
const TELLING_END_LENGTH = 4;

const WORD = /[\w+/=*•….-]+/g;
const MASK = /[*•…]+|\.{2,}|x{4,}/i;

/** Removes every word that holds a part of a secret. Servers echo keys whole, shortened, or masked in the middle. */
export function scrub(text: string, secrets: string[]): string {
  return secrets
    .filter((secret) => secret !== "")
    .reduce(
      (rest, secret) =>
        (secret.length < TELLING_LENGTH ? rest : rest.replaceAll(secret, "[…]")).replace(WORD, (word) =>
          betrays(word, secret) ? "[…]" : word,
        ),
      text,
    );
}

function betrays(word: string, secret: string): boolean {
  for (let start = 0; start + TELLING_LENGTH <= word.length; start++) {
    if (secret.includes(word.slice(start, start + TELLING_LENGTH))) return true;
  }
  const pieces = word.replace(/(?<!\.)\.$/, "").split(MASK);
  const minLength = pieces.length > 1 ? 1 : Math.min(TELLING_END_LENGTH, secret.length);
  return pieces.some((piece) => piece.length >= minLength && (secret.startsWith(piece) || secret.endsWith(piece)));
}
