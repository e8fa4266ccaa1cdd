import type { Declaration } from "../../syntax/declaration.ts";

const MAX_LISTED = 60;

/** A table of contents for what did not fit, by which a model can ask for the part that it needs. */
export function listMembers(declarations: Declaration[], afterLine: number): string[] {
  const units = declarations.filter(
    ({ kind, name, lastLine, parent }) =>
      lastLine > afterLine && name !== "" && kind !== "value" && parent?.kind !== "function",
  );
  if (units.length === 0) return [];
  const listed = units.slice(0, MAX_LISTED).map(({ name, firstLine, lastLine }) => `${name} ${firstLine}-${lastLine}`);
  return [`The rest declares: ${listed.join(", ")}${units.length > listed.length ? ", …" : "."}`];
}
