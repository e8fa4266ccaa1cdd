import { decodeEscapes } from "../diff/escaping.ts";
import { holdsMask } from "../secrets/mask.ts";
import { languageOf } from "../syntax/languages.ts";
import { isProse } from "./paths.ts";

/** Bytes that were not UTF-8. Nothing that is written back can restore them. */
const LOST_BYTES = /[\ufffd\p{Cs}]/u;
/** Controls, invisible characters, and the pictures that stand for them in a prompt. */
const INVISIBLE = /[^\P{Cc}\t\n]|[\p{Cf}\u00a0\u2028\u2029\u2400-\u2426]|<U\+[\dA-F]{4}/gu;

const STRING = /"(?:[^"\\\n]|\\.){0,500}"|(?<!\w)'(?:[^'\\\n]|\\.){0,500}'/g;
const COMMENT = /(?:(?:^|\s)(?:\/\/|#|--\s|<!--|\(\*)|\/\*|^\s*[;%*]\s).*/;
const COMMENT_LINE = /^\s*(?:\/\/|#(?:\s|$)|--\s|<!--.*-->\s*$|\/\*.*\*\/\s*$)/;
/** Not a spread, a range or a variadic parameter, nor Python's `tuple[int, ...]`. */
const ELLIPSIS = /(?<![\w\]>.)])(?:\.{3}|…)(?![\w$[({*.,]|\]\w)(?<!, \.{3}(?=\]))/g;
const LEFT_OUT =
  /\.{3}|…|\b(?:existing|remaining|original|previous|other|your|more) (?:\w+ )?(?:code|lines|logic|implementation|body|content|fields|methods|cases|imports)\b|\brest of\b|\bunchanged\b|\b(?:as|the same) (?:before|above|is)\b|\b(?:remains?|stays?) the same\b|\b(?:omitted|snip|goes here|and so on|no changes?)\b/gi;

const NO_FIX = /^(?:n\/?a|none|null|nil|undefined|todo|tbd|fixme|unchanged|same|empty|remove|delete)?$/i;
/** "Quote it", "Use "$DIR" instead": a capital and then words, as no command opens. */
const SENTENCE =
  /^(?:[A-Z][a-z]+(?:'\w+)?|I),? (?:[a-z][a-z-]*(?:[ ,.:][^;{}=]*)?$|.* (?:to|with|of|in|by|for) |[^=]*[a-z"]\.$)/;
const ENGLISH =
  /^(?:[A-Z]?[a-z]+,? )(?![=:<+])(?:.* )?(?:the|an|instead|should|must|needs?|needed|these|rather|here|above|around|before|to (?:avoid|prevent|ensure))\b(?![=(.-]\w)/;
const SPEAKS =
  /^(?:echo|printf|say|die|log\w*|warn\w*|error|fail|info|let|val|var|local|return)\b|[;{(,\\|]$|\bdo$|^Dim /;

/** The fences, markers and gutters of a chat answer or a diff, and line breaks that stayed escaped. */
const WRAPPING = /^\s*(?:```|~~~)|^\+|^@@ |^[<>]{7}|^\s*[+-]?\d+ ?[|│→]|^\s*`[^`\n]+`\s*$(?![^])|\\n(?: {2}|\\t)/gm;

/** A backslash escape, an entity, or any one character. */
const UNIT = /\\+(?:u[\da-f]{4}|[^\s\\])|&#?\w{2,6};|[^]/giu;
const CONTROL_LETTERS: Record<string, string> = { "\n": "n", "\t": "t" };
/** `d{4}` or `^w+$`: what is left of a character class without its backslash. */
const BARE_CLASS = /(?<![\\\w])[dws]\{\d+(?:,\d*)?\}|(?<=[\^/"'(])[dws][+*](?=[$/"')?])/g;

/** Whether a suggestion's text shows that it is not, character for character, the code that the model meant. */
export function isUnsafeText(path: string, suggestion: string, replaced: string): boolean {
  if ([suggestion, replaced].some((text) => holdsMask(text) || LOST_BYTES.test(text))) return true;
  if (suggestion === "") return false;
  const gains = (pattern: RegExp, part = (text: string): string => text): boolean =>
    (part(suggestion).match(pattern)?.length ?? 0) > (part(replaced).match(pattern)?.length ?? 0);
  if (NO_FIX.test(suggestion.trim().replace(/^[([<]|[)\]>.]$|^-+$/g, "")) && /\w\W+\w/.test(replaced)) return true;
  if (gains(INVISIBLE) || changesEscaping(suggestion, replaced)) return true;
  if (isProse(path)) return gains(/^\W*(?:\.{3}|…)|\[(?:\.{3}|…|rest of)/gim);

  const onlyComments = (text: string): boolean =>
    text.split("\n").every((line) => COMMENT_LINE.test(line) || !line.trim());
  return (
    gains(WRAPPING) ||
    gains(BARE_CLASS) ||
    gains(ELLIPSIS, codeOf) ||
    gains(LEFT_OUT, commentsOf) ||
    (onlyComments(suggestion) && !onlyComments(replaced)) ||
    (takesAnyWords(path) && holdsSentence(suggestion) && !holdsSentence(replaced))
  );
}

function codeOf(text: string): string {
  return text.replace(STRING, '""').replace(/.+/g, (line) => line.replace(COMMENT, ""));
}

function commentsOf(text: string): string {
  return text.replace(STRING, '""').replace(/.+/g, (line) => COMMENT.exec(line)?.[0] ?? "");
}

/** In a shell script a sentence parses as a command, and in Ruby as calls. Other grammars refuse it. */
function takesAnyWords(path: string): boolean {
  return [undefined, "shell", "ruby", "php"].includes(languageOf(path));
}

function holdsSentence(text: string): boolean {
  return codeOf(text)
    .split("\n")
    .map((line) => line.trim())
    .some((line) => !SPEAKS.test(line) && (SENTENCE.test(line) || ENGLISH.test(line)));
}

/** Whether a character comes back in the same place but spelled otherwise: `\d` as `d` or `\\d`, `&` as `&amp;`. */
function changesEscaping(suggestion: string, replaced: string): boolean {
  const [before, after] = [unitsOf(replaced), unitsOf(suggestion)];
  const gained = new Map<string, number>();
  for (const { unit } of before) gained.set(unit, (gained.get(unit) ?? 0) - 1);
  for (const { unit } of after) gained.set(unit, (gained.get(unit) ?? 0) + 1);

  const lost = before.filter(({ unit }) => (gained.get(unit) ?? 0) < 0);
  const lostAt = new Map(lost.flatMap(({ unit, places }) => places.map((place) => [place, unit])));
  const isPlain = (unit: string): boolean => /^[\s!-~]$/.test(unit);
  return after.some(({ unit, places }) =>
    places.some((place) => {
      const old = lostAt.get(place);
      return old !== undefined && old !== unit && !(isPlain(old) && isPlain(unit));
    }),
  );
}

/** A place is a unit's meaning with that of one neighbour. */
function unitsOf(text: string): { unit: string; places: string[] }[] {
  const units: string[] = text.match(UNIT) ?? [];
  const meanings = units.map((unit) => CONTROL_LETTERS[unit] ?? decodeEscapes(unit).replace(/^\\+(?=.)/, ""));
  return units.map((unit, index) => ({
    unit,
    places: [`${meanings[index - 1]}>${meanings[index]}`, `${meanings[index]}<${meanings[index + 1]}`],
  }));
}
