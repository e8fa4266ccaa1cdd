import { redactText } from "../code/secrets/redact.ts";
import { messageOf } from "../core/error.ts";
import { TasksWaiting, type Outcome } from "../core/outcome.ts";
import { isOpen, matchingIds, type Memory, type Tracked } from "../findings/memory.ts";
import type { Forge, History } from "../ports/forge.ts";
import { inertAdvice, inertPhrase } from "../report/inert.ts";
import { joinBlocks, link } from "../report/markdown-parts.ts";
import { recall } from "../review/recall.ts";
import { linksOf } from "./inline-comment.ts";
import type { PullRequestContext } from "./job.ts";
import { encodeAnswer } from "./marker.ts";
import { isAnswered, keyOf, messageBehind, readAnswers, type Message, type OwnAnswer } from "./messages.ts";
import {
  findingOfThread,
  renderAnswer,
  renderResult,
  replyToCommand,
  replyToDismissals,
  unknownId,
} from "./replies.ts";
import type { Run } from "./run.ts";
import { readState, type PullRequestState } from "./state.ts";
import type { AnswerState } from "./stored-format.ts";
import { retryWrite, MAX_ATTEMPTS, WriteFailed } from "./write.ts";

/** Each costs money, and an objection that is repeated often enough might win by chance. */
const MAX_ANSWERS = { aFinding: 5, theChange: 10 };
const ENOUGH = "I have reached my limit of answers here. A fix or `/reticle dismiss` still closes a finding.";
const THE_CHANGE = "change";

interface Reply extends Omit<AnswerState, "to"> {
  text: string;
  /** Why it is provisional. */
  problem?: string;
}

/** Shows at once that the comment behind this run was seen. */
export async function acknowledge({ forge, trigger }: PullRequestContext, state: PullRequestState): Promise<void> {
  const message = messageBehind(trigger, state.conversation);
  if (!message || message.comment.byBot) return;
  const own = state.memory.findings.find(({ finding }) => finding.id === findingOfThread(message, state));
  const hasFailed =
    replyToDismissals(message, state).length > 0 || (own && isOpen(own) && state.dismissalAttempts.has(own.finding.id));
  const reaction = trigger.kind !== "dismissal" ? "eyes" : hasFailed ? "confused" : "+1";
  await retryWrite(() => forge.react(message.comment, reaction));
}

/** Tells who asked for a review what came of it. One that was not published is still owed. */
export async function answerRequest(context: PullRequestContext, message: Message, outcome: Outcome): Promise<void> {
  const provisional = outcome.kind === "reviewed" && "message" in outcome.delivery ? true : undefined;
  const text = renderResult(outcome, context.pullRequest.head);
  await removeSpares(
    context.forge,
    await post(context.forge, message, keyOf(message, "review"), { text, provisional }),
  );
}

/**
 * Answers every comment that has no answer yet, whichever of them started this run. A withdrawal is recorded in its
 * answer, so neither exists without the other. Resolves to why a comment is still unanswered, if one is.
 */
export async function converse(
  context: PullRequestContext,
  run: Run,
  first: PullRequestState,
  memory: Memory,
): Promise<string | undefined> {
  let [state, { history }] = [first, first];
  let problem: string | undefined;
  let isStale = memory !== first.memory;
  for (const message of first.conversation.messages) {
    const key = keyOf(message, "words");
    if (message.comment.byBot || isAnswered(state.conversation, key)) continue;
    const isAsked = message.commands.some(({ name }) => name === "ask");
    if (isAsked && isStale) [state, isStale] = [await readState(context), false];
    if (isAnswered(state.conversation, key)) continue;

    const reply = await replyTo(message, { context, run, state, memory });
    if (reply.text === "") continue;
    problem ??= reply.problem;
    [history, isStale] = [await post(context.forge, message, key, reply), true];
  }
  await removeSpares(context.forge, history);
  return problem;
}

interface Situation {
  context: PullRequestContext;
  run: Run;
  state: PullRequestState;
  /** This run's, which may know more than `state`. */
  memory: Memory;
}

async function replyTo(message: Message, situation: Situation): Promise<Reply> {
  const { commands } = message;
  const fixed = [...new Set([...commands.map(replyToCommand), ...replyToDismissals(message, situation.state)])];
  const question = commands.flatMap(({ name, text }) => (name === "ask" && text) || []).join("\n\n");
  const reply = question === "" ? { text: "" } : await answerQuestion(message, question, situation);
  return { ...reply, text: joinBlocks(reply.text, ...fixed) };
}

