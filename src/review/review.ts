import type { Review } from "../core/report.ts";
import { NO_USAGE } from "../core/usage.ts";
import type { Memory } from "../findings/memory.ts";
import { merge } from "../findings/merge.ts";
import { checkChange } from "./checks/check-change.ts";
import { noteRankingFacts } from "./facts.ts";
import { readScope } from "./find/read-scope.ts";
import { withCopies } from "./fix/edits.ts";
import { rank } from "./rank/rank.ts";
import { awaitsVerdict, recall } from "./recall.ts";
import { rememberReview, withFileHashes } from "./remember.ts";
import { buildReport, type Work } from "./report.ts";
import { dueForTest, reproduceAll, rerunTests } from "./reproduce/reproduce-all.ts";
import type { ChangeUnderReview, Session } from "./session.ts";
import { verifyAll } from "./verify/verify-all.ts";

export interface ReviewResult {
  memory: Memory;
  report: Review;
  /** With it, a caller that adds to the memory can have the report built again. */
  work: Work;
}

/**
 * The pipeline, for every entry point. A first run has an empty memory; nothing else differs.
 * It rejects only before any model call. What fails after that is part of the report.
 */
export async function review(change: ChangeUnderReview, memory: Memory, session: Session): Promise<ReviewResult> {
  await session.sandbox();
  const { scope, tracked: recalled } = await recall(change, memory, session);
  const needsModel =
    scope.files.some(({ path }) => !session.unread.has(path)) ||
    recalled.some((each) => awaitsVerdict(each, session)) ||
    dueForTest(recalled, change, session).length > 0;
  const models = needsModel ? await session.connect() : undefined;
  const more = models && (await session.readMoreLearnings?.());
  const policy = { ...session, learnings: [...session.learnings, ...(more?.learnings ?? [])] };

  const tracked = await rerunTests(recalled, change, session, models);
  const [found, checked] = await Promise.all([
    readScope({ change, scope, tracked }, policy, models),
    checkChange(change, scope, tracked, session),
  ]);
  const verified = await verifyAll({ change, found, checked }, policy, models);
  const merged = merge({ ...memory, findings: verified.tracked }, verified.findings, session.head, policy);
  const unranked = await withCopies(merged.memory.findings, change, session);
  const ranked = await rank(unranked, found.summary, policy, models);
  const noted = noteRankingFacts(ranked.tracked, unranked, session);
  const tested = await reproduceAll({ change, tracked: noted, guidelines: found.guidelines }, policy, models);

  const dropped = [...tested.dropped, ...merged.dropped, ...verified.dropped, ...found.dropped];
  const warnings = [...ranked.warnings, ...(more?.warnings ?? [])];
  const next: Memory = {
    retiredIds: memory.retiredIds,
    findings: await withFileHashes(tested.tracked, change, session),
    lastReview: rememberReview(
      { change, scope, found, checked, dropped, warnings },
      memory.lastReview,
      session,
      models,
    ),
  };
  const work: Work = {
    ...found,
    dropped,
    since: scope.since,
    before: memory,
    keyWanted: models?.keyWanted(),
    usage: models?.usage() ?? { ...NO_USAGE },
  };
  return { memory: next, report: buildReport(change, next, work, session), work };
}
