import type { Outcome } from "../core/outcome.ts";
import { clip, plural } from "../core/text.ts";
import { isOpen, matchingIds } from "../findings/memory.ts";
import { inertAdvice, inertMarkdown, inlineCode } from "../report/inert.ts";
import { joinBlocks, type LinkTo } from "../report/markdown-parts.ts";
import { allFindings, describeGate, describeResult, describeStatus } from "../report/wording.ts";
import type { Answer } from "../review/answer/answer.ts";
import { meantBy, type Command } from "./command.ts";
import { dismissalsIn } from "./dismissals.ts";
import { evidenceBlocks } from "./inline-comment.ts";
import type { Message } from "./messages.ts";
import type { PullRequestState } from "./state.ts";

// What we say in reply, as Markdown.

const MAX_WORD_LENGTH = 40;

const HELP = `| Comment | Effect |
| :-- | :-- |
| \`/reticle ask QUESTION\` | Answers from the code. In a finding's thread, or with its id first, it also tests an objection |
| \`/reticle dismiss REASON\` | Dismisses that thread's finding. Elsewhere, give its id first |
| \`/reticle review\` | Reviews what is new, or else looks again. Add \`full\`, \`thorough\` or what to look at |
| \`/reticle pause\`, \`/reticle resume\` | Stops and restarts the reviews of new commits |
| \`/reticle help\` | Shows this |`;

/** For the commands that need no model and no review. */
export function replyToCommand({ name, text }: Command): string | undefined {
  const meant = name === "unknown" && meantBy(text);
  const replies: Partial<Record<Command["name"], string>> = {
    help: HELP,
    pause: "Paused. New commits are not reviewed until `/reticle resume`, or once with `/reticle review`.",
    resume: "Resumed. New commits are reviewed again.",
    ask: text === "" ? "Put the question after the command: `/reticle ask QUESTION`." : undefined,
    unknown:
      `${inlineCode(clip(text, MAX_WORD_LENGTH))} is not a command, so nothing was done.` +
      (meant ? ` Did you mean \`/reticle ${meant}\`?` : `\n\n${HELP}`),
  };
  return replies[name];
}

/** Why a message's dismissals had no effect. A finding's own thread is told of a missing reason when it is published. */
export function replyToDismissals({ comment, thread }: Message, state: PullRequestState): string[] {
  const { findings, retiredIds } = state.memory;
  const ids = findings.map(({ finding }) => finding.id);
  const own = findingOfThread({ thread }, state);
  return dismissalsIn(comment, ids).flatMap(({ id, namesAnId, word }) => {
    const lacksReason = findings.some((each) => each.finding.id === id && isOpen(each));
    if (id !== undefined) return lacksReason && id !== own ? askForReason(id) : [];
    if ((own !== undefined && !namesAnId) || matchingIds(word, retiredIds).length > 0) return [];
    return `Nothing was dismissed. ${namesAnId ? unknownId(word, ids) : "Outside a finding's thread, give its id: `/reticle dismiss ID REASON`."}`;
  });
}

export function findingOfThread(
  { thread }: Pick<Message, "thread">,
  { threads, doubles }: PullRequestState,
): string | undefined {
  return [...threads.values(), ...doubles].find((own) => own.thread.id === thread?.id)?.finding.id;
}

export function askForReason(id: string): string {
  return `Finding ${id} fails the gate, so dismissing it takes a reason: \`/reticle dismiss ${id} REASON\`.`;
}

export function unknownId(word: string, ids: string[]): string {
  const problem = matchingIds(word, ids).length > 1 ? "More than one finding has an id" : "No finding has an id";
  return `${problem} that starts with ${inlineCode(word)}. The summary lists the ids.`;
}

export function renderAnswer({ text, evidence, verdict }: Answer, id: string | undefined, linkTo: LinkTo): string {
  const opening = { holds: "**The finding stands.**", withdrawn: "**Withdrawn.** You are right." };
  return joinBlocks(
    verdict && opening[verdict],
    inertMarkdown(text),
    ...evidenceBlocks(evidence, linkTo),
    verdict === "holds" && `<sub>To close it anyway: ${inlineCode(`/reticle dismiss ${id} REASON`)}</sub>`,
  );
}

/** What came of `/reticle review`. */
export function renderResult(outcome: Outcome, head: string): string {
  if (outcome.kind === "not-reviewed") return `Not reviewed. ${inertAdvice(outcome.reason)}`;
  const { review, delivery } = outcome;
  if ("message" in delivery) return inertAdvice(delivery.message);
  const added = allFindings(review).filter(({ state }) => state === "new").length;
  const result = `Reviewed ${head.slice(0, 7)}: ${added > 0 ? plural(added, "new finding") : "nothing new"}.`;
  const standing = [describeStatus(review), describeResult(review), describeGate(review)];
  return joinBlocks(result, standing.filter(Boolean).join(" "));
}
