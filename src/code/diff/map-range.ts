import type { FileDiff, LineRange, Side } from "../../core/change.ts";
import { linesOf } from "./hunk.ts";
import { existsOn, numberOn, otherSide } from "./sides.ts";

/** Neighbouring changed lines, on the side we come from and on the other. The ends are exclusive. */
interface Block {
  start: number;
  end: number;
  otherStart: number;
  otherEnd: number;
}

/**
 * Where these lines are on the other side. Replaced lines map to what replaced them, and lines that are gone to the
 * line after the gap. `touched`: one of them changed, or lines came or went between them.
 */
export function mapRange(file: FileDiff, [first, last]: LineRange, from: Side): { range: LineRange; touched: boolean } {
  let [start, end] = [first, last];
  let touched = false;
  for (const block of changedBlocks(file, from)) {
    if (block.start > last) break;
    const shift = block.otherEnd - block.end;
    if (block.start <= first) start = first < block.end ? block.otherStart : first + shift;
    end = last < block.end ? block.otherEnd - 1 : last + shift;
    touched ||= block.end > first;
  }
  return { range: [start, Math.max(start, end)], touched };
}

function* changedBlocks(file: FileDiff, side: Side): Generator<Block> {
  // A notebook's outputs move its lines too.
  for (const hunk of file.jsonHunks?.length ? file.jsonHunks : file.hunks) {
    let block: Block | undefined;
    for (const line of linesOf(hunk)) {
      if (line.marker === " ") {
        if (block) yield block;
        block = undefined;
        continue;
      }
      const [start, otherStart] = [numberOn(side, line), numberOn(otherSide(side), line)];
      block ??= { start, end: start, otherStart, otherEnd: otherStart };
      if (existsOn(side, line)) block.end++;
      else block.otherEnd++;
    }
    if (block) yield block;
  }
}
