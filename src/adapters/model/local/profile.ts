import type { ModelProfile, Price } from "../../../ports/model.ts";

export const FREE: Price = { costUsd: () => 0, worstCaseUsd: () => 0 };

/** The share of the window that a reply may take. */
const REPLY_SHARE = 1 / 4;

/** A model on the user's own hardware. */
export function localProfile(id: string, contextWindow: number): ModelProfile {
  return { id, contextWindow, maxOutputTokens: Math.floor(contextWindow * REPLY_SHARE), price: FREE, small: true };
}
