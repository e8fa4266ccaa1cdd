export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The value at a path, if every step of it exists. */
export function at(value: unknown, ...path: (string | number)[]): unknown {
  return path.reduce<unknown>((parent, key) => (parent as JsonObject | null | undefined)?.[key], value);
}
