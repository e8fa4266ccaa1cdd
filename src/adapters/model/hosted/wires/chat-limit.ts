import type { Dialect } from "../request.ts";
import type { JsonObject } from "../../../../core/json.ts";

type LimitName = "max_tokens" | "max_completion_tokens";

/** Chat servers know the output limit by one of two names, and some refuse the other. */
export function nameOutputLimit(body: JsonObject, usual: LimitName, { otherLimitName }: Dialect): JsonObject {
  const { max_tokens: older, max_completion_tokens: newer, ...rest } = body;
  const other = usual === "max_tokens" ? "max_completion_tokens" : "max_tokens";
  return { ...rest, [otherLimitName ? other : usual]: older ?? newer };
}
