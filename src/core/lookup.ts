export const LOOKUP_KINDS = ["definition", "references", "search", "read", "read-base"] as const;

/** A model's request for code. `query` is a name, a literal text, or `path` or `path:first-last`, by kind. */
export interface Lookup {
  kind: (typeof LOOKUP_KINDS)[number];
  query: string;
}
