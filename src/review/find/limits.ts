/** The diff may fill this much of the room; the rest is kept for context. */
const DIFF_SHARE = 0.85;

// Studies of review models agree that the enclosing function helps and that whole files hurt.
const CONTEXT_BASE_BYTES = 2500;
const CONTEXT_PER_DIFF_BYTE = 0.33;
const MAX_CONTEXT_BYTES = 60_000;

/** Headings, fences and the notes of a thorough review. */
const FRAME_BYTES = 600;

export const SUMMARY_OUTPUT = { wanted: 4000, floor: 600 };
export const MAX_FINDER_LOOKUP_BYTES = 40_000;

export function diffRoomBytes(roomBytes: number): number {
  return Math.floor((roomBytes - FRAME_BYTES) * DIFF_SHARE);
}

/** What is left of the room once the diff is in. */
export function spareBytes(roomBytes: number, diffBytes: number): number {
  return Math.max(0, roomBytes - FRAME_BYTES - diffBytes);
}

export function contextBytes(roomBytes: number, diffBytes: number): number {
  const wanted = Math.min(MAX_CONTEXT_BYTES, CONTEXT_BASE_BYTES + diffBytes * CONTEXT_PER_DIFF_BYTE);
  return Math.floor(Math.min(wanted, spareBytes(roomBytes, diffBytes)));
}
