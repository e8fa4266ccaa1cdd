import * as z from "zod";
import { isObject } from "../../core/json.ts";
import type { ReplyFormat } from "../../ports/model.ts";
import {
  citations,
  filledText,
  hints,
  lookups,
  respell,
  severity,
  toJsonSchema,
  yesOrNo,
} from "../prompt/reply-format.ts";

/** Models also write "none" for null. */
const textOrNull = filledText
  .refine((text) => !/^(?:none|null|nothing|no|false|n\/a|not applicable|-)\.?$/i.test(text))
  .nullable()
  .catch(null);

const Verdict = z.object({
  explanation: z.string().catch(""),
  lookups,
  grounded: yesOrNo,
  impactConfirmed: yesOrNo,
  restsOn: textOrNull,
  correction: z.object({ title: filledText, message: filledText }).nullable().catch(null),
  fixValid: yesOrNo.catch(false),
  severity: severity.nullable().catch(null),
  evidence: citations,
  sameAs: filledText.nullable().catch(null),
  differentFrom: hints(filledText),
});

/** Asked for only beside facts: the number of the one that covers the claim. */
const Covered = z.object({
  coveredBy: z
    .preprocess((value) => Number(/^\D{0,9}?(\d+)\b/.exec(String(value))?.[1]), z.int().nullable())
    .catch(null),
});

/** A model that asks for code, or refutes a claim, may leave the questions that follow unanswered. */
const VerifierReply = Verdict.partial({ grounded: true, impactConfirmed: true }).extend(Covered.shape);
export type VerifierReply = z.infer<typeof VerifierReply>;

const spell = respell(VerifierReply, { explanation: ["reasoning", "reason"], grounded: ["isgrounded"] });

/** A list or an object around one verdict is only wrapping. */
function unwrap(json: unknown): unknown {
  const [only, ...others] = isObject(json) || Array.isArray(json) ? Object.values<unknown>(json) : [];
  return others.length === 0 && typeof only === "object" && !("lookups" in spell(json)) ? unwrap(only) : json;
}

function formatOf(
  name: string,
  asked: z.ZodType,
  isFinal: (answer: VerifierReply) => boolean,
): ReplyFormat<VerifierReply> {
  return {
    name,
    jsonSchema: toJsonSchema(asked),
    read(json) {
      const answer = VerifierReply.safeParse(spell(unwrap(json))).data;
      return answer && (answer.lookups.length > 0 || isFinal(answer)) ? answer : undefined;
    },
    isAllClear: ({ grounded, impactConfirmed }) => grounded === false || impactConfirmed === false,
  };
}

export function verdictFormat(brief: boolean, withFacts = false): ReplyFormat<VerifierReply> {
  const asked = brief
    ? Verdict.pick({ explanation: true, grounded: true, impactConfirmed: true, fixValid: true })
    : Verdict;
  return formatOf(
    "verify",
    withFacts ? z.object({ ...asked.shape, ...Covered.shape }) : asked,
    ({ grounded, impactConfirmed }) => grounded === false || (grounded === true && impactConfirmed !== undefined),
  );
}

export function recheckFormat(): ReplyFormat<VerifierReply> {
  const asked = Verdict.pick({ explanation: true, lookups: true, grounded: true });
  return formatOf("recheck", asked, ({ grounded }) => grounded !== undefined);
}
