import type { Comment, History, Thread } from "../ports/forge.ts";
import { parseCommands, parseReviewRequest, type Command, type ReviewRequest } from "./command.ts";
import type { CanWrite } from "./dismissals.ts";
import { decodeAnswer } from "./marker.ts";
import type { AnswerState } from "./stored-format.ts";
import type { Trigger } from "./trigger.ts";

// The conversation is read afresh by every run. Each answer names its comment, which is all that keeps it single.

interface Placed {
  comment: Comment;
  thread: Thread | undefined;
}

/** A writer's comment that addresses us. */
export interface Message extends Placed {
  commands: Command[];
}

export type OwnAnswer = Placed & AnswerState;

/** Each list is oldest first. */
export interface Conversation {
  messages: Message[];
  /** At most one for each key. */
  answers: OwnAnswer[];
  /** Left by runs that overlapped, or notices that an answer has since replaced. */
  spareAnswers: OwnAnswer[];
  pausedBy: string | undefined;
}

export async function readConversation(history: History, canWrite: CanWrite): Promise<Conversation> {
  const placed = inOrder(history);
  const messages: Message[] = [];
  for (const { comment, thread } of placed) {
    const commands = comment.tampered ? [] : parseCommands(comment.body, thread?.opening.ours);
    if (commands.length > 0 && (await canWrite(comment.author))) messages.push({ comment, thread, commands });
  }
  let pausedBy: string | undefined;
  for (const { comment, commands } of messages) {
    for (const { name } of commands)
      pausedBy = name === "pause" ? comment.author : name === "resume" ? undefined : pausedBy;
  }
  return { messages, pausedBy, ...readAnswers(history) };
}

export function readAnswers(history: History): Pick<Conversation, "answers" | "spareAnswers"> {
  const all = inOrder(history).flatMap((placed): OwnAnswer[] => {
    const { ours, tampered, body } = placed.comment;
    const state = ours ? decodeAnswer(body) : undefined;
    return state ? [{ ...placed, ...state, closure: tampered ? undefined : state.closure }] : [];
  });
  const bestFor = (key: string): OwnAnswer | undefined =>
    all.find(({ to, provisional }) => to === key && !provisional) ?? all.find(({ to }) => to === key);
  const answers = all.filter((each) => bestFor(each.to) === each);
  return { answers, spareAnswers: all.filter((each) => !answers.includes(each)) };
}

/** What an answer calls its comment. A request for a review is answered apart from the rest, once the review is over. */
export function keyOf({ comment }: Message, part: "words" | "review"): string {
  // GitHub numbers the comments on lines apart from the others.
  return `${part}:${comment.inThread ? "line" : "page"}:${comment.id}`;
}

export function isAnswered({ answers }: Pick<Conversation, "answers">, key: string): boolean {
  return answers.some(({ to, provisional }) => to === key && !provisional);
}

export function messageBehind(trigger: Trigger, { messages }: Conversation): Message | undefined {
  if (!("by" in trigger)) return undefined;
  const { by, commentId, body } = trigger;
  const isIt = (comment: Comment): boolean =>
    commentId === undefined ? body === undefined || comment.body === body : comment.id === commentId;
  return messages.findLast(({ comment }) => comment.author === by && isIt(comment));
}

export interface WaitingRequest extends ReviewRequest {
  /** The one to answer. That answers those before it too. */
  message: Message | undefined;
}

/** What the unanswered `/reticle review` comments ask for together. Undefined if a run has done that already. */
export function readRequest(trigger: Trigger, conversation: Conversation): WaitingRequest | undefined {
  if (trigger.kind !== "request") return undefined;
  const all = conversation.messages.filter(({ commands }) => commands.some(({ name }) => name === "review"));
  const waiting = all.slice(all.findLastIndex((message) => isAnswered(conversation, keyOf(message, "review"))) + 1);
  const isListed = messageBehind(trigger, { ...conversation, messages: all }) !== undefined;
  if (isListed && waiting.length === 0) return undefined;

  const commands = [
    ...waiting.flatMap((each) => each.commands),
    ...(isListed ? [] : parseCommands(trigger.body ?? "")),
  ];
  const requests = commands.filter(({ name }) => name === "review").map(({ text }) => parseReviewRequest(text));
  return {
    full: requests.some(({ full }) => full),
    thorough: requests.some(({ thorough }) => thorough),
    focus: requests.flatMap(({ focus }) => focus || []).join("\n"),
    message: waiting.findLast(({ comment }) => !comment.byBot),
  };
}

function inOrder({ comments, threads }: History): Placed[] {
  return [
    ...comments.map((comment) => ({ comment, thread: undefined })),
    ...threads.flatMap((thread) => [thread.opening, ...thread.replies].map((comment) => ({ comment, thread }))),
  ].sort(({ comment: a }, { comment: b }) => a.createdAt.localeCompare(b.createdAt) || Number(a.id) - Number(b.id));
}
