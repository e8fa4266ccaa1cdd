import { parseAllDocuments } from "yaml";
import type { Fault, Versions } from "./json-syntax.ts";

export async function newYamlFault({ after, readBefore }: Versions): Promise<Fault | undefined> {
  // Most readers let a repeated key pass, and each knows tags of its own.
  const faultsOf = (text: string): Fault[] =>
    parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false, logLevel: "silent" })
      .flatMap(({ errors }) => errors)
      .filter(({ code }) => code !== "TAG_RESOLVE_FAILED")
      .map(({ pos, message }) => ({ offset: pos[0], problem: message.charAt(0).toLowerCase() + message.slice(1) }));

  const [fault] = faultsOf(after);
  const before = fault && (await readBefore());
  if (!fault || before === undefined || faultsOf(before).length > 0) return undefined;
  return onlyBendsTheStandard(fault, before, after) ? undefined : fault;
}

/**
 * The standard wants the later lines of a bracketed list or a quoted string indented, and a space before a comment.
 * libyaml and its kin do not mind, so such a fault counts only if a bracket or a quote was really left open.
 */
function onlyBendsTheStandard({ problem }: Fault, before: string, after: string): boolean {
  const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const unclosed = (text: string): number => count(text, /[[{]/g) - count(text, /[\]}]/g);
  if (problem.includes("sufficiently indented")) return unclosed(before) === unclosed(after);
  const quote = /missing closing (["'])quote/.exec(problem)?.[1];
  if (quote) return (count(before, new RegExp(quote, "g")) + count(after, new RegExp(quote, "g"))) % 2 === 0;
  return problem.startsWith("comments must be separated");
}
