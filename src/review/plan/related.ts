import { posix } from "node:path";
import type { Piece } from "./pass.ts";
import { kindOf } from "./rank.ts";

/** Bounds the search in a change to thousands of packages with the same layout. */
const MAX_NAMESAKES = 50;

/** The files of one folder, each source file followed by its tests. */
export type Group = Piece[][];

/** Keeps the ranking: a group stands where its best file stood. */
export function groupRelated(ranked: Piece[]): Group[] {
  const groups = new Map<string, Group>();
  const subjects = new Map<string, Piece[][]>();

  for (const piece of ranked) {
    const path = pathOf(piece);
    const kind = kindOf(path);
    const subject = kind === "test" ? closestTo(path, subjects.get(stemOf(path)) ?? []) : undefined;
    if (subject) {
      subject.push(piece);
      continue;
    }
    const withTests = [piece];
    append(groups, `${kind} ${posix.dirname(path)}`, withTests);
    if (kind === "source") append(subjects, stemOf(path), withTests);
  }
  return [...groups.values()];
}

function pathOf(piece: Piece | undefined): string {
  return piece?.diffs[0]?.path ?? "";
}

/** `cart` for `src/cart.ts`, `cart.test.ts`, `test_cart.py`, `cart_spec.rb` and `CartTest.java`. */
function stemOf(path: string): string {
  const [name = ""] = posix.basename(path).split(".");
  return name.replace(/^test_|[_-](test|spec)s?$|(Tests?|IT|Spec)$/, "").toLowerCase();
}

/** Many folders have an `index`: a test goes to the namesake with the most folders in common. */
function closestTo(testPath: string, namesakes: Piece[][]): Piece[] | undefined {
  const folders = new Set(posix.dirname(testPath).split("/"));
  let best: Piece[] | undefined;
  let mostShared = -1;
  for (const namesake of namesakes.slice(0, MAX_NAMESAKES)) {
    const shared = pathOf(namesake[0])
      .split("/")
      .filter((folder) => folders.has(folder)).length;
    if (shared > mostShared) [best, mostShared] = [namesake, shared];
  }
  return best;
}

function append<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
