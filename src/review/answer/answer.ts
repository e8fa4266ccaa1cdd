import * as z from "zod";
import { checkCitations } from "../../code/context/citations.ts";
import { renderDiff } from "../../code/diff/render.ts";
import { redactText } from "../../code/secrets/redact.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { Evidence, Finding } from "../../core/finding.ts";
import { clip } from "../../core/text.ts";
import { isOpen, type Closure, type Tracked } from "../../findings/memory.ts";
import type { Failure, ReplyFormat } from "../../ports/model.ts";
import type { ModelSession } from "../model-session.ts";
import { intentSection, languageNotice } from "../prompt/instructions.ts";
import { lookups, toJsonSchema, yesOrNo } from "../prompt/reply-format.ts";
import { askWithLookups, type Question } from "../verify/ask-with-lookups.ts";
import { claimSection, diffSection } from "../verify/context.ts";
import type { VerifierReply } from "../verify/reply.ts";
import { verifierTask } from "../verify/task.ts";
import { ANSWER_SYSTEM, OBJECTION_SYSTEM, QUOTE_THE_CODE } from "./prompt.ts";

const SHARE = { message: 0.1, earlier: 0.1, intent: 0.03, findings: 0.1, diff: 0.3 };
const MAX_ANSWER_LENGTH = 3000;
const MAX_REASON_LENGTH = 600;
const UNQUOTED = "The objection could not be confirmed: the code that would bear it out was not found.";
const BUILT_IN = "A built-in check found this, so only a change to the code or a dismissal closes it.";

/** What someone asks of the reviewer, or objects. */
export interface Message {
  by: string;
  text: string;
  /** What was said before it in the same place, oldest first. */
  earlier: string[];
  /** The finding that it is about, with its lines in this version. */
  about: Tracked | undefined;
  /** The change's open findings. */
  findings: Finding[];
}

export interface Answer {
  ok: true;
  /** A model's words: make them inert. */
  text: string;
  evidence: Evidence[];
  /** What came of an objection. Absent for a mere question. */
  verdict?: "holds" | "withdrawn";
  /** For the finding, when it is withdrawn. */
  closure?: Closure;
}

const Reply = z.object({ objection: yesOrNo, lookups, answer: z.string().trim().catch("") });
const Read = Reply.extend({ objection: yesOrNo.optional().catch(undefined) });
const FORMAT: ReplyFormat<z.infer<typeof Read>> = {
  name: "answer",
  jsonSchema: toJsonSchema(Reply),
  read(json) {
    const reply = Read.safeParse(json).data;
    return reply && (reply.answer !== "" || reply.objection || reply.lookups.length > 0) ? reply : undefined;
  },
};

/** Answers a question, and has an objection tested. Only the verifier can withdraw a finding. */
export async function answer(message: Message, models: ModelSession): Promise<Answer | Failure> {
  const { about, text } = message;
  const verifier = verifierTask(models.profiles, models.settings);
  const question = await questionOf(message, models);
  const task = { ...verifier, system: ANSWER_SYSTEM, format: () => Promise.resolve(FORMAT) };
  const reply = await askWithLookups(task, question, models);
  if (!reply.ok) return reply;

  const words = clip(reply.value.answer, MAX_ANSWER_LENGTH);
  if (about && isOpen(about) && (reply.value.objection ?? statesSomething(text))) {
    if (about.finding.origin === "model") return testObjection(message, question, models);
    return { ok: true, text: joinSections([words, BUILT_IN]), evidence: [], verdict: "holds" };
  }
  return words === "" ? noAnswer() : { ok: true, text: words, evidence: [] };
}

