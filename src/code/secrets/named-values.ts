import { holdsMask, type Secret } from "./mask.ts";
import { isPlainWord, isSlug, looksLikeKey, looksLikePassphrase, looksLikePassword, SAMPLE_LENGTH } from "./values.ts";

/**
 * How much a value must look like a secret, since its name and its nearness to that name leave doubt. Beside
 * `password =` a few words will do; beside `key`, or further along the line, it takes more.
 */
const [PASSPHRASE, PASSWORD, TOKEN, KEY] = [0, 1, 2, 3];

/** Matched against a name in lower case, with its words parted by spaces. */
const TELLING_NAMES: [doubt: number, name: RegExp][] = [
  [PASSPHRASE, /(?:pass ?(?:word|wd|phrase|code)|secret|\bpsk)s?\b|(?:secret|api|signing|encryption|master) ?keys?\b/g],
  [
    PASSWORD,
    /(?<!by|com|sur|under|over)pass\b|pwd?\b|(?:access|auth|api|bot|refresh) ?tokens?\b|identified by|secure string/g,
  ],
  [PASSWORD, /(?:access|account|private|app|auth|license|client|shared) ?keys?\b/g],
  [
    TOKEN,
    /tokens?\b|(?:auth|authorization|authenticate|credential|\bcred|\blogin|\bbearer|\bsalt|\bpepper|\bpat)s?\b|get connection/g,
  ],
  [KEY, /keys?\b|\b(?:session ?id|session|cookie|basic|jwt|hmac|sig)\b/g],
];
/** Under these, even a plain word is a password. */
const PASSWORD_NAME = /pass ?(?:word|wd|phrase|code)|\b(?:db|sql|redis|smtp|ftp|mail|admin|root|user) ?(?:pass|pwd?)\b/;
/** Finds every telling name, and cheaply: most code holds none. */
const HINT =
  /pass|pw|secret|psk|key|token|auth|cred|login|bearer|salt|pepper|_pat\b|identified by|securestring|getconnection|session|cookie|basic|jwt|hmac|sig=/gi;
/** After a telling word, these say which secret it is. */
const QUALIFIERS =
  /^(?: (?:base|value|val|str|string|text|plain|raw|data|hex|b|prod|production|live|dev|staging|old|new|default))*$/;
/** These say that the value is only about a secret. */
const ABOUT =
  /\b(?:id|name|file|path|dir|ur[li]|endpoint|type|kind|len|length|size|count|field|label|header|prefix|pattern|regex|error|version|ref|arn|fingerprint|algorithm|method|policy|scope|host|user|username|email)s?\b/;
const NOT_SECRET =
  /\b(?:pub|public|publishable|cache|primary|foreign|idempotency|site|page|next|socket|input|output|max) ?(?:key|token)/;

const MAX_NAME_LENGTH = 60;
const MAX_DISTANCE = 120;

const NAME_END = String.raw`(?:\\?["'\`])?\]?`;
const TYPE = String.raw`(?:(?:\[\w*\]|:? ?&(?:'static )?\w+|\??:? ?[\w.[\]<>|?]{1,30}| As \w+| \{ get;[\w; ]*\}))??`;
const OPERATOR = String.raw`(?:=>|<-|:-|[:?|!=+]{0,2}=|:)`;
/** Also a line break, perhaps after YAML's `>-` or a here-document's `<<EOF`, and the dash of a list. */
const SPACE = String.raw`[ \t]{0,40}(?:(?:[>|][+-]?|\\|<<[-~<]?[A-Z]{3,9})?\r?\n[ \t]{0,40}(?:- )?|[!&][!\w]{1,30} )?`;
/** `String::from(`, `[]byte(`, `{`, `@`, `b`. */
const WRAPPER = String.raw`(?:(?:new )?[\w.:[\]]{0,40}[({[]${SPACE}){0,2}(?:[@bruLN]|<<|""|'')??`;
const QUOTE = String.raw`(?<quote>\\?["'\`])(?!["'])`;
const sticky = (...parts: string[]): RegExp => new RegExp(parts.join(""), "y");

