/** What became of a finding, written under the marker of its comment. */
export type Mark = "fixed" | "dismissed";

const MARKS: Mark[] = ["fixed", "dismissed"];
const tagOf = (mark: Mark): string => `<!-- reticle:${mark} -->`;

export function readMark(body: string): Mark | undefined {
  const second = body.split("\n", 2)[1]?.trimEnd();
  return MARKS.find((mark) => second === tagOf(mark));
}

export function withMark(body: string, mark: Mark, note: string): string {
  const [marker, ...rest] = body.split("\n");
  return [marker, tagOf(mark), "", note, "", ...rest].join("\n");
}
