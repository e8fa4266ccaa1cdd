import { createCodebase, type Codebase } from "../../code/context/codebase.ts";
import { renderExcerpt } from "../../code/context/excerpt.ts";
import { answerLookup } from "../../code/context/lookups.ts";
import { redactDiffs, redactingSource, redactText } from "../../code/secrets/redact.ts";
import type { Change } from "../../core/change.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { Lookup } from "../../core/lookup.ts";
import type { Unread } from "../../core/report.ts";
import { byteLength } from "../../core/tokens.ts";
import type { Model, ModelProfile, Reply, ReplyFormat } from "../../ports/model.ts";
import type { Source } from "../../ports/source.ts";
import { fitOutput, promptRoomBytes } from "../../review/prompt/token-limits.ts";
import { triage } from "../../review/triage/triage.ts";
import type { Settings } from "../../settings/settings.ts";

export const OUTPUT_TOKENS = { wanted: 32_000, floor: 1000 };
const MAX_MESSAGE_BYTES = 4000;
const MAX_LOOKUPS = 20;
const LOOKUP_BYTES = { most: 32_000, least: 1000 };

/** Lockfiles and generated code stay in, as in any plain diff. What is secret, or what the user filters out, does not. */
const WITHHELD: Unread["reason"][] = ["secret-file", "filtered", "binary", "no-content", "too-large", "unreadable"];

export const HOW_TO_LOOK_UP = `You can read the repository. List up to ${MAX_LOOKUPS} \`lookups\`, and you will be \
asked again with the results. \`read\` takes a path or \`path:first-last\`, and \`read-base\` gives the same as it was \
before the change. \`search\` takes literal text; \`definition\` and \`references\` take a name. An empty list makes \
your answer final.`;

/** A change as the baselines and the judge may see it: its two trees, with secrets masked. */
export interface MaskedChange {
  /** A section of a prompt. */
  messages: string;
  codebase: Codebase;
  withheld: Map<string, Unread>;
}

export async function maskChange(change: Change, source: Source, settings: Settings): Promise<MaskedChange> {
  const { unread } = await triage(change.files, settings, source);
  const withheld = new Map([...unread].filter(([, { reason }]) => WITHHELD.includes(reason)));
  const shown = change.files.filter(({ path }) => !withheld.has(path));
  const messages = fitBytes(await redactText(change.commitMessages.join("\n\n")), MAX_MESSAGE_BYTES);
  return {
    messages: section("The commit messages", "messages", messages),
    codebase: createCodebase(redactingSource(source, change.files), await redactDiffs(shown, source)),
    withheld,
  };
}

export function promptBytesOf(profile: ModelProfile): number {
  return promptRoomBytes(profile, fitOutput(profile, OUTPUT_TOKENS));
}

/** What these lookups find, within about `maxBytes` for them all. */
export async function lookUp(codebase: Codebase, lookups: Lookup[], maxBytes: number): Promise<string> {
  const nearPath = codebase.files[0]?.path ?? "";
  const options = { nearPath, maxBytes: Math.min(LOOKUP_BYTES.most, Math.floor(maxBytes / lookups.length)) };
  const answers = new Set<string>();
  for (const lookup of lookups) {
    const { excerpts, note = "" } = await answerLookup(codebase, lookup, options);
    answers.add(joinSections([...excerpts.map(renderExcerpt), note && `${lookup.kind} ${lookup.query}: ${note}`]));
  }
  return joinSections([...answers]);
}

export interface Conversation<Value> {
  model: Model;
  profile: ModelProfile;
  codebase: Codebase;
  system: string;
  prompt: string;
  /** `isLast`: a reply that only asks for code will not do. */
  format: (isLast: boolean) => ReplyFormat<Value>;
  /** Of lookups. */
  rounds: number;
  signal?: AbortSignal;
}

/** Asks again with the code that the model wants, until it wants none or the rounds or its window run out. */
export async function converse<Value extends { lookups: Lookup[]; summary?: string }>(
  conversation: Conversation<Value>,
): Promise<Reply<Value>> {
  const { model, profile, codebase, system, prompt, format, rounds, signal } = conversation;
  const request = { system, outputTokens: fitOutput(profile, OUTPUT_TOKENS), signal };
  if (rounds === 0) return model.ask({ ...request, user: prompt, format: format(true) });

  const history: string[] = [];
  for (let left = rounds; ; left--) {
    // Half of the free room, so that a later round has some too.
    const maxBytes = (promptBytesOf(profile) - byteLength(system + prompt + history.join(""))) / 2;
    const isLast = left === 0 || maxBytes < MAX_LOOKUPS * LOOKUP_BYTES.least;
    const ending = isLast ? "No lookups are left. Give your final answer." : `Rounds of lookups left: ${left}.`;
    const user = joinSections([...history, ending]);
    const reply = await model.ask({ ...request, shared: prompt, user, format: format(isLast) });
    if (!reply.ok || isLast || reply.value.lookups.length === 0) return reply;

    const lookups = reply.value.lookups.slice(0, MAX_LOOKUPS);
    history.push(
      section("Your notes", "notes", reply.value.summary ?? ""),
      section("You asked for", "lookups", lookups.map(({ kind, query }) => `${kind} ${query}`).join("\n")),
      section("The results", "code", await lookUp(codebase, lookups, maxBytes)),
    );
  }
}
