import type { Model, Models } from "../ports/model.ts";
import { redactText } from "../code/secrets/redact.ts";

/** A model can piece together a secret that masking missed in its input, and what it writes gets published. */
export function maskingReplies(models: Models): Models {
  const masking = (model: Model): Model => ({
    async ask(request) {
      const reply = await model.ask(request);
      return reply.ok ? { ...reply, value: await maskTexts(reply.value) } : reply;
    },
  });
  const { review, verify, triage, deep } = models;
  return { ...models, review: masking(review), verify: masking(verify), triage: masking(triage), deep: masking(deep) };
}

/** These must match the repository, and are replaced by its own masked lines before anyone sees them. */
const LOOKED_UP_FIELDS = new Set(["quote", "path", "query"]);

async function maskTexts<Value>(value: Value): Promise<Value> {
  if (typeof value === "string") return (await redactText(value)) as Value;
  if (Array.isArray(value)) return (await Promise.all(value.map(maskTexts))) as Value;
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).map(async ([key, field]: [string, unknown]) => [
    key,
    LOOKED_UP_FIELDS.has(key) ? field : await maskTexts(field),
  ]);
  return Object.fromEntries(await Promise.all(fields)) as Value;
}
