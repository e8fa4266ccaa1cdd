export type ErrorCode =
  | "usage"
  | "settings"
  | "untrusted-endpoint"
  | "credentials"
  | "git"
  | "bad-diff"
  | "too-large"
  | "price-unknown"
  | "over-cap"
  | "model-unavailable"
  | "forge"
  | "sandbox"
  | "storage"
  | "interrupted";

/** A refusal. Its message names the cause and the cure; programs branch on `code`, which may gain values. */
export class ReticleError extends Error {
  override readonly name = "ReticleError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For `catch`: what the forge cannot tell becomes undefined; an interruption, or a fault of ours, still rejects. */
export function unlessForgeFails(error: unknown): undefined {
  if (error instanceof ReticleError && error.code === "forge") return undefined;
  throw error;
}
