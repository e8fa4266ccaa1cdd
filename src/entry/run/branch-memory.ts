import { openCheckout } from "../../adapters/git/checkout.ts";
import { fromRoot, isChosen } from "../../adapters/git/chosen-paths.ts";
import { diffCommits } from "../../adapters/git/commits.ts";
import { listCommits } from "../../adapters/git/history.ts";
import { openLocalChange } from "../../adapters/git/local-change.ts";
import { runGit, type Repository } from "../../adapters/git/run.ts";
import type { Change } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Dropped } from "../../core/finding.ts";
import type { Review } from "../../core/report.ts";
import { plural, shortHash } from "../../core/text.ts";
import type { Warning } from "../../core/warning.ts";
import { describeOrigin, inChange, type ChosenChange } from "../../findings/in-change.ts";
import { joinMemory } from "../../findings/join.ts";
import { isOpen, type Memory, type Tracked } from "../../findings/memory.ts";
import { openReader } from "../../review/recall.ts";
import { buildReport } from "../../review/report.ts";
import type { Reviewed } from "../../review/review.ts";
import { hashSettings } from "../../review/scope.ts";
import type { ChangeUnderReview, Session } from "../../review/session.ts";
import { NO_LOCAL_MEMORY, openMemoryFile, type LocalMemory } from "./memory-file.ts";
import type { InProcess, PlanOptions } from "./options.ts";

/** A review that starts from its branch's memory. */
export interface WithMemory {
  change: ChangeUnderReview;
  session: Session;
  /** The part that this change has the say on. */
  memory: Memory;
  warnings: Warning[];
  /** Stores the review, and reports it together with what others did while it ran. */
  save(reviewed: Reviewed): Promise<Review>;
}

export async function withBranchMemory(
  plain: Change,
  session: Session,
  options: InProcess<PlanOptions>,
): Promise<WithMemory> {
  const warnings: Warning[] = [];
  const { repository, prefix } = await openCheckout(options);
  const file = await openMemoryFile(repository, (warning) => warnings.push(warning));
  const stored = await file.read();
  const change = stored.findings.length > 0 ? await withHistory(plain, repository) : plain;
  const paths = fromRoot(options.paths ?? [], { cwd: options.cwd, root: repository.cwd, prefix });
  const choose = async (): Promise<ChosenChange> => ({
    base: change.base,
    reader: await openReader(change, session),
    fromHead: options.staged === true || options.uncommitted === true,
    isChosen: (path) => isChosen(path, paths),
    readUnstaged: options.staged ? (path) => readUnstaged(repository, path) : undefined,
  });

  const inside = await mapInOrder(stored.findings, choose, inChange);
  const outside = new Set(idsOf(stored.findings.filter((_, index) => !inside[index])));
  const before = { ...stored, findings: stored.findings.filter(({ finding }) => !outside.has(finding.id)) };
  const version = shortHash(session.head, hashSettings(session), JSON.stringify(session.settings.models));
  const keyOf = ({ id, severity, message }: Partial<Dropped>): string =>
    shortHash(version, JSON.stringify([id, severity, message]));

  const save = async ({ memory, work }: Reviewed): Promise<Review> => {
    const findings = await mapInOrder(memory.findings, choose, async (each, chosen) => ({
      ...each,
      foundIn: each.foundIn ?? (await describeOrigin(each.finding, chosen)),
    }));
    const ours = { ...memory, findings, retiredIds: stored.retiredIds };
    const refuted = Object.fromEntries(work.dropped.filter(isRefuted).map((claim) => [keyOf(claim), claim.detail]));
    const isOutside = ({ finding }: Tracked): boolean => outside.has(finding.id);
    const join = (latest: LocalMemory): LocalMemory => {
      const joined = joinMemory(ours, { ...latest, findings: latest.findings.filter((each) => !isOutside(each)) });
      return {
        ...joined,
        findings: [...latest.findings.filter(isOutside), ...joined.findings],
        base: change.base,
        refuted,
      };
    };
    const saved = await file.update(join).catch((error: unknown) => {
      if (!(error instanceof ReticleError && error.code === "storage")) throw error;
      warnings.push({ code: "not-remembered", message: `This review is not remembered. ${error.message}` });
      return join(stored);
    });

    // Another run may have added findings of another change.
    const [ourIds, changed] = [new Set(idsOf(findings)), new Set(change.files.map(({ path }) => path))];
    const counts = (each: Tracked): boolean =>
      ourIds.has(each.finding.id) || (!isOutside(each) && changed.has(each.finding.path));
    const report = buildReport(
      change,
      { ...saved, findings: saved.findings.filter(counts) },
      { ...work, before },
      session,
    );
    warnings.push(...elsewhereWarnings(saved.findings.filter((each) => isOpen(each) && !counts(each))));
    return report;
  };
  return {
    change,
    session: { ...session, refutationOf: (claim) => stored.refuted[keyOf(claim)] },
    memory: {
      ...NO_LOCAL_MEMORY,
      findings: inside.filter((each) => each !== undefined),
      retiredIds: [...stored.retiredIds, ...outside],
    },
    warnings,
    save,
  };
}

/** A secret that is gone from the files stands while one of these commits holds it. */
export async function withHistory(change: Change, here: Repository): Promise<ChangeUnderReview> {
  if (change.base === null) return change;
  return {
    ...change,
    commits: { ids: await listCommits(here, change.base), complete: true },
    compare: async (from, to) => diffCommits((await openCheckout(here)).repository, from, to),
  };
}

/** Opens the change's reader only if there is a finding: it loads the secret patterns. */
async function mapInOrder<Result>(
  findings: Tracked[],
  choose: () => Promise<ChosenChange>,
  map: (tracked: Tracked, change: ChosenChange) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  let chosen: ChosenChange | undefined;
  for (const each of findings) results.push(await map(each, (chosen ??= await choose())));
  return results;
}

async function readUnstaged(repository: Repository, path: string): Promise<string | undefined> {
  const args = ["ls-files", "--modified", "--others", "--exclude-standard", "--", path];
  if ((await runGit(repository, args)) === "") return undefined;
  const { change, source } = await openLocalChange({ ...repository, uncommitted: true });
  try {
    return (await (await openReader(change, { source })).read(path, "RIGHT")) ?? "";
  } finally {
    await source.close();
  }
}

function isRefuted({ reason, sameAs, undecided }: Dropped): boolean {
  return reason === "ungrounded" && sameAs === undefined && !undecided;
}

function idsOf(tracked: Tracked[]): string[] {
  return tracked.map(({ finding }) => finding.id);
}

function elsewhereWarnings({ length }: Tracked[]): Warning[] {
  const message = `This branch also has ${plural(length, "open finding")} outside this change. See \`reticle findings\`.`;
  return length > 0 ? [{ code: "open-elsewhere", message }] : [];
}
