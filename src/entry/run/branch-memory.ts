import { randomUUID } from "node:crypto";
import { openCheckout, type Checkout } from "../../adapters/git/checkout.ts";
import { fromRoot, isChosen } from "../../adapters/git/chosen-paths.ts";
import { diffCommits } from "../../adapters/git/commits.ts";
import { listCommits } from "../../adapters/git/history.ts";
import { openLocalChange } from "../../adapters/git/local-change.ts";
import { runGit, type Repository } from "../../adapters/git/run.ts";
import type { Change } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Finding, Verdict } from "../../core/finding.ts";
import type { Review } from "../../core/report.ts";
import { plural, shortHash } from "../../core/text.ts";
import type { Warning } from "../../core/warning.ts";
import { describeOrigin, inChange, type ChosenChange } from "../../findings/in-change.ts";
import { joinMemory } from "../../findings/join.ts";
import { isOpen, type Memory, type Tracked } from "../../findings/memory.ts";
import { fromStored, toStored } from "../../findings/stored.ts";
import { openReader } from "../../review/recall.ts";
import { buildReport } from "../../review/report.ts";
import type { ReviewResult } from "../../review/review.ts";
import { hashOf, type ChangeUnderReview, type Session } from "../../review/session.ts";
import { readingKey } from "../../settings/settings.ts";
import { openMemoryFile, type LocalMemory, type StoredVerdict } from "./memory-file.ts";
import type { InProcess, PlanOptions } from "./options.ts";

/** A review that starts from its branch's memory. */
export interface WithMemory {
  change: ChangeUnderReview;
  session: Session;
  /** The part that this change has the say on. */
  memory: Memory;
  warnings: Warning[];
  /** Stores the review, and reports it together with what others did while it ran. */
  save(reviewed: ReviewResult): Promise<Review>;
}

export async function withBranchMemory(
  plain: Change,
  session: Session,
  options: InProcess<PlanOptions>,
): Promise<WithMemory> {
  const warnings: Warning[] = [];
  const checkout = await openCheckout(options);
  const file = await openMemoryFile(checkout.repository, (warning) => warnings.push(warning));
  const stored = await file.read();
  const change = stored.findings.length > 0 ? await withHistory(plain, checkout.repository) : plain;
  const choose = once(() => describeChoice(change, session, checkout, options));

  const inside: Tracked[] = [];
  const outside = new Set<string>();
  for (const each of stored.findings) {
    const judged = await inChange(each, await choose());
    if (judged) inside.push(judged);
    else outside.add(each.finding.id);
  }
  const { reuseVerdict, verdicts } = reusingVerdicts(stored, session, options);

  const save = async ({ memory, work }: ReviewResult): Promise<Review> => {
    const findings: Tracked[] = [];
    for (const each of memory.findings) {
      findings.push({ ...each, foundIn: each.foundIn ?? (await describeOrigin(each.finding, await choose())) });
    }
    const ours = { ...stored, findings, base: change.base, verdicts };
    const saved = await file
      .update((latest) => join(ours, latest, outside))
      .catch((error: unknown) => {
        if (!(error instanceof ReticleError && error.code === "storage")) throw error;
        warnings.push({ code: "not-remembered", message: `This review is not remembered. ${error.message}` });
        return join(ours, stored, outside);
      });

    // Another run may have added findings of another change.
    const ourIds = new Set(findings.map(({ finding }) => finding.id));
    const counts = ({ finding: { id, path } }: Tracked): boolean =>
      ourIds.has(id) || (!outside.has(id) && change.files.some((each) => each.path === path));
    warnings.push(...elsewhereWarnings(saved.findings.filter((each) => isOpen(each) && !counts(each))));
    const counted = { ...memory, findings: saved.findings.filter(counts) };
    // A finding may have been lost with the memory, so no gate passes.
    const isGap = ({ code }: Warning): boolean =>
      code === "state-damaged" || (code === "not-remembered" && session.settings.failOnSeverity !== "none");
    const report = buildReport(change, counted, { ...work, before: stored }, session, warnings.filter(isGap));
    return { ...report, warnings: report.warnings.filter((warning) => !warnings.includes(warning)) };
  };
  const memory = { findings: inside, retiredIds: [...stored.retiredIds, ...outside], lastReview: undefined };
  return { change, session: { ...session, reuseVerdict }, memory, warnings, save };
}

