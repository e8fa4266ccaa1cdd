import { ReticleError } from "../core/error.ts";
import type { ModelProfiles } from "../ports/model.ts";
import { finderRole, type Settings } from "./settings.ts";

/** The ids of the models that a review would call, and whose price is unknown. */
export function unpricedIn(
  profiles: ModelProfiles,
  { thorough, packing }: Pick<Settings, "thorough" | "packing">,
  verify = true,
): string[] {
  const inUse = [
    profiles[finderRole({ thorough })],
    verify ? profiles.verify : undefined,
    packing === "map-reduce" ? profiles.triage : undefined,
    packing === "retrieval" ? profiles.embed : undefined,
  ];
  return [...new Set(inUse.flatMap((model) => (model && !model.price ? [model.id] : [])))];
}

/** A limit on money cannot be kept with a model of unknown price. */
export function priceRefusal(limit: "maxCostUsd" | "A budget", unpriced: string[]): ReticleError | undefined {
  if (unpriced.length === 0) return undefined;
  const entries = unpriced.map((id) => `${JSON.stringify(id)}: { input: USD, output: USD }`).join(", ");
  return new ReticleError(
    "price-unknown",
    `${limit} is set, but no price is known for ${unpriced.join(" and ")}. ` +
      `Add to the settings, in USD per million tokens: modelPrices: { ${entries} }`,
  );
}