/** What may stand between a name and its value, with the doubt that it adds. */
const LINKS: [doubt: number, link: RegExp][] = [
  [0, sticky(NAME_END, TYPE, "[ \\t]{0,40}", OPERATOR, SPACE, WRAPPER, QUOTE)],
  [0, sticky(NAME_END, String.raw`\)? ?(?:\|\||\?[?:]|or\b)`, SPACE, QUOTE)],
  [0, sticky("(?<!\\b[Pp]ass)(?: is:?)?(?:[ \\t]{1,40}|(?=[({]))", WRAPPER, QUOTE)],
  [1, sticky(NAME_END, ",", SPACE, WRAPPER, QUOTE)],
  [0, sticky(NAME_END, "[ \\t]{0,40}", OPERATOR, SPACE)],
  [0, sticky(NAME_END, String.raw`(?: [\w:]+="[^"\n]{0,40}"){0,3}>\s{0,80}(?:<!\[CDATA\[)?`)],
  [1, sticky(String.raw`(?: is:?| \d|:?\*\*:?| {1,40}\|)?[ \t]{1,40}`)],
  [1, sticky(String.raw`(?<=--[\w-]{1,40})["']?\r?\n {0,40}- (?<quote>["'])?`)],
];
/** A name and its value as two fields: Kubernetes, Terraform, XML properties, property lists. */
const VALUE_FIELD =
  /^(?:(?!\b(?:name|key|variable)["']? ?[:="]|<(?:name|key)>)[^])*?(?:\b(?:value|default|(?:default|parameter)Value)|<string)(?=["']?\s*[:=>])/i;
/** The value first: in the field before its name's, in a comparison, or piped to a command. */
const VALUE_BEFORE =
  /(?:\bvalue["']? ?[:=] ?["']?([^\s"']+)["']?,?\s+["']?(?:name|key)["']? ?[:=] ?["']?|["']([^\s"']+)["'](?:\.equals\(| ===? )|echo (?:-n )?["']?([^\s"':]+)["']? \|[^\n|]*)$/d;
const MAX_FIELD_DISTANCE = 200;
const MAX_FIELD_LINES = 5;

const NEXT_FIELD = /, ?["']?[\w-]{1,40}["']? ?[:=]/;
const LATER_LITERAL = /(?<![\w)\]])[bru]?(["'])([^\s"'`]{8,})\1(?!\w)/g;
const NEXT_ITEM = /["']?[ \t]{0,4}[,+\\.]?\s{1,80}(?:[-+] )?["']?([\w+/=.-]{16,})|["'],["']([\w+/=.-]{16,})/y;
const SCHEME = /(?:Bearer|Basic|Token|Bot|ApiKey|SSWS|base64:) ?(?<=[ :])/iy;
const BARE_VALUE = /^(?:(?![;&,] ?[\w -]{1,30}=|<\/|\]\]>|\\[rn"])[^\s"'`])*/;
const TELLING_WORD = /pass|pwd|secret|token|credential|(?:^|_|api)key|key\d/i;
const EXPRESSION = /^[&*!@:$-]*[A-Za-z_][\w.?]*(?:[([<{]|::|->|\.[A-Za-z_])|^[&*:][A-Za-z_]\w*$|^[([{<=>|\\]/;

type Span = Pick<Secret, "start" | "end">;

/** Values that look secret and stand near a telling name, in whatever syntax. Yields once for each name. */
export function* findNamedValues(text: string): Generator<Secret | undefined> {
  const hints = new RegExp(HINT);
  for (let hint = hints.exec(text); hint; hint = hints.exec(text)) {
    let [start, end] = [hint.index, hints.lastIndex];
    while (hint.index - start < MAX_NAME_LENGTH && /[\w.-]/.test(text.charAt(start - 1))) start--;
    while (end - hint.index < MAX_NAME_LENGTH && /^[.-]?\w/.test(text.slice(end, end + 2))) end++;
    hints.lastIndex = end;
    const name = text.slice(start, end);
    const doubt = doubtOf(name);
    let value =
      doubt === undefined ? undefined : (valueNear(text, end, name, doubt) ?? valueBefore(text, start, name, doubt));
    if (!value) yield undefined;
    for (; value; value = value.end > end ? nextItem(text, value.end) : undefined) {
      yield { ...value, kind: "credential", distinctive: false };
      hints.lastIndex = Math.max(end, value.end);
    }
  }
}

/** Whether the opening lines of an excerpt could be the value of a name that is out of sight. */
export function mayContinueNamedValue(excerpt: string): boolean {
  const opening = excerpt.slice(0, 2 * MAX_FIELD_DISTANCE);
  return ["password =", "password"].some((name) => valueNear(`${name}\n${opening}`, name.length, name, PASSPHRASE));
}

function wordsOf(name: string): string {
  return (name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? []).join(" ").toLowerCase();
}

/** Undefined for a name that tells of no secret. */
function doubtOf(name: string): number | undefined {
  const words = wordsOf(name);
  if (NOT_SECRET.test(words)) return undefined;
  // A constant or a variable of the environment, such as `STRIPE_KEY`.
  let least = /^[A-Z\d_]+_KEY$/.test(name) ? TOKEN : Infinity;
  for (const [doubt, telling] of TELLING_NAMES) {
    const rest = words.split(telling).slice(1).at(-1);
    if (rest !== undefined && !ABOUT.test(rest)) least = Math.min(least, QUALIFIERS.test(rest) ? doubt : doubt + 1);
  }
  return least <= KEY ? least : undefined;
}

function valueNear(text: string, nameEnd: number, name: string, doubt: number): Span | undefined {
  const linked = linkedValue(text, nameEnd, name, doubt);
  if (linked || doubt === KEY) return linked;

  const lines = text.slice(nameEnd, nameEnd + MAX_FIELD_DISTANCE).split("\n", MAX_FIELD_LINES);
  const field = /^(?:["'<]|:?\s*$)/.test(lines[0] ?? "") ? VALUE_FIELD.exec(lines.join("\n")) : null;
  const inField = field && linkedValue(text, nameEnd + field[0].length, name, doubt);
  if (inField) return inField;

  for (const { 0: whole, 2: value = "", index } of (lines[0]?.split(NEXT_FIELD, 1)[0] ?? "").matchAll(LATER_LITERAL)) {
    const end = nameEnd + index + whole.length - 1;
    if (index < MAX_DISTANCE && isSecret(value, name, TOKEN)) return { start: end - value.length, end };
  }
  return undefined;
}

function valueBefore(text: string, nameStart: number, name: string, doubt: number): Span | undefined {
  const from = Math.max(0, nameStart - MAX_DISTANCE);
  const match = doubt < KEY ? VALUE_BEFORE.exec(text.slice(from, nameStart)) : null;
  const [start = 0, end = 0] = match?.indices?.slice(1).find(Boolean) ?? [];
  return isSecret(text.slice(from + start, from + end), name, TOKEN)
    ? { start: from + start, end: from + end }
    : undefined;
}

function linkedValue(text: string, from: number, name: string, doubt: number): Span | undefined {
  for (const [added, link] of LINKS) {
    link.lastIndex = from;
    const match = link.exec(text);
    if (!match) continue;
    SCHEME.lastIndex = link.lastIndex;
    const start = SCHEME.test(text) ? SCHEME.lastIndex : link.lastIndex;
    const quote = match.groups?.quote;
    const read = (rest: string): string => (quote ? quotedValue(rest, quote) : bareValue(rest));
    const value = read(text.slice(start, start + SAMPLE_LENGTH));
    // What a function is called with is more often the name of a secret than the secret.
    const isArgument = /\w\(/.test(match[0]);
    const codeDoubt = quote
      ? Number(isArgument)
      : doubtOfBare(value, name, match[0], text.slice(start + value.length, start + value.length + 2));
    // Without quotes a word is a variable or a type, unless it is set as the environment's variables are.
    const isLiteral = added + codeDoubt === 0 && (quote !== undefined || name === name.toUpperCase());
    const isWord = isLiteral && isPasswordWord(value, name);
    if (!isWord && !isSecret(value, name, Math.min(KEY, doubt + added) + codeDoubt)) continue;
    const whole = value.length < SAMPLE_LENGTH - 2 ? value : longValue(text, start, quote);
    return { start, end: start + whole.length };
  }
  return undefined;
}

function quotedValue(rest: string, quote: string): string {
  let end = 0;
  while (end < rest.length && !rest.startsWith(quote, end) && !/[\r\n]/.test(rest.charAt(end))) {
    end += rest[end] === "\\" && /["'\\]/.test(rest.charAt(end + 1)) ? 2 : 1;
  }
  return rest.slice(0, end);
}

function bareValue(rest: string): string {
  return (BARE_VALUE.exec(rest)?.[0] ?? "").replace(/[;,.:)}\]\\]+$/, "");
}

function longValue(text: string, start: number, quote: string | undefined): string {
  const run = quote ? sticky(`[^\\r\\n${quote.slice(-1)}]*`) : /[^\s"'`<]*/y;
  run.lastIndex = start;
  return run.exec(text)?.[0] ?? "";
}

/** Without quotes, a value may be code: a variable, a type, a call. In `NAME=value` it never is. */
function doubtOfBare(value: string, name: string, link: string, next: string): number {
  if (link === "=" && name === name.toUpperCase() && !/^[,)(]/.test(next)) return 0;
  if (EXPRESSION.test(value)) return /^[\w.-]{40,}$/.test(value) && looksLikeKey(value) ? 0 : Infinity;
  if (!/^[A-Za-z_]\w*[?!*]?$/.test(value) || /\d.*\d/.test(value) || looksLikeKey(value)) return 0;
  const isSetting = /^(?:: |=|"?>)$/.test(link) && /^(?:$|[\r\n<]| #)/.test(next);
  if (!/\d/.test(value)) return isSetting && /^[a-z]+$/.test(value) && !TELLING_WORD.test(value) ? 0 : Infinity;
  const isVariable = /^(?:[a-z][A-Za-z_]*|[A-Z_]+)\d$/.test(value) && (TELLING_WORD.test(value) || /^[,;)]/.test(next));
  return isVariable && !isSetting ? Infinity : 0;
}

function isSecret(value: string, name: string, doubt: number): boolean {
  // A mask counts, so that masking again looks no further than the first time.
  if (holdsMask(value)) return true;
  if (doubt >= KEY) return doubt <= KEY + 1 && looksLikeKey(value);
  if (looksLikePassword(value)) return doubt < TOKEN || (value.length >= 8 && /\d/.test(value) && !isSlug(value));
  return doubt === PASSPHRASE && !repeatsName(value, name) && looksLikePassphrase(value);
}

function isPasswordWord(value: string, name: string): boolean {
  if (!isPlainWord(value) || TELLING_WORD.test(value) || repeatsName(value, name)) return false;
  const rest = wordsOf(name).split(PASSWORD_NAME).slice(1).at(-1);
  return rest !== undefined && QUALIFIERS.test(rest);
}

function repeatsName(value: string, name: string): boolean {
  return name.replace(/[\W_]/g, "").toLowerCase().includes(value.toLowerCase());
}

/** The next key of a list, or the next row of a key that is wrapped. */
function nextItem(text: string, from: number): Span | undefined {
  NEXT_ITEM.lastIndex = from;
  const match = NEXT_ITEM.exec(text);
  const value = match?.[1] ?? match?.[2] ?? "";
  const end = NEXT_ITEM.lastIndex;
  const isItem = !/=[^=]/.test(value) && !/[:(]/.test(text.charAt(end)) && looksLikeKey(value.slice(0, SAMPLE_LENGTH));
  return isItem ? { start: end - value.length, end } : undefined;
}
