import * as z from "zod";
import { CATEGORIES, SEVERITIES, type Finding, type Reproduction } from "../core/finding.ts";
import type { Closure } from "./memory.ts";

// A finding as pull requests and local memory store it. A later release may add fields and values, so each value that
// is not known is read as the one that loses least.

// Ids end up in addresses and in Markdown.
export const id = z.string().regex(/^[0-9a-z][\w-]{0,63}$/);
const line = z.int().min(0);
const side = z.enum(["LEFT", "RIGHT"]).catch("RIGHT");
const lines = { path: z.string(), startLine: line, endLine: line, snippet: z.string() };

const reproduction: z.ZodType<Reproduction> = z.object({
  status: z.enum(["reproduced", "not-reproduced", "inconclusive"]).catch("inconclusive"),
  test: z.object({ path: z.string(), content: z.string() }).nullable(),
  output: z.string(),
  symptom: z.string().optional(),
  control: z.enum(["base", "suggestion", "fix"]).optional().catch(undefined),
  suggestionPasses: z.boolean().optional(),
  cause: z.string().optional(),
});

export const evidence = z.array(z.object({ ...lines, side: side.optional() }));

const storedFinding = z.object({
  ...lines,
  id,
  side,
  origin: z.enum(["model", "check"]).catch("model"),
  state: z.literal("standing").catch("standing"),
  ruleId: z.string(),
  title: z.string(),
  message: z.string(),
  severity: z.enum(SEVERITIES).catch("critical"),
  category: z.enum(CATEGORIES).catch("correctness"),
  confidence: z.number(),
  suggestion: z.string().nullable(),
  evidence,
  inDiff: z.boolean(),
  // The first release refuses a record with any other proof, and would post its finding again.
  proof: z.enum(["confirmed", "latent", "unchecked"]).catch("confirmed"),
  unsettled: z.literal(true).optional().catch(undefined),
  likelihood: z.number().nullable().catch(null),
  reproduction: reproduction.optional().catch(undefined),
  copy: z.object({ index: line, count: line }).optional().catch(undefined),
  digest: z.string().optional().catch(undefined),
  symptoms: z
    .array(z.object({ title: z.string(), message: z.string(), path: z.string(), startLine: line }))
    .optional()
    .catch(undefined),
});

export const finding = z.preprocess(
  (value) =>
    (value as Partial<Finding> | null)?.proof === "unsettled" ? { ...(value as Finding), unsettled: true } : value,
  storedFinding,
);
type StoredFinding = z.infer<typeof finding>;

export function fromStored({ unsettled, ...stored }: StoredFinding): Finding {
  return unsettled ? { ...stored, proof: "unsettled" } : stored;
}

export function toStored(value: Finding): StoredFinding {
  return finding.parse(value);
}

export const closure: z.ZodType<Closure> = z.object({
  status: z.enum(["fixed", "refuted", "dismissed"]),
  by: z.string(),
  reason: z.string(),
});
