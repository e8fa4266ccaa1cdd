import type { FileDiff } from "../../core/change.ts";
import { messageOf, unlessForgeFails } from "../../core/error.ts";
import { overlaps, SECRET_RULE, type Finding } from "../../core/finding.ts";
import type { Unread } from "../../core/report.ts";
import { closeOnEvidence, type Tracked } from "../../findings/memory.ts";
import { sameText } from "../../findings/same-bug.ts";
import { mayBeRechecked } from "../recall.ts";
import { byPath, type Scope } from "../scope.ts";
import type { ChangeUnderReview, Session } from "../session.ts";
import { runChecks } from "./run.ts";

/** No model reads these, but a conflict marker in a lockfile or a committed key still matters. */
const STILL_CHECKED: Unread["reason"][] = ["lockfile", "secret-file", "no-content"];
const CHECKED_FOR_SECRETS: Unread["reason"][] = ["generated", "vendored"];
/** Each may cost a request. */
const MAX_COMMITS_SEARCHED = 50;

export interface Checked {
  /** Those that memory does not hold yet. */
  findings: Finding[];
  /** All of memory's findings, with the checks' own settled. */
  tracked: Tracked[];
  faults: string[];
}

/** The built-in checks, on the unmasked change. Never rejects: their failure must not cost the model's findings. */
export async function checkChange(
  change: ChangeUnderReview,
  scope: Scope,
  tracked: Tracked[],
  session: Session,
): Promise<Checked> {
  const due = tracked.filter(
    (each) => each.finding.origin === "check" && each.needsRecheck && mayBeRechecked(each, session),
  );
  try {
    const unclaimed = new Set(await check(change, scope, due, session));
    const settled = new Map<Tracked, Tracked>();
    const isUnchanged = (a: Finding, b: Finding): boolean => a.path === b.path && sameText(a, b);
    for (const isSamePlace of [overlaps, isUnchanged]) {
      for (const each of due.filter((other) => !settled.has(other))) {
        const { finding: earlier } = each;
        const now = [...unclaimed].find((other) => other.ruleId === earlier.ruleId && isSamePlace(other, earlier));
        if (!now || (each.closure && !isUnchanged(now, earlier))) continue;
        unclaimed.delete(now);
        const finding: Finding = { ...now, id: earlier.id, state: "standing" };
        settled.set(each, { ...each, finding, provenAt: session.head, needsRecheck: false });
      }
    }
    for (const each of due.filter((other) => !settled.has(other))) {
      settled.set(each, await settleMissing(each, change, session));
    }
    return { findings: [...unclaimed], tracked: tracked.map((each) => settled.get(each) ?? each), faults: [] };
  } catch (error) {
    return { findings: [], tracked, faults: [`The built-in checks failed: ${messageOf(error)}`] };
  }
}

function check(change: ChangeUnderReview, scope: Scope, due: Tracked[], session: Session): Promise<Finding[]> {
  const paths = new Set(due.flatMap(({ finding }) => pathsOf(finding)));
  const again = change.files.filter(({ path, oldPath = path }) => paths.has(path) || paths.has(oldPath));
  const all = [...byPath([...scope.files, ...again]).values()];
  const unreadFor = (reasons: Unread["reason"][], { path }: FileDiff): boolean =>
    reasons.some((reason) => reason === session.unread.get(path)?.reason);
  const secretsOnly = all.filter((file) => !again.includes(file) && unreadFor(CHECKED_FOR_SECRETS, file));
  const files = all.filter(
    (file) => !session.unread.has(file.path) || again.includes(file) || unreadFor(STILL_CHECKED, file),
  );
  return runChecks({ files, secretsOnly, wholeDiff: change.files, source: session.source, signal: session.signal });
}

/** A broken import is found from the file that it cites, not from its own. */
function pathsOf(finding: Finding): string[] {
  return [finding, ...finding.evidence].map(({ path }) => path);
}

async function settleMissing(tracked: Tracked, change: ChangeUnderReview, session: Session): Promise<Tracked> {
  const { finding } = tracked;
  if (change.files.some(({ path, unavailable }) => unavailable && pathsOf(finding).includes(path))) return tracked;
  const commit =
    finding.ruleId === SECRET_RULE ? await commitHolding(tracked, change, session).catch(unlessForgeFails) : null;
  if (commit === undefined) return tracked;
  if (commit === null) return closeOnEvidence(tracked, "fixed", "The built-in check no longer finds it.");

  const message =
    `It is gone from the file, but commit ${commit.slice(0, 7)} of this branch still holds it, and a merge would keep ` +
    "that commit. Revoke it, then rewrite the branch without it or dismiss this finding.";
  return { ...tracked, finding: { ...finding, message, inDiff: false }, provenAt: commit, needsRecheck: false };
}

/** The commit of the branch that still holds a secret. Null if none does, and undefined if that cannot be told. */
async function commitHolding(
  { finding, provenAt }: Tracked,
  { base, head, commits, compare }: ChangeUnderReview,
  { source }: Session,
): Promise<string | null | undefined> {
  if (!commits || !compare || base === null) return null;
  if (commits.ids.includes(provenAt)) return provenAt;
  // A rebase gives every commit a new id, and keeps what it holds.
  const earlier = commits.ids.filter((id) => id !== head);
  let isCertain = commits.complete && earlier.length <= MAX_COMMITS_SEARCHED;
  for (const commit of earlier.slice(0, MAX_COMMITS_SEARCHED)) {
    const diff = await compare(base, commit);
    isCertain &&= diff !== undefined;
    const found = diff ? await runChecks({ files: [], secretsOnly: diff, wholeDiff: diff, source }) : [];
    const isIt = ({ title, path, snippet }: Finding): boolean =>
      title === finding.title && (path === finding.path || snippet === finding.snippet);
    if (found.some(isIt)) return commit;
  }
  return isCertain ? null : undefined;
}
