import * as z from "zod";
import { SEVERITIES } from "../../core/finding.ts";
import type { ReplyFormat } from "../../ports/model.ts";
import { citations, filledText, hints, lookups, toJsonSchema, word, yesOrNo } from "../prompt/reply-format.ts";

const Verdict = z.object({
  explanation: z.string().catch(""),
  lookups,
  grounded: yesOrNo,
  impactConfirmed: yesOrNo,
  fixValid: yesOrNo.catch(false),
  severity: word(SEVERITIES).nullable().catch(null),
  evidence: citations,
  sameAs: filledText.nullable().catch(null),
  differentFrom: hints(filledText),
});

/** A model that asks for code, or refutes a claim, may leave the questions that follow unanswered. */
const Answer = Verdict.partial({ grounded: true, impactConfirmed: true });
export type Answer = z.infer<typeof Answer>;

function formatOf(name: string, asked: z.ZodType, isFinal: (answer: Answer) => boolean): ReplyFormat<Answer> {
  const read = (json: unknown): Answer | undefined => {
    const answer = Answer.safeParse({ explanation: Object(json).reasoning, ...Object(json) }).data;
    return answer && (answer.lookups.length > 0 || isFinal(answer)) ? answer : undefined;
  };
  return { name, jsonSchema: toJsonSchema(asked), read };
}

export function verdictFormat(brief: boolean): ReplyFormat<Answer> {
  const asked = brief
    ? Verdict.pick({ explanation: true, grounded: true, impactConfirmed: true, fixValid: true })
    : Verdict;
  return formatOf(
    "verify",
    asked,
    ({ grounded, impactConfirmed }) => grounded === false || (grounded === true && impactConfirmed !== undefined),
  );
}

export function recheckFormat(): ReplyFormat<Answer> {
  const asked = Verdict.pick({ explanation: true, lookups: true, grounded: true });
  return formatOf("recheck", asked, ({ grounded }) => grounded !== undefined);
}
