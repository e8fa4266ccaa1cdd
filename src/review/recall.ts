import type { Change, Side } from "../core/change.ts";
import type { Finding } from "../core/finding.ts";
import type { FileReader } from "../findings/follow-lines.ts";
import { followFindings } from "../findings/follow.ts";
import { hasStatus, isOpen, type Memory, type Tracked } from "../findings/memory.ts";
import { withoutStaleRanking } from "./facts.ts";
import { byPath, decideScope, widen, type Scope } from "./scope.ts";
import type { ChangeUnderReview, Session } from "./session.ts";

/** What memory means for this version of the change: what is left to read, and where its findings are now. */
export async function recall(
  change: ChangeUnderReview,
  memory: Memory,
  session: Session,
): Promise<{ scope: Scope; tracked: Tracked[] }> {
  const scope = await decideScope(change, memory.lastReview, session);
  if (memory.findings.length === 0) return { scope, tracked: [] };

  const remembered: Tracked[] = [];
  for (const each of memory.findings) {
    remembered.push(withoutStaleRanking({ ...each, finding: await maskAgain(each.finding) }, session));
  }
  const followed = await followFindings(remembered, scope.step, await openReader(change, session));
  // A check may rest on any file, and costs nothing.
  const isWorthALook = (each: Tracked): boolean =>
    isOpen(each) && each.provenAt !== session.head && (each.finding.origin === "check" || session.recheckAll === true);
  // The code that refuted these has just changed, perhaps in another file.
  const lapsed = followed.filter(
    (each, index) => hasStatus(each, "refuted") && each.needsRecheck && !remembered[index]?.needsRecheck,
  );
  return {
    scope: widen(scope, change, new Set(lapsed.map(({ finding }) => finding.path))),
    tracked: followed.map((each) => (isWorthALook(each) ? { ...each, needsRecheck: true } : each)),
  };
}

/** An earlier release may have masked less. Every remembered finding that a model sees has come through here. */
async function maskAgain(finding: Finding): Promise<Finding> {
  const { redactText } = await import("../code/secrets/redact.ts");
  const masked = { ...finding, evidence: finding.evidence.map((item) => ({ ...item })) };
  for (const key of ["title", "message", "snippet"] as const) masked[key] = await redactText(finding[key]);
  for (const item of masked.evidence) item.snippet = await redactText(item.snippet);
  const { suggestion } = finding;
  return suggestion === null || suggestion === (await redactText(suggestion))
    ? masked
    : { ...masked, suggestion: null };
}

/** Reads with secrets masked, as they are in snippets: what is read here may be stored. */
export async function openReader({ files }: Change, { source }: Pick<Session, "source">): Promise<FileReader> {
  const masked = (await import("../code/secrets/redact.ts")).redactingSource(source, files);
  const filesByPath = byPath(files);
  const read = (path: string, side: Side): Promise<string | undefined> =>
    side === "RIGHT" ? masked.read(path, "head") : masked.read(filesByPath.get(path)?.oldPath ?? path, "base");
  // Many findings lie in one file.
  const texts = new Map<string, Promise<string | undefined>>();
  return {
    files,
    read(path, side) {
      const text = texts.get(`${side} ${path}`) ?? read(path, side);
      texts.set(`${side} ${path}`, text);
      return text;
    },
  };
}

/** Whether a verdict on a finding could change anything, and its lines in this version are known. */
export function mayBeRechecked(tracked: Tracked, session: Session): boolean {
  const isUndecided = isOpen(tracked) || tracked.closure?.mayBeFixed === true;
  return isUndecided && tracked.head === session.head && !session.isFilteredOut(tracked.finding);
}

/** A model must look at it again: its code has changed, or it was reported without verification. */
export function awaitsVerdict(tracked: Tracked, session: Session): boolean {
  const { finding, needsRecheck } = tracked;
  const isUnchecked = session.verify && isOpen(tracked) && finding.proof === "unchecked";
  return finding.origin === "model" && (needsRecheck || isUnchecked) && mayBeRechecked(tracked, session);
}
