import type { Secret } from "./mask.ts";
import { findByPattern } from "./patterns.ts";
import { findPrivateKeys } from "./private-keys.ts";
import { findVendorTokens } from "./tokens.ts";

/** Everything that may be a secret. But for the rows of a private key, what is found depends on its own line alone. */
export async function findSecrets(text: string): Promise<Secret[]> {
  return [...findPrivateKeys(text), ...(await findVendorTokens(text)), ...findByPattern(text)];
}
