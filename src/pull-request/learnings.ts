import type { Finding } from "../core/finding.ts";
import { globForPath } from "../core/glob.ts";
import { outlivesDismissals } from "../findings/policy.ts";
import type { ForgeRepository, History, ListedPullRequest } from "../ports/forge.ts";
import { hashLearning } from "../settings/learnings.ts";
import type { Learning } from "../settings/settings.ts";
import { dismissalsById, attemptsOn, strongestByAWriter, type CanWrite, type DismissalAttempt } from "./dismissals.ts";
import { decodeSummary, decodeThreadState, readMark } from "./marker.ts";
import { isSummary } from "./state.ts";

/** Each costs a request, and anyone can give a thumbs-down. */
const MAX_PERMISSION_CHECKS = 20;
/** One page of pull requests is listed, and each that is read costs a few requests. */
const MAX_LISTED = 50;
const MAX_CONVERSATIONS = 5;

/**
 * What writers rejected on merged pull requests: a phrase for each finding, and a fact for each reason.
 * Resolving a thread teaches nothing: it may only mean "later".
 */
export async function readLearnings(forge: ForgeRepository, canWrite: CanWrite): Promise<Learning[]> {
  const asked = new Set<string>();
  const canWriteWithinBound: CanWrite = async (login) =>
    (asked.has(login) || asked.size < MAX_PERMISSION_CHECKS) && asked.add(login).has(login) && canWrite(login);

  const learnings: Learning[] = [];
  const lackingReasons = new Set<string>();
  const threads = await forge.readMergedThreads();
  if (threads.length === 0) return [];
  for (const thread of threads) {
    const { ours, tampered, body } = thread.opening;
    const finding = ours && !tampered ? decodeThreadState(body)?.finding : undefined;
    if (!finding) continue;
    const attempts = attemptsOn(thread, finding.id, [finding.id]).filter(({ way }) => way !== "resolution");
    const attempt = await strongestByAWriter(attempts, canWriteWithinBound);
    const isMarked = readMark(thread.opening) === "dismissed";
    if (attempt || isMarked) learnings.push(...learningsFrom(finding, attempt, thread.pullRequestUrl));
    if (isMarked && !attempt?.reason) lackingReasons.add(thread.pullRequestUrl);
  }

  for await (const { pullRequest, history } of forge.readHistories(await recentlyMerged(forge, lackingReasons))) {
    const findings = findingsIn(history);
    const byId = dismissalsById(history, [...new Set(findings.map(({ id }) => id))]);
    for (const finding of findings) {
      const attempt = await strongestByAWriter(byId(finding.id), canWriteWithinBound);
      if (attempt) learnings.push(...learningsFrom(finding, attempt, pullRequest.url));
    }
  }
  const keys = learnings.map(hashLearning);
  return learnings.filter((learning, index) => keys.indexOf(hashLearning(learning)) === index);
}

function learningsFrom(finding: Finding, attempt: DismissalAttempt | undefined, source: string): Learning[] {
  const { title, path, ruleId: rule, severity } = finding;
  const isPhrase = !outlivesDismissals(finding) && title.trim() !== "";
  return [
    ...(isPhrase ? [{ phrase: title, path: globForPath(path), rule, source, severity }] : []),
    ...(attempt?.reason ? [{ fact: attempt.reason, by: attempt.by, source, about: `${path}: ${title}` }] : []),
  ];
}

/** A thread does not show a dismissal by id. Those that are known to have one come first. */
async function recentlyMerged(forge: ForgeRepository, preferredUrls: Set<string>): Promise<ListedPullRequest[]> {
  const listed: ListedPullRequest[] = [];
  for await (const pullRequest of forge.listPullRequests("all")) if (listed.push(pullRequest) >= MAX_LISTED) break;
  return listed
    .filter(({ state }) => state === "merged")
    .sort((a, b) => Number(preferredUrls.has(b.url)) - Number(preferredUrls.has(a.url)))
    .slice(0, MAX_CONVERSATIONS);
}

/** The summary also knows the findings that have no thread. */
function findingsIn({ comments, threads }: History): Finding[] {
  const summary = comments.find((comment) => isSummary(comment) && !comment.tampered);
  return [
    ...(decodeSummary(summary?.body ?? "").checkpoint?.findings ?? []),
    ...threads.flatMap(({ opening }) => (opening.ours && decodeThreadState(opening.body)) || []),
  ].map(({ finding }) => finding);
}
