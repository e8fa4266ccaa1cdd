import type { Change, LinkedIssue } from "../core/change.ts";
import { messageOf } from "../core/error.ts";
import type { Warning } from "../core/warning.ts";
import type { ForgeRepository, PullRequest } from "../ports/forge.ts";

const MAX_ISSUES = 5;
/** GitLab's words, which include GitHub's and Gitea's, and the list of references that follows. */
const CLOSING =
  /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)[*_:]{0,3}((?:[ \t,]{1,9}(?:and )?(?:issues? )?(?:[\w./-]{0,200}#|GH-|https?:\/\/\S{1,300}?\/issues\/)\d{1,9}\b)+)/gi;
const REFERENCE = /(?:([\w./-]*)#|GH-|(https?:\/\/\S+?)(?:\/-)?\/issues\/)(\d+)/gi;
/** A template's hidden hints and quoted code close nothing. */
const NOT_PROSE = /<!--[^]*?(?:-->|$)|```[^]*?(?:```|$)|`[^`\n]*`/g;

/** The change, with the issues of its own repository that it says it closes. */
export async function withLinkedIssues<Kind extends Change>(
  change: Kind,
  { forge, pullRequest }: { forge: Pick<ForgeRepository, "readIssue">; pullRequest: Pick<PullRequest, "url"> },
): Promise<Kind> {
  const numbers = closedIssues([change.title, change.description, ...change.commitMessages], pullRequest.url);
  const issues: LinkedIssue[] = [];
  const warnings: Warning[] = [];
  const warn = (which: string, cause: string): void =>
    void warnings.push({ code: "issue-unread", message: `The change was not checked against ${which}. ${cause}` });

  for (const number of numbers.slice(0, MAX_ISSUES)) {
    try {
      const issue = await forge.readIssue(number);
      if (issue) issues.push({ number, text: `${issue.title}\n\n${issue.body}`.trim() });
      else warn(`issue ${number}`, "There is no such issue, or it is confidential, or the token may not read issues.");
    } catch (error) {
      warn(`issue ${number}`, messageOf(error));
    }
  }
  if (numbers.length > MAX_ISSUES) warn("all the issues that it closes", `Only the first ${MAX_ISSUES} are read.`);
  return { ...change, issues, warnings: [...change.warnings, ...warnings] };
}

function closedIssues(texts: string[], pullRequestUrl: string): number[] {
  const repositoryUrl = pullRequestUrl.replace(/(\/-)?\/[^/]+\/\d+$/, "").toLowerCase();
  const numbers = texts
    .flatMap((text) => [...text.replace(NOT_PROSE, "\n").matchAll(CLOSING)])
    .flatMap(([, list = ""]) => [...list.toLowerCase().matchAll(REFERENCE)])
    .filter(([, name, url = repositoryUrl]) => (name ? repositoryUrl.endsWith(`/${name}`) : url === repositoryUrl))
    .map((match) => Number(match[3]));
  return [...new Set(numbers)];
}
