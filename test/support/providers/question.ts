import { onTestFinished } from "vitest";
import { DEFAULT_SETTINGS } from "../../../src/settings/settings.ts";
import { openModels } from "../../../src/adapters/model/open.ts";

export const FORMAT = {
  name: "find",
  jsonSchema: {
    type: "object",
    properties: { answer: { type: "string" } },
    required: ["answer"],
    additionalProperties: false,
  },
  read: (json) => (typeof json?.answer === "string" ? (json.answer as string) : undefined),
};

/** The smallest request that a model can be asked. */
export function question(fields = {}) {
  return { system: "SYSTEM", user: "ONE-OFF", format: FORMAT, outputTokens: { wanted: 4000, floor: 1000 }, ...fields };
}

/** Opens the models for one test, without the reply cache unless asked. */
export async function open(settings, options = {}) {
  const defaults = { env: {}, untrustedPrices: [], cache: false };
  const models = (await openModels({ ...defaults, settings: { ...DEFAULT_SETTINGS, ...settings }, ...options }))!;
  onTestFinished(() => models.close());
  return models;
}
