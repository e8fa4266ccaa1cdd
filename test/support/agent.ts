import { readFileSync } from "node:fs";
import { bugFinder } from "./bug-finder.ts";

/** What an agent replies to a task, knowing only its file. Handlers are those of `startModelServer`. */
export function replyTo({ kind, request }, handlers = {}) {
  const handler = { ...bugFinder({ reword: false }), rank: { ranking: [] }, ...handlers }[kind];
  const user = readFileSync(request, "utf8").split("\n# Material\n")[1];
  return typeof handler === "function" ? handler({ user }) : handler;
}