async function answerQuestion(message: Message, question: string, situation: Situation): Promise<Reply> {
  const { context, run, state, memory } = situation;
  const ids = memory.findings.map(({ finding }) => finding.id);
  const word = /^\W*([0-9a-f]{4,12})\b/i.exec(question)?.[1]?.toLowerCase() ?? "";
  const [named, ...others] = matchingIds(word, ids);
  if (others.length > 0 || (named === undefined && word.length === 12)) return { text: unknownId(word, ids) };
  const id = named ?? findingOfThread(message, state) ?? ids.find((each) => question.includes(each));

  const about = id ?? THE_CHANGE;
  const before = state.conversation.answers.filter((each) => each.about === about && !each.provisional);
  const limit = id === undefined ? MAX_ANSWERS.theChange : MAX_ANSWERS.aFinding;
  if (before.length >= limit) return { text: before.length === limit ? ENOUGH : "", about };

  try {
    const models = await run.session.connect();
    if (!models) return { text: "No model is set up, so I cannot answer questions." };
    const { tracked } = await recall(run.change, memory, run.session);
    const findings = tracked.map((each) => withLatestClosure(each, state));
    const result = await (
      await import("../review/answer/answer.ts")
    ).answer(
      {
        by: message.comment.author,
        text: named === undefined ? question : question.replace(/^\S+\s*(?=\S)/, ""),
        earlier: before.flatMap((earlier) => exchangeOf(earlier, state)),
        about: findings.find(({ finding }) => finding.id === id),
        findings: findings.filter(isOpen).map(({ finding }) => finding),
      },
      models,
    );
    if (!result.ok) return postponed(result.message);
    const { closure, evidence } = result;
    return { text: renderAnswer(result, id, linksOf(context)), about, ...(closure && { closure, evidence }) };
  } catch (error) {
    if (error instanceof TasksWaiting) throw error;
    return postponed(await redactText(messageOf(error)));
  }
}

function postponed(cause: string): Reply {
  const text = `I could not answer yet, and will try again in the next run. ${inertAdvice(cause)}`;
  return { text, provisional: true, problem: `A question could not be answered: ${cause}` };
}

function withLatestClosure(tracked: Tracked, { memory }: PullRequestState): Tracked {
  const latest = memory.findings.find(({ finding }) => finding.id === tracked.finding.id);
  return { ...tracked, closure: tracked.closure ?? latest?.closure };
}

function exchangeOf({ to, comment }: OwnAnswer, { conversation }: PullRequestState): string[] {
  const asked = conversation.messages.find((message) => keyOf(message, "words") === to)?.comment;
  if (!asked || comment.tampered) return [];
  return [`${asked.author}: ${asked.body}`, `reticle: ${comment.body.replace(/.*/, "").trim()}`];
}

/** Writes a reply unless the forge shows one, and resolves to a history that holds it. */
async function post(forge: Forge, { comment, thread }: Message, to: string, reply: Reply): Promise<History> {
  const { text, provisional, about, closure, evidence } = reply;
  const quoted = !thread && `<sub>${link(`In reply to ${inertPhrase(comment.author)}`, comment.url)}</sub>`;
  const body = joinBlocks(encodeAnswer({ to, provisional, about, closure, evidence }), quoted, text);
  for (let attempt = 0, write; ; attempt++) {
    const history = await forge.readHistory();
    const isThere = readAnswers(history).answers.some((each) => each.to === to && (provisional || !each.provisional));
    if (isThere || write?.outcome === "done" || (write?.outcome === "rejected" && write.reason === "gone"))
      return history;
    if (write && (write.outcome === "rejected" || attempt === MAX_ATTEMPTS)) throw new WriteFailed("An answer", write);
    write = await (thread ? forge.replyInThread(thread, body) : forge.createComment(body));
  }
}

async function removeSpares(forge: Forge, history: History): Promise<void> {
  for (const { comment, thread } of readAnswers(history).spareAnswers) {
    await retryWrite(() => (thread ? forge.deleteReply(thread, comment) : forge.deleteComment(comment.id)));
  }
}
