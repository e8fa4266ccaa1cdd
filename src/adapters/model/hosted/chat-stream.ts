import { at, isObject, parseJson } from "../../../core/json.ts";

export function isEventStream(body: string): boolean {
  return /^\s*(?:data|event|id|retry)?:/.test(body);
}

/** Some chat servers stream although they were not asked to. This gives the answer that they should have sent. */
export function joinChatStream(body: string): string {
  const events = body
    .split(/\r?\n/)
    .filter((line) => line.startsWith("data:"))
    .map((line) => parseJson(line.slice("data:".length)))
    .filter(isObject);
  const last = (...path: (string | number)[]): unknown => events.map((event) => at(event, ...path)).findLast(Boolean);
  const joined = (field: string): string =>
    events
      .map((event) => at(event, "choices", 0, "delta", field) ?? at(event, "choices", 0, "message", field))
      .filter((text) => typeof text === "string")
      .join("");

  const message = { role: "assistant", content: joined("content"), refusal: joined("refusal") || null };
  const choice = { index: 0, message, finish_reason: last("choices", 0, "finish_reason") };
  const error = last("error") ?? last("choices", 0, "error");
  return JSON.stringify({ choices: [choice], usage: last("usage"), error });
}
