import type { FileDiff } from "../../core/change.ts";
import type { Finding } from "../../core/finding.ts";
import { linesOf, type DiffLine } from "../../code/diff/hunk.ts";
import type { Source } from "../../ports/source.ts";

export interface CheckJob {
  /** The files to check, not redacted. Secret files are among them. */
  files: FileDiff[];
  /** Generated and vendored files: only the check for secrets reads them. */
  secretsOnly?: FileDiff[];
  /** Findings are anchored on this. It holds more than `files` when only the newest commits are reviewed. */
  wholeDiff: FileDiff[];
  source: Source;
  signal?: AbortSignal;
}

/** Always on the new file. Its texts may still hold secrets: they are masked in one place, for all checks. */
export type Flaw = Pick<Finding, "path" | "startLine" | "endLine" | "snippet" | "title" | "message" | "severity"> &
  Partial<Pick<Finding, "evidence" | "digest">>;

/** A check must be nearly always right, since no model verifies it: when unsure, it says nothing. */
export interface Check {
  category: Finding["category"];
  rule: string;
  run(job: CheckJob): Promise<Flaw[]> | Flaw[];
}

/** Only names that mean tests by convention: `com/example/`, `app/cases/` and `api/test/` are production code. */
const TEST_FOLDER =
  /(?:^|\/)(?:(?<!(?:\bapi|routes|pages|src\/main)\/.*)[Tt]ests?|__(?:tests|mocks|fixtures|snapshots)__|test[-_]?data|[\w.]+\.Tests?)\/|^(?:spec|e2e|fixtures|examples?|samples|playground)\//;
const TEST_FILE = /[._](?:test|spec)\.\w+$|(?:^|\/)(?:test_\w+|tests|conftest)\.py$|(?:^|\/)\.env\.test$/;
const FIXTURE = /(?:^|[/_.-])(?:fixtures?|test[-_]?data|snapshots?|corpus|baselines|specs|cases)(?:$|[/_.-])/i;
const RECORDED_OUTPUT = /\.(?:snap|patch|diff|golden|out)$/i;
const PROSE = /\.(?:md|mdx|markdown|rst|adoc|txt)$/i;

/** Data for tests, which is often broken on purpose. */
export function isFixture(path: string): boolean {
  return (
    RECORDED_OUTPUT.test(path) || (FIXTURE.test(path) && (isTestOrExample(path) || /(?:^|\/)fixtures\//.test(path)))
  );
}

export function isTestOrExample(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_FILE.test(path);
}

export function isProse(path: string): boolean {
  return PROSE.test(path);
}

export function changedLines(file: FileDiff, marker: "+" | "-"): DiffLine[] {
  return file.hunks.flatMap((hunk) => [...linesOf(hunk)].filter((line) => line.marker === marker));
}

export function atLine(path: string, line: DiffLine): Pick<Flaw, "path" | "startLine" | "endLine" | "snippet"> {
  return { path, startLine: line.newLine, endLine: line.newLine, snippet: line.text };
}
