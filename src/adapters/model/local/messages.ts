import type { Call } from "../endpoint.ts";

/** Many chat templates insist that roles alternate, so the shared text opens the one user message. */
export function userMessage({ shared, user }: Call): string {
  return shared ? `${shared}\n\n${user}` : user;
}
