import type { Random } from "./mutate.ts";

export interface Target {
  generate(random: Random): Buffer;
  /** Throws if the input was mishandled. The result says whether it was read or refused. */
  check(input: Buffer): "read" | "refused";
}
