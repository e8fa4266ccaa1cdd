/** A long key spells a short word by chance now and then, so only the start of a value is judged. */
export const SAMPLE_LENGTH = 200;

const PLACEHOLDER_WORDS =
  /example|sample|dummy|fake|placeholder|redacted|(?:change|replace)[_-]?(?:me|this|it)|your[_-]|x{5}|0{8}|abcdefgh|12345678|(?:^|[_-])test|test(?:$|[_-])/i;
const DESCRIBING_WORD =
  /^(?:true|false|null|none|undefined|empty|string|text|boolean|required|optional|hidden|hashed|masked|filtered|invalid|value)$/i;
const MIN_DISTINCT_CHARACTERS = 6;

/** Generated keys switch between digits, capitals and small letters at about every other step; names seldom do. */
const MIN_SWITCH_SHARE = 0.25;
const MIN_SWITCH_SHARE_OF_LETTERS = 0.38;
const MIN_GENERATED_LENGTH = 16;
const MIN_PASSWORD_LENGTH = 6;
const MIN_WORDS_LENGTH = 10;

/** Filled in later: `${NAME}`, `$NAME`, `{name}`, `%s`, `<name>`, `@NAME@`. */
const SUBSTITUTION =
  /\$\{|\$\([\w ]|^\$(?:env:)?(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_.]*\d?|\d)(?:$|[:/.])|\{[\w.]*\}|\{\{|[#%]\{|^<.*>$|^([%@])\w+\1$|%[sdvqw]\b|^\*+$|\\\(/;
/** Says where a secret is, or what shape it has: a path, a file, an address, a selector, a regular expression. */
const REFERENCE =
  /^(?:\.{0,2}|~)\/[a-z_.-]+(?:\/|$)|^[a-z_-]+\/[a-z\d_./-]+$|^[A-Z]:\\|:\/\/|^arn:|^sha\d+[-:]|@\d+\.\d|^@[\w-]+\/|^[\w.+-]+@[a-z\d.-]+\.[a-z]{2,}$|^[\w./-]+\.[a-z]{2,4}$|^[#.@]?[a-z-]+\[|^[#.@]+[A-Za-z_/-]+$|^--?[a-z]|^\^|\\[dwsx]|\[\^|\w-\w\]|\.[*+]/;
/** Their digits are no sign of a password. */
const TECHNICAL_WORDS =
  /(?:base|sha|utf|u?int|float|aes|rsa|[hrep]s|ed|curve|rfc|iso|pkcs|md|crc|x|p)[_-]?(?:[1258]|1[26]|32|64|128|256|384|512|509|25519)(?!\d)|rfc-?\d{3,4}|(?:oauth|argon|pbkdf|http|ec|python)[123]|2fa|k8s|i18n|(?<![a-z])(?:s3|b64|v\d[\d.]*)(?![a-z])/gi;

export function isPlaceholder(value: string): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH);
  return PLACEHOLDER_WORDS.test(sample) || new Set(sample).size < MIN_DISTINCT_CHARACTERS;
}

export function isSubstitution(value: string): boolean {
  return SUBSTITUTION.test(value);
}

/** Made by a machine: hex, base64, a UUID. */
export function looksGenerated(value: string): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH);
  if (/^(?=.*\d)(?=.*[a-f])[a-f\d-]{16,}$/i.test(sample)) return true;
  const count = (pattern: RegExp): number => sample.match(pattern)?.length ?? 0;
  const switches = count(/[A-Z][a-z]{2,}|[A-Z]+|[a-z]+|\d+/g) - count(/[A-Za-z\d]+/g) + 1;
  return switches >= sample.length * (count(/\d/g) > 1 ? MIN_SWITCH_SHARE : MIN_SWITCH_SHARE_OF_LETTERS);
}

export function looksLikeKey(value: string): boolean {
  return (
    value.length >= MIN_GENERATED_LENGTH &&
    /^[\w+/=.~:%-]+$/.test(value) &&
    !REFERENCE.test(value) &&
    looksGenerated(value)
  );
}

/** A key, or letters mixed with digits or symbols, as people are told to write passwords. */
export function looksLikePassword(value: string): boolean {
  if (looksLikeKey(value)) return true;
  if (value.length < MIN_PASSWORD_LENGTH || /\s/.test(value) || isSubstitution(value)) return false;
  // Among so many symbols, a few spell a regular expression by chance.
  if (value.length >= 2 * MIN_GENERATED_LENGTH && /^(?:[^\d\\]*\d){4}[^\\]*$/.test(value) && !/[/.]/.test(value))
    return true;
  const rest = value.replace(TECHNICAL_WORDS, "");
  return !REFERENCE.test(value) && /[a-z].*[a-z]/i.test(rest) && /\d|[!@#$%^&*]/.test(rest);
}

/** `gray-500`, `ERROR_404`, `user:1`: a name that happens to hold a number. */
export function isSlug(value: string): boolean {
  return /^(?:[a-z]+\d?(?:[-_.:/](?:[a-z]+\d?|\d{1,4}))+|[A-Z]+(?:[-_](?:[A-Z]+|\d{1,4}))+)$/.test(value);
}

/** Long enough for a passphrase or a PIN, and not written as a sentence, a label or an identifier is. */
export function looksLikePassphrase(value: string): boolean {
  if (/^\d{6,}$/.test(value)) return !isPlaceholder(value);
  if (value.length < MIN_WORDS_LENGTH || isPlaceholder(value)) return false;
  if (/^(?:[a-z]+|(?:[A-Z][a-z]+){2,})$/.test(value)) return true;
  const isLabel = /\b(?:the|for|and|not|your|must|this|with|from|pass\w*|secret|token|key|auth)\b/.test(value);
  return !isLabel && /^[a-z]{3,}(?:(?:-[a-z]{3,}){2,}|(?: [a-z]{3,}){3,})$/.test(value);
}

/** Any word, but for those with which a schema, a form or a flag describes a password. */
export function isPlainWord(value: string): boolean {
  return /^[a-z]{4,}$/i.test(value) && !PLACEHOLDER_WORDS.test(value) && !DESCRIBING_WORD.test(value);
}
