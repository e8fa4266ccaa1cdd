import { closest, distance } from "fastest-levenshtein";

const NAMES = ["ask", "dismiss", "review", "pause", "resume", "help"] as const;

/** `text` is what follows the command's name, up to the next command or quotation. That of `unknown` is its name. */
export interface Command {
  name: (typeof NAMES)[number] | "unknown";
  text: string;
}

const COMMAND = /^ {0,3}\/reticle(?![^\s:,])[\s:,]*(([\p{L}\p{N}_-]*)[\s:]*(.*))/iu;
const MENTION = /(?<![\w`/])@reticle(?:[-_]?bot|\[bot\])?(?![\w/`-])[:,]?|^ {0,3}reticle[:,]/i;
const FENCE = /^ {0,3}(`{3,}|~{3,})/;
const QUOTATION = /^ {0,3}>/;
/** A reply by e-mail goes on with a signature, or with what it replies to. */
const END_OF_MAIL = /^ {0,3}(?:-- ?$|On .* wrote:$)/;
const MAX_TYPOS = 2;
const SENTENCE = /^\S+\s+\S+\s+\S/;

/**
 * A command opens a line. In a quotation or a code block it is only being talked about. In a finding's thread, a
 * sentence that follows `/reticle` or mentions `@reticle` is a question too.
 */
export function parseCommands(body: string, inOurThread = false): Command[] {
  if (body.startsWith("<!-- reticle:")) return [];
  const commands: Command[] = [];
  const spoken: string[] = [];
  let open: Command | undefined;
  let openFence: string | undefined;
  let [isMentioned, hasEnded] = [false, false];
  for (const line of body.split(/\r?\n/)) {
    const fence = FENCE.exec(line)?.[1];
    const isCode = (openFence ?? fence) !== undefined;
    openFence = openFence === undefined ? fence : fence?.startsWith(openFence) ? undefined : openFence;
    hasEnded ||= !isCode && END_OF_MAIL.test(line);
    const isOwn = isCode || !(hasEnded || QUOTATION.test(line));
    if (isOwn) spoken.push(isCode ? line : line.replace(MENTION, ""));
    isMentioned ||= isOwn && !isCode && MENTION.test(line);

    const command = isCode ? undefined : commandOn(line, inOurThread);
    if (command) commands.push((open = command));
    else if (!isOwn || open?.name === "unknown" || (isCode && open?.name !== "ask")) open = undefined;
    else if (open) open.text = `${open.text}\n${line}`.trim();
  }
  const isQuestion = inOurThread && isMentioned && commands.length === 0;
  return isQuestion ? [{ name: "ask", text: spoken.join("\n").trim() }] : commands;
}

function commandOn(line: string, inOurThread: boolean): Command | undefined {
  const [, all, word = "", text = ""] = COMMAND.exec(line) ?? [];
  if (all === undefined) return undefined;
  const name = NAMES.find((each) => each === (word.toLowerCase() || "help"));
  if (name) return { name, text: text.trim() };
  const isQuestion = inOurThread && (SENTENCE.test(all) || all.includes("?")) && !meantBy(word);
  return isQuestion ? { name: "ask", text: all.trim() } : { name: "unknown", text: word };
}

/** The command that a word is a slip for. */
export function meantBy(word: string): string | undefined {
  const typed = word.toLowerCase();
  const name = closest(typed, NAMES);
  return distance(typed, name) <= Math.min(MAX_TYPOS, typed.length / 2) && typed[0] === name[0] ? name : undefined;
}

/** What follows `/reticle review`. */
export interface ReviewRequest {
  full: boolean;
  thorough: boolean;
  /** What to look at; empty if nothing was named. */
  focus: string;
}

export function parseReviewRequest(text: string): ReviewRequest {
  const [options = ""] = /^(?:(?:full|thorough|please|again|it|this)(?![\w-])[\s,:.!]*)*/i.exec(text) ?? [];
  const isOnlyOptions = options.length === text.length;
  // "full" in "full text search" can be read both ways, and so is.
  return { full: /full/i.test(options), thorough: /thorough/i.test(options), focus: isOnlyOptions ? "" : text };
}
