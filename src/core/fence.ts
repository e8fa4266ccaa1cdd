import { shortHash } from "./text.ts";

/**
 * Marks text as data in a prompt. The tag holds a hash of the text, so the text cannot contain its own closing tag,
 * and the same text gives the same prompt, which the reply cache needs.
 */
export function fence(label: string, text: string): string {
  const tag = `${label}-${shortHash(text).slice(0, 10)}`;
  return `<${tag}>\n${text.replace(/\n$/, "")}\n</${tag}>`;
}

/** A headed, fenced part of a prompt; nothing when there is no text. */
export function section(heading: string, label: string, text: string): string {
  return text.trim() === "" ? "" : `## ${heading}\n${fence(label, text)}`;
}

export function joinSections(sections: string[]): string {
  return sections.filter((text) => text !== "").join("\n\n");
}

/** The start of the text, within `maxBytes`, saying so if it was cut. */
export function fitBytes(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const notice = "\n[cut for length]";
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, maxBytes - notice.length)));
  return text.slice(0, read) + notice;
}
