/**
 * `base` and `head` are the two sides of the change. `trusted` is where guidelines and `.gitattributes` are read,
 * so that a change cannot rewrite its own rules: the default branch for a pull request, else the base.
 */
export type Revision = "base" | "head" | "trusted";

export interface SearchQuery {
  /** Literal texts; a line matches if it holds any of them. */
  texts: string[];
  wholeWord: boolean;
  maxMatches: number;
  /** Unchanged UTF-16 files may be passed over, since finding them costs one more search. */
  quick?: true;
}

export interface SearchResult {
  matches: { path: string; line: number; text: string }[];
  /** False when matches were left off, or part of the repository could not be searched. */
  complete: boolean;
}

/** The repository around a change. Paths are relative to its root, with forward slashes. */
export interface Source {
  /**
   * Resolves to undefined for all but a readable regular text file of the repository: an absent or ignored file,
   * a symlink, a binary, anything under `.git/` or outside the root. At `trusted` alone, a symlink that stays in the
   * repository is listed and followed. The text has no byte-order mark, and is not redacted.
   */
  read(path: string, revision: Revision): Promise<string | undefined>;
  list(revision: Revision): Promise<string[]>;
  /** Searches the text files at `head`. */
  search(query: SearchQuery): Promise<SearchResult>;
  close(): Promise<void>;
}
