import { byteLength } from "../../core/tokens.ts";
import { renderExcerpt, type Excerpt } from "./excerpt.ts";
import type { answerLookup } from "./lookups.ts";

type LookupAnswer = Awaited<ReturnType<typeof answerLookup>>;

/** The code put before a model in one conversation: bounded, and no line of it twice. */
export interface ShownCode {
  add(heading: string, excerpts: Excerpt[]): void;
  addAnswer(answer: LookupAnswer): void;
  freeBytes(): number;
  text(): string;
}

export function createShownCode(maxBytes: number): ShownCode {
  const shown: Excerpt[] = [];
  const blocks: string[] = [];
  let freeBytes = maxBytes;

  const render = (excerpt: Excerpt): string => {
    const place = `${excerpt.path}:${excerpt.startLine}-${excerpt.endLine}`;
    if (shown.some((earlier) => covers(earlier, excerpt))) return `${place} is shown above.`;
    const text = renderExcerpt(excerpt);
    if (byteLength(text) > freeBytes) return `${place} is left out for lack of room.`;
    shown.push(excerpt);
    freeBytes -= byteLength(text);
    return text;
  };
  const addBlock = (heading: string, excerpts: Excerpt[], note = ""): void => {
    freeBytes -= byteLength(heading + note);
    blocks.push([`### ${heading}`, ...excerpts.map(render), note].join("\n").trimEnd());
  };

  return {
    add: (heading, excerpts) => (excerpts.length > 0 ? addBlock(heading, excerpts) : undefined),
    addAnswer: ({ lookup, excerpts, note }) =>
      addBlock(`${lookup.kind} ${JSON.stringify(lookup.query)}`, excerpts, note),
    freeBytes: () => Math.max(0, freeBytes),
    text: () => blocks.join("\n\n"),
  };
}

function covers(outer: Excerpt, inner: Excerpt): boolean {
  return (
    outer.path === inner.path &&
    outer.side === inner.side &&
    outer.startLine <= inner.startLine &&
    inner.endLine <= outer.endLine
  );
}
