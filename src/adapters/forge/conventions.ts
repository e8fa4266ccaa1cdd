import type { CommitStatus } from "../../ports/forge.ts";
import { clip } from "../../core/text.ts";

/** The name under which branch protection finds the gate. */
const STATUS_NAME = "reticle";
/** GitHub's limit, the smallest of the three. */
const MAX_STATUS_LENGTH = 140;

export function statusFields({ state, description, url }: CommitStatus): object {
  // GitHub refuses characters beyond U+FFFF here.
  const plain = description.replace(/[\u{10000}-\u{10ffff}]/gu, "");
  return { state, context: STATUS_NAME, description: clip(plain, MAX_STATUS_LENGTH), ...(url && { target_url: url }) };
}

/** `#L3`, or `#L3-L5` where the last line has that prefix. */
export function lineFragment({ startLine, endLine }: { startLine: number; endLine: number }, prefix: "L" | ""): string {
  return `#L${startLine}${endLine > startLine ? `-${prefix}${endLine}` : ""}`;
}

/** GitHub marks an App by its name. GitLab and Gitea mark nothing on a comment, so the names that they give are the sign. */
export function isBot(login: string): boolean {
  return /\[bot\]$|[-_]bot$|^(project|group)_\d+_bot|^service_account_|^(gitea|forgejo)-actions$|^GitLabDuo$/i.test(
    login,
  );
}

/** Gitea writes times in the server's own zone. */
export function inUtc(time: string | null | undefined): string {
  return new Date(Date.parse(time ?? "") || 0).toISOString();
}
