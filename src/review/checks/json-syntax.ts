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
