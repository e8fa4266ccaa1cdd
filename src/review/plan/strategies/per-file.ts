import { BYTES_PER_PACKED_TOKEN } from "../../../core/tokens.ts";
import { keepFirst, passesFor } from "../fill.ts";
import { leaveOut } from "../pass.ts";
import { splitPiece } from "../split.ts";
import type { PackingStrategy } from "../strategy.ts";

export const perFile: PackingStrategy = {
  blindSpot: "Bugs that span files, and the lines of a file beyond maxFileTokens.",
  pack({ ranked, limits, settings }) {
    const maxFileBytes = (settings.maxFileTokens ?? Infinity) * BYTES_PER_PACKED_TOKEN;
    const files = ranked.slice(0, limits.maxPasses).map((piece) => splitPiece(piece, maxFileBytes));
    const read = files.flatMap((parts) => parts.slice(0, 1));
    const beyondCap = files.flatMap((parts) => parts.slice(1));

    const { passes, leftOut } = keepFirst(
      read.flatMap((piece) => passesFor(piece, limits)),
      limits.maxPasses,
    );
    return {
      passes,
      leftOut: [
        ...leftOut,
        ...leaveOut(beyondCap, { outcome: "skipped", reason: "max-file-tokens" }),
        ...leaveOut(ranked.slice(limits.maxPasses), { outcome: "skipped", reason: "max-chunks" }),
      ],
    };
  },
};
