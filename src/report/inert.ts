import { codePointLabel } from "../core/code-point.ts";

/** Controls that drive a terminal, end a line unseen or reorder text. Tabs and line feeds are harmless. */
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Unseen, but it parts a trigger from what follows. GitHub strips escapes before it looks for mentions. */
const BREAK = "\u200b";

/** A code span on one line: a run of backticks, closed by the next run of the same length. */
const CODE_SPAN = /(?<!`)(`{1,8})(?!`)(.{1,1000}?)(?<!`)\1(?!`)/g;
/** Fences and code spans, which are code already, and the words outside them that have an address's or a path's marks. */
const SPAN_OR_WORD = /(`{3,})[^]*?\1|(`+).*?\2|(?<!\S)[^\s`]{0,500}[/\\@=][^\s`]{0,2000}(?!\S)/g;
const PUNCTUATED = /^([("']*)(.*?)([)"'.,;:]*)$/s;
/** Fences that a forge turns into a drawing, or into a one-click change that nobody tried. */
const ACTIVE_FENCE = /^(?:suggestion|mermaid|plantuml|math|geojson|topojson|stl)/i;
const FENCE_OPENING = /^ {0,3}(`{3,}|~{3,}) *([\w+#.:-]*) *$/;

/**
 * Text that is safe to print: controls become visible, and nothing is left that a CI runner would obey when it reads
 * the log. Lines that are wrapped afterwards must pass through this again, since wrapping makes new line starts.
 */
export function inertTerminal(text: string): string {
  return inertInLog(text.replaceAll("\r\n", "\n").replace(CONTROLS, (control) => `<${codePointLabel(control)}>`));
}

/** Defuses GitHub's `::command` at the start of a line, and `##[command]` or Azure's `##vso[command]` anywhere. */
export function inertInLog(text: string): string {
  return text.replace(/^([^\S\n]*):(?=:)/gm, "$1\\:").replace(/##(?=(?:vso)?\[)/gi, "##\\");
}

/** For a title, a name or a cell, where a line break would start something new. */
export function oneLine(text: string): string {
  return text.trim().split(/\s+/).join(" ");
}

/** Prose that renders as the text it is. Code spans and closed fences stay code; nothing else is markup. */
export function inertMarkdown(text: string): string {
  const lines = text.trim().split(/\r?\n/);
  const blocks: string[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? "";
    const [, fence, tag = ""] = FENCE_OPENING.exec(line) ?? [];
    const closing = fence === undefined ? -1 : lines.findIndex((other, at) => at > index && other.trim() === fence);
    if (closing === -1) {
      blocks.push(inertLine(line));
    } else {
      blocks.push(codeFence(lines.slice(index + 1, closing).join("\n"), ACTIVE_FENCE.test(tag) ? "" : tag));
      index = closing;
    }
  }
  return blocks.join("\n");
}

/** As `inertMarkdown`, for our own advice: an address, glob or path that escapes would spoil for copying becomes code. */
export function inertAdvice(text: string): string {
  return inertMarkdown(text.replace(SPAN_OR_WORD, (word) => (word.includes("`") ? word : copyable(word))));
}

function copyable(word: string): string {
  const [, opening = "", core = "", closing = ""] = PUNCTUATED.exec(word) ?? [];
  return escapeProse(core) === core ? word : opening + inlineCode(core) + closing;
}

/** As `inertMarkdown`, on one line: for a heading, a list item or a link's text. */
export function inertPhrase(text: string): string {
  return inertLine(oneLine(text));
}

/** A table splits its cells before it reads code spans, so pipes need an escape there too. */
export function tableCell(markdown: string): string {
  return markdown.replace(/\\?\|/g, "\\|");
}

export function inlineCode(text: string): string {
  const code = inertCode(text).replaceAll("\n", "<U+000A>") || " ";
  const ticks = "`".repeat(longestBacktickRun(code) + 1);
  const padding = /^`|`$/.test(code) || /^ .*[^ ].* $/.test(code) ? " " : "";
  return `${ticks}${padding}${code}${padding}${ticks}`;
}

/** Code to read. What a log or a search for our markers would act on is altered, so it is not for applying. */
export function codeFence(code: string, tag = ""): string {
  return exactFence(inertCode(code), tag);
}

/** Code byte for byte, in a fence that it cannot close. For a forge's one-click change; never print it to a log. */
export function exactFence(code: string, tag: string): string {
  const fence = "`".repeat(Math.max(3, longestBacktickRun(code) + 1));
  return `${fence}${tag.replace(/[^\w+#.:-]/g, "")}\n${code === "" ? "" : `${code}\n`}${fence}`;
}

function inertCode(code: string): string {
  return inertTerminal(code).replace(/<!--(?=\s*\/?reticle)/gi, `<!${BREAK}--`);
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

function inertLine(line: string): string {
  const text = line.trim();
  let result = "";
  let end = 0;
  for (const span of text.matchAll(CODE_SPAN)) {
    const code = span[2] ?? "";
    result += escapeProse(text.slice(end, span.index)) + inlineCode(code.replace(/^ (.*[^ ].*) $/, "$1"));
    end = span.index + span[0].length;
  }
  return escapeLineStart(result + escapeProse(text.slice(end)));
}

function escapeProse(text: string): string {
  return (
    text
      .replace(CONTROLS, (control) => `<${codePointLabel(control)}>`)
      .replace(/[\\`*[\]|~$]|(?<![a-z\d])_|_(?![a-z\d])|&(?=#?\w+;)|(?<=\S)@/gi, "\\$&")
      .replaceAll("<", "&lt;")
      // Mentions and e-mail addresses; references to issues and merge requests; addresses that would become links.
      .replace(/@(?=\S)|[#!%&](?=\d)|\bGH-(?=\d)|:(?=\/\/)|\bwww(?=\.)/gi, `$&${BREAK}`)
  );
}

/** Headings, quotes, rules, GitLab's quick actions and workflow commands all depend on how a line starts. */
function escapeLineStart(line: string): string {
  // A plain list item is harmless, and reads better as one.
  if (/^(?:-|\d{1,3}\.) [a-z`]/i.test(line)) return line;
  return line.replace(/^[#>+=:/-]/, "\\$&").replace(/^(\d+)([.)])(?=\s|$)/, "$1\\$2");
}
