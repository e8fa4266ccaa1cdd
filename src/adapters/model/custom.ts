import { ReticleError } from "../../core/error.ts";
import { isObject, type JsonObject } from "../../core/json.ts";
import type { Environment, Settings } from "../../settings/settings.ts";

/** The prompt, the model and the amount of output: what the cost cap and the reply cache rely on. */
const RESERVED_FIELD =
  /^(models?|messages|prompt|input|contents|system(_?instruction)?|n|best_of|candidate_?count|num_predict|max_?(completion_?|output_?|new_?)?tokens)$/i;
/** Where providers nest their output limit. */
const LIMIT_HOLDERS = ["generationConfig", "generation_config", "inferenceConfig", "options"];

/** Without the white space that pasting leaves around it. Undefined when blank, as an unset CI secret is. */
export function readSecret(env: Environment, variable: string): string | undefined {
  const secret = env[variable]?.trim();
  if (secret && !/^[!-~]+$/.test(secret)) {
    const message = `${variable} holds a space, a line break or another character that no key has. Paste the key again.`;
    throw new ReticleError("credentials", message);
  }
  return secret || undefined;
}

/**
 * Checks what the user adds to each request. The `headers` setting wins over the provider's usual headers. `identity`
 * goes into the reply cache's key, and is empty when nothing is set, so that older entries still count.
 */
export function customise(
  { headers: own, extraBody, effort }: Pick<Settings, "headers" | "extraBody" | "effort">,
  usual: Record<string, string | undefined> = {},
): { headers: Record<string, string>; secrets: string[]; identity: string } {
  const reserved = [extraBody, ...LIMIT_HOLDERS.map((name) => extraBody[name]).filter(isObject)]
    .flatMap((fields) => Object.keys(fields))
    .find((name) => RESERVED_FIELD.test(name));
  if (reserved !== undefined) {
    throw new ReticleError("settings", `extraBody cannot set ${reserved}: the cost cap depends on it. Remove it.`);
  }

  const headers: Record<string, string> = {};
  for (const [name, value = ""] of Object.entries({ ...usual, ...own })) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~]/.test(value.trim())) {
      const message =
        "A header for the model has a character that HTTP does not allow. Check headers and ANTHROPIC_CUSTOM_HEADERS.";
      throw new ReticleError("settings", message);
    }
    if (value.trim()) headers[name.toLowerCase()] = value.trim();
  }
  const isPlain = effort === undefined && Object.keys({ ...own, ...extraBody }).length === 0;
  return {
    headers,
    secrets: Object.values(headers),
    identity: isPlain ? "" : ` ${JSON.stringify([own, extraBody, effort])}`,
  };
}

/** Objects are merged at every depth; any other value of `extra` replaces the body's. */
export function mergeBody(body: JsonObject, extra: JsonObject): JsonObject {
  const merged = Object.entries(extra).map(([name, value]) => {
    const old = body[name];
    return [name, isObject(old) && isObject(value) ? mergeBody(old, value) : value] as const;
  });
  return { ...body, ...Object.fromEntries(merged) };
}
