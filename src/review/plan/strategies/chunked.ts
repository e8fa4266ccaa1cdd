import { fillPasses } from "../fill.ts";
import type { PackingStrategy } from "../strategy.ts";

export const chunked: PackingStrategy = {
  blindSpot: "Bugs that span files in different passes, and whatever lies beyond maxChunks passes.",
  pack: ({ ranked, limits }) => fillPasses(ranked, limits),
};
