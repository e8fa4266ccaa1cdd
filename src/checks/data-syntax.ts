import type { ParseError } from "jsonc-parser";

export interface Versions {
  path: string;
  after: string;
  /** Asked for only once `after` has failed. */
  readBefore: () => Promise<string | undefined>;
}

export interface Fault {
  offset: number;
  problem: string;
}

/** Their readers take comments and trailing commas. */
const LENIENT_JSON =
  /\.jsonc$|(?:^|\/)(?:\.vscode|\.devcontainer|\.zed)\/|(?:^|[/.])(?:[tj]sconfig|deno|devcontainer|eslintrc|oxlintrc|babelrc|turbo|biome|nx|rush|typedoc|tslint|cspell|dprint|wrangler|appsettings|launchSettings|api-extractor|language-configuration|pyrightconfig)\b[^/]*$/i;

/** Their readers are known to take no comments. Of any other file's reader we cannot tell. */
const STRICT_JSON = /(?:^|\/)(?:package|composer)\.json$/;

export async function newJsonFault({ path, after, readBefore }: Versions): Promise<Fault | undefined> {
  if (isStrictJson(after)) return undefined;
  const before = await readBefore();
  if (before === undefined) return undefined;

  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const options = {
    allowTrailingComma: LENIENT_JSON.test(path) || !isStrictJson(before),
    disallowComments: STRICT_JSON.test(path),
  };
  const firstError = (text: string): ParseError | undefined => {
    const errors: ParseError[] = [];
    parse(text, errors, options);
    return errors[0];
  };
  const error = firstError(after);
  if (!error || firstError(before) || isJsonLines(after)) return undefined;

  // The parser notices a trailing comma only at the bracket after it, on a line that did not change.
  const lead = after.slice(0, error.offset).trimEnd();
  if (lead.endsWith(",") && /[}\]]/.test(after.charAt(error.offset))) {
    return { offset: lead.length - 1, problem: "a comma follows the last item" };
  }
  const name = printParseErrorCode(error.error);
  const problem = name.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return { offset: name === "CommaExpected" ? lead.length - 1 : error.offset, problem };
}

export async function newYamlFault({ after, readBefore }: Versions): Promise<Fault | undefined> {
  const { parseAllDocuments } = await import("yaml");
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

function isStrictJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function isJsonLines(text: string): boolean {
  return text.trim().split("\n").every(isStrictJson);
}
