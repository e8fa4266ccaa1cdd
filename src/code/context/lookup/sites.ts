import type { LineRange } from "../../../core/change.ts";
import { declarationsAround, type Outline } from "../../syntax/declaration.ts";
import type { Codebase } from "../codebase.ts";
import { bytesOfExcerpt, type Excerpt } from "../excerpt.ts";
import { excerptAround } from "../fit.ts";
import type { Hit } from "../hits.ts";
import { remotenessOf } from "../paths.ts";
import { shows } from "./answer.ts";

const MAX_SHOWN = 8;
const MAX_FILES_PARSED = 8;
/** One site may take at most this part of the room while as many others wait. */
const SHARES = 4;
const MIN_SITE_BYTES = 500;
const MARGIN_LINES = 3;

export interface Sites {
  excerpts: Excerpt[];
  unshown: Hit[];
}

/** Shows ranked hits of `text`, each in its enclosing unit, until the room is used up. `skip` can rule one out by its file's outline. */
export async function showSites(
  codebase: Codebase,
  hits: Hit[],
  text: string,
  maxBytes: number,
  skip?: (hit: Hit, outline: Outline) => boolean,
): Promise<Sites> {
  const excerpts: Excerpt[] = [];
  const unshown: Hit[] = [];
  const opened = new Set<string>();
  let room = maxBytes;

  for (const [index, hit] of hits.entries()) {
    if (shows(excerpts, hit.path, hit.line)) continue;
    const isFull = excerpts.length === MAX_SHOWN || (excerpts.length > 0 && room < MIN_SITE_BYTES);
    if (!opened.has(hit.path) && (isFull || opened.size === MAX_FILES_PARSED)) {
      unshown.push(hit);
      continue;
    }
    opened.add(hit.path);
    const file = await codebase.open(hit.path, "RIGHT");
    // What matched may have been a secret, which the file as we read it no longer holds.
    if (!file?.lines[hit.line - 1]?.includes(text)) continue;
    const outline = await file.outline();
    if (skip?.(hit, outline)) continue;

    const { focus, share } = allot(hit, hits.slice(index + 1), outline);
    const limits = { maxBytes: Math.min(room, Math.max(MIN_SITE_BYTES, room * share)), marginLines: MARGIN_LINES };
    const excerpt = isFull ? undefined : excerptAround(file, outline, focus, limits);
    if (excerpt) {
      excerpts.push(excerpt);
      room -= bytesOfExcerpt(excerpt);
    } else {
      unshown.push(hit);
    }
  }
  return { excerpts, unshown: unshown.filter(({ path, line }) => !shows(excerpts, path, line)) };
}

/** Hits in one function are shown together. Tests take no room from the product's own code, only what it leaves. */
function allot(hit: Hit, waiting: Hit[], outline: Outline): { focus: LineRange; share: number } {
  const unit = declarationsAround(outline, [hit.line, hit.line]).findLast(
    ({ kind, name }) => kind === "function" && name !== "",
  );
  const mates = waiting.filter(
    ({ path, line }) => path === hit.path && line > hit.line && line <= (unit?.lastLine ?? 0),
  );
  const rivals = waiting
    .slice(0, MAX_SHOWN)
    .filter((other) => !mates.includes(other) && remotenessOf(other.path) <= remotenessOf(hit.path));
  const weight = mates.length > 0 ? 2 : 1;
  return {
    focus: [hit.line, mates.at(-1)?.line ?? hit.line],
    share: weight / Math.min(SHARES, weight + rivals.length),
  };
}
