import { type Repository, runGit } from "./run.ts";

const MAX_COMMIT_MESSAGES = 100;

/** One text for each commit. */
export async function readLog(repository: Repository, format: string, choice: string[]): Promise<string[]> {
  const style = ["-z", `--format=${format}`, "--encoding=UTF-8", "--no-show-signature", "--no-notes"];
  const output = await runGit(repository, ["log", ...style, ...choice, "--"]);
  return output.split("\0").flatMap((entry) => entry.trim() || []);
}

/** Oldest first. */
export async function readCommitMessages(
  repository: Repository,
  { base, tip }: { base: string | null; tip: string | null },
): Promise<string[]> {
  if (base === null || tip === null || base === tip) return [];
  return readLog(repository, "%B", [
    "--no-merges",
    "--reverse",
    `--max-count=${MAX_COMMIT_MESSAGES}`,
    `${base}..${tip}`,
  ]);
}
