/** What `maxChunkTokens` and `maxFileTokens` count in. */
export const BYTES_PER_PACKED_TOKEN = 4;

/** Real tokenizers cut code finer than that, so windows and money use a more careful figure. */
export const BYTES_PER_MODEL_TOKEN = 2.5;

/** The context window of a hosted model of which nothing is known. */
export const DEFAULT_WINDOW_TOKENS = 128_000;

export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

export function packedTokens(bytes: number): number {
  return Math.ceil(bytes / BYTES_PER_PACKED_TOKEN);
}

export function modelTokens(bytes: number): number {
  return Math.ceil(bytes / BYTES_PER_MODEL_TOKEN);
}
