import { createHash } from "node:crypto";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** Git calls a file binary if there is a zero this near its start. */
const SNIFFED_BYTES = 8000;

/** UTF-8, unless a byte-order mark says otherwise. The mark is left off, and bad bytes become U+FFFD. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** For what is read as bytes. Without a byte-order mark they stay as they are, so that none is lost. */
export function toUtf8(bytes: Uint8Array): Buffer {
  return getBOMEncoding(bytes)
    ? Buffer.from(decodeText(bytes))
    : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** A file's text; undefined for a binary. */
export function textOf(bytes: Uint8Array | undefined): string | undefined {
  return !bytes || decodeText(bytes.subarray(0, SNIFFED_BYTES)).includes("\0") ? undefined : decodeText(bytes);
}

/** What git stores in place of a file that is kept in Git LFS. */
export function isLfsPointer(text: string): boolean {
  return /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:[\w.-]+ \S+\r?\n)*?oid \w+:\w+\r?\nsize \d+\s*$/.test(
    text,
  );
}

/** Lines as git counts them: only LF ends one. The CR of a CRLF is left off. */
export function splitLines(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** At most `maxLength` UTF-16 units, ending in an ellipsis if cut. */
export function clip(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, Math.max(0, maxLength - 1)).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${count === 1 ? noun : nouns}`;
}

export function formatUsd(usd: number): string {
  return `$${usd.toFixed(usd === 0 || usd >= 0.1 ? 2 : 4)}`;
}

/** Twelve hex digits that depend on the parts alone. */
export function shortHash(...parts: (string | number)[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 12);
}
