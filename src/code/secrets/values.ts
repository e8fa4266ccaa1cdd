const PLACEHOLDER_WORDS =
  /example|sample|dummy|fake|placeholder|redacted|change_?me|your[_-]|x{5}|0{8}|abcdefgh|12345678|(?:^|[_-])test|test(?:$|[_-])/i;
const MIN_DISTINCT_CHARACTERS = 6;

/** Generated keys switch between digits, capitals and small letters at about every other step; names seldom do. */
const MIN_SWITCH_SHARE = 0.3;
const SAMPLE_LENGTH = 200;

export function isPlaceholder(value: string): boolean {
  // A long key spells a short word by chance now and then, so only its start is read.
  const sample = value.slice(0, SAMPLE_LENGTH);
  return PLACEHOLDER_WORDS.test(sample) || new Set(sample).size < MIN_DISTINCT_CHARACTERS;
}

export function looksGenerated(value: string): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH);
  const runs = sample.match(/[A-Z][a-z]{2,}|[A-Z]+|[a-z]+|\d+/g) ?? [];
  return runs.length >= sample.length * MIN_SWITCH_SHARE;
}
