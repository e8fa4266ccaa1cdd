import { ReticleError } from "../core/error.ts";
import type { CommitStatus, Forge, Write } from "../ports/forge.ts";

export const MAX_ATTEMPTS = 3;

/** A write that the publication cannot do without. */
export class WriteFailed extends ReticleError {
  /** The token may not write. */
  readonly forbidden: boolean;

  constructor(what: string, write: Exclude<Write, { outcome: "done" }>) {
    const forbidden = write.outcome === "rejected" && write.reason === "forbidden";
    const cure = forbidden ? "The token needs permission to write to pull requests." : "Run the review again.";
    super("forge", `${what} could not be written: ${write.message.replace(/\.?$/, ".")} ${cure}`);
    this.forbidden = forbidden;
  }
}

/** For a write that does no harm when it is made twice. */
export async function retryWrite(write: () => Promise<Write>): Promise<Write> {
  for (let attempt = 1; ; attempt++) {
    const result = await write();
    if (result.outcome !== "unknown" || attempt === MAX_ATTEMPTS) return result;
  }
}

/**
 * Resolves to the forge's refusal, if any: a token may well be without the right to set statuses. Rejects after a
 * failure that may pass, since a status must not be missing or out of date by accident.
 */
export async function setStatus(forge: Forge, head: string, status: CommitStatus): Promise<string | undefined> {
  const write = await retryWrite(() => forge.setStatus(head, status));
  if (write.outcome === "done") return undefined;
  if (write.outcome === "unknown" || write.reason === "rate-limited") throw new WriteFailed("The commit status", write);
  return write.message;
}