/** Findings outside the change stay as the newest memory has them. */
function join(ours: LocalMemory, latest: LocalMemory, outside: Set<string>): LocalMemory {
  const isOutside = ({ finding }: Tracked): boolean => outside.has(finding.id);
  const joined = joinMemory(ours, { ...latest, findings: latest.findings.filter((each) => !isOutside(each)) });
  return { ...ours, ...joined, findings: [...latest.findings.filter(isOutside), ...joined.findings] };
}

/** A verdict holds for the same claim about the same code under the same settings. `verdicts` fills with this run's. */
function reusingVerdicts(
  stored: LocalMemory,
  { head, settings, learnings }: Session,
  options: InProcess<PlanOptions>,
): Pick<Session, "reuseVerdict"> & Pick<LocalMemory, "verdicts"> {
  const verdicts: LocalMemory["verdicts"] = {};
  const version = once(async () => {
    // A verdict may rest on a file outside the chosen paths.
    const code = options.paths?.length ? await hashWholeChange(options) : head;
    const { provider, baseURL, models, effort, language, profile } = settings;
    const asked = [provider, baseURL, models, effort, language, profile, readingKey(settings), learnings];
    return shortHash(code, JSON.stringify([...asked, options.title, options.description]));
  });
  return {
    verdicts,
    async reuseVerdict(claim, verify) {
      const key = shortHash(await version(), JSON.stringify(claim));
      const known = stored.verdicts[key];
      const verdict = known ? verdictOf(known, claim) : await verify();
      if ("finding" in verdict) verdicts[key] = { ...verdict, finding: toStored(verdict.finding) };
      else if (verdict.reason === "ungrounded" || verdict.reason === "learned") {
        verdicts[key] = { reason: verdict.reason, detail: verdict.detail };
      }
      return verdict;
    },
  };
}

function verdictOf(stored: StoredVerdict, claim: Finding): Verdict {
  if (!("finding" in stored)) return { ...claim, ...stored };
  return { ...stored, finding: { ...fromStored(stored.finding), state: claim.state } };
}

/** One that cannot be read gets a hash that matches nothing. */
async function hashWholeChange(options: InProcess<PlanOptions>): Promise<string> {
  const opened = await openLocalChange({ ...options, paths: [] }).catch(() => undefined);
  await opened?.source.close();
  return opened ? hashOf(opened.change) : randomUUID();
}

async function describeChoice(
  change: Change,
  session: Session,
  { repository, prefix }: Checkout,
  { cwd, paths = [], staged = false, uncommitted = false }: InProcess<PlanOptions>,
): Promise<ChosenChange> {
  const chosen = fromRoot(paths, { cwd, root: repository.cwd, prefix });
  const unstaged = new Map<string, string | undefined>();
  const readOnce = async (path: string): Promise<string | undefined> =>
    (unstaged.has(path) ? unstaged : unstaged.set(path, await readUnstaged(repository, path))).get(path);
  return {
    base: change.base,
    reader: await openReader(change, session),
    fromHead: staged || uncommitted,
    isChosen: (path) => isChosen(path, chosen),
    readUnstaged: staged ? readOnce : undefined,
  };
}

/** A review with no findings should not pay for what only findings need. */
function once<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let made: Promise<Value> | undefined;
  return () => (made ??= make());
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

function elsewhereWarnings({ length }: Tracked[]): Warning[] {
  const message = `This branch also has ${plural(length, "open finding")} outside this change. See \`reticle findings\`.`;
  return length > 0 ? [{ code: "open-elsewhere", message }] : [];
}
