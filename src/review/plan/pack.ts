import type { Strategy } from "../../settings/settings.ts";
import { chooseStrategy, type Choice, type ChoiceInput } from "./auto.ts";
import { chunked } from "./strategies/chunked.ts";
import { mapReduce } from "./strategies/map-reduce.ts";
import { perFile } from "./strategies/per-file.ts";
import { retrieval } from "./strategies/retrieval.ts";
import { singleShot } from "./strategies/single-shot.ts";
import type { Packed, PackingStrategy } from "./strategy.ts";

const STRATEGIES: Record<Strategy, PackingStrategy> = {
  chunked,
  "single-shot": singleShot,
  "per-file": perFile,
  retrieval,
  "map-reduce": mapReduce,
};

export interface Packing extends Packed, Choice, Omit<PackingStrategy, "pack"> {}

export async function pack(input: ChoiceInput): Promise<Packing> {
  const { settings } = input;
  const choice: Choice =
    settings.packing === "auto"
      ? await chooseStrategy(input)
      : { strategy: settings.packing, reason: "Chosen by the packing setting." };
  const strategy = STRATEGIES[choice.strategy];
  const maxFileTokens = choice.maxFileTokens ?? settings.maxFileTokens;
  const packed = await strategy.pack({ ...input, settings: { ...settings, maxFileTokens } });
  return { ...strategy, ...choice, ...packed };
}
