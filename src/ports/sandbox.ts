export interface TestRun {
  side: "base" | "head";
  /** The path that stands for `{file}` in the command. */
  file: string;
  /** Written over the copy for this run alone: the test, and perhaps a fix. */
  files?: { path: string; content: string | Uint8Array }[];
  signal?: AbortSignal;
}

/** `output` is both streams, without the middle if it is long. It is not masked. */
export type TestResult =
  | { status: "passed" | "failed"; output: string }
  /** The run says nothing about the code: it hit a limit, a program is missing, or a path was refused. */
  | { status: "could-not-run"; cause: string; output: string };

/** Runs the project's test command on a throwaway copy of one side of the change. Runs may overlap. */
export interface Sandbox {
  /** Rejects only when interrupted. */
  run: (test: TestRun) => Promise<TestResult>;
  /** A file of the copy; undefined if there is none. Rejects for a link, a folder or a path that leaves the copy. */
  read: (path: string, side: TestRun["side"]) => Promise<Buffer | undefined>;
  close: () => Promise<void>;
}