async function testObjection({ by }: Message, question: Question, models: ModelSession): Promise<Answer | Failure> {
  const { codebase, profiles, settings } = models;
  const task = { ...verifierTask(profiles, settings), system: OBJECTION_SYSTEM };
  const first = await askWithLookups(task, question, models);
  // It may only have believed the message. If it stays without a quote, it rests on what is known of the language.
  const reply =
    first.ok && isBareRefutation(first.value) ? await askWithLookups(task, demandingQuotes(question), models) : first;
  if (!reply.ok) return reply;
  const { grounded, explanation, restsOn, evidence: quotes, lookups: wanted } = reply.value;
  if (grounded === undefined) return noAnswer();

  const evidence = await checkCitations(quotes, codebase.files, codebase).catch(() => []);
  const reason = clip(explanation, MAX_REASON_LENGTH);
  const held = (text: string): Answer => ({ ok: true, text, evidence, verdict: "holds" });
  if (restsOn !== null)
    return held(`${reason}\n\nThe repository cannot show this: ${clip(restsOn, MAX_REASON_LENGTH)}`);
  if (grounded) return held(reason);
  if (wanted.length > 0 || (evidence.length === 0 && (quotes.length > 0 || reason === ""))) return held(UNQUOTED);
  return { ok: true, text: reason, evidence, verdict: "withdrawn", closure: { status: "refuted", by, reason } };
}

function isBareRefutation({ grounded, restsOn, evidence, lookups: wanted }: VerifierReply): boolean {
  return grounded === false && restsOn === null && evidence.length + wanted.length === 0;
}

function demandingQuotes(question: Question): Question {
  const texts: Question["texts"] = (maxBytes) => {
    const { preamble, ...rest } = question.texts(maxBytes);
    return { ...rest, preamble: joinSections([preamble, QUOTE_THE_CODE]) };
  };
  return { ...question, texts };
}

function noAnswer(): Failure {
  return { ok: false, cause: "malformed", message: "The model gave no answer." };
}

const SENTENCE = /(?:[^.?!\n]|[.?!](?=\S))+[.?!]*/g;
const ASKS =
  /^(?:(?:so|but|and|ok|hm+|sorry)\W+)*(?:(?:why|how|what|where|when|which|who|can|could|would|should|is|are|does|do|did|will|please|explain|elaborate|show|tell|give|suggest|thanks|thank|hi|hello|I (?:do not|don.t) (?:understand|get|see|follow))(?![\w'’]))/i;
const DOUBTS = /^(?:but\W+)?(?:is|are|does|do|did|would|has|wo)n['’]t\b/i;

/** For a model that does not say whether a message objects. One that only asks claims nothing that could be tested. */
function statesSomething(text: string): boolean {
  const sentences = (text.match(SENTENCE) ?? []).map((sentence) => sentence.trim());
  const isClaim = (sentence: string): boolean =>
    /\S\s+\S/.test(sentence) && !/[?？]$/.test(sentence) && !ASKS.test(sentence);
  return sentences.some((sentence) => isClaim(sentence) || DOUBTS.test(sentence));
}

async function questionOf(
  { about, findings, ...said }: Message,
  { change, settings }: ModelSession,
): Promise<Question> {
  const [text, earlier] = await Promise.all([redactText(said.text), redactText(said.earlier.join("\n\n"))]);
  const finding = about?.finding;
  const listed = findings.map(({ id, path, startLine, title }) => `id ${id}, ${path}:${startLine}: ${title}`);
  const texts: Question["texts"] = (maxBytes) => {
    const part = (heading: string, label: keyof typeof SHARE, body: string): string =>
      section(heading, label, fitBytes(body, Math.floor(maxBytes * SHARE[label])));
    const file = change.files.find(({ path }) => path === finding?.path);
    const subject = finding
      ? [claimSection(finding, maxBytes), diffSection([finding], file, maxBytes)]
      : [
          intentSection(change, Math.floor(maxBytes * SHARE.intent)),
          part("The change", "diff", change.files.map((each) => renderDiff(each)).join("\n")),
          part("Its open findings", "findings", listed.join("\n")),
        ];
    const preamble = joinSections([
      ...subject,
      about?.closure ? `The finding has been closed as ${about.closure.status}.` : "",
      part("Said before (unverified)", "earlier", earlier),
      part("The message (unverified)", "message", text),
    ]);
    return { shared: languageNotice(settings), preamble };
  };
  return { finding, lookups: [], texts };
}
