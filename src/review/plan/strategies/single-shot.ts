import { ReticleError } from "../../../core/error.ts";
import { plural } from "../../../core/text.ts";
import { packedTokens } from "../../../core/tokens.ts";
import { fillPasses } from "../fill.ts";
import { totalBytes } from "../pass.ts";
import type { PackingStrategy } from "../strategy.ts";

export const singleShot: PackingStrategy = {
  blindSpot: "Size: a change that does not fit one pass is refused.",
  pack({ ranked, limits }) {
    const bytes = totalBytes(ranked);
    if (bytes <= limits.passBytes) return fillPasses(ranked, limits);

    const bound = limits.passBytes < limits.windowBytes ? "maxChunkTokens" : "the model's window";
    throw new ReticleError(
      "too-large",
      `single-shot needs the change in one pass, but it has ${plural(packedTokens(bytes), "token")} and ${bound} ` +
        `allows ${plural(packedTokens(limits.passBytes), "token")}. Use packing chunked, per-file, retrieval or map-reduce.`,
    );
  },
};
