import { runChecks } from "../review/checks/run.ts";
import { unlessForgeFails } from "../core/error.ts";
import { overlaps, placeOf, type Finding } from "../core/finding.ts";
import type { Contents } from "../ports/forge.ts";
import { startDeadline } from "../review/deadline.ts";
import { recheckFindings } from "../review/recheck.ts";
import { isFilteredOut } from "./hidden.ts";
import type { PullRequestJob } from "./job.ts";
import type { Entry } from "./state.ts";
import { readerOf, withCurrentText } from "./relocate.ts";

/** A finding that stands comes back as it is now. One without a verdict is absent. */
type Verdicts = Map<string, Finding | "fixed">;

/** Settles the doubtful findings. One that gets no verdict stands, and is tried again by the next run. */
export async function recheck(job: PullRequestJob, entries: Entry[]): Promise<Entry[]> {
  const doubtful: Finding[] = [];
  for (const entry of entries) {
    const isDue = entry.doubtful && entry.status === "open" && entry.head === job.pullRequest.head;
    if (isDue && !isFilteredOut(entry.finding, job) && (await isReadable(entry.finding, job.contents)))
      doubtful.push(entry.finding);
  }
  const gone = await settleDeleted(doubtful, job.contents);
  const from = (origin: Finding["origin"]): Finding[] =>
    doubtful.filter((finding) => finding.origin === origin && !gone.has(finding.id));
  const verdicts: Verdicts = new Map([
    ...gone,
    ...(await askTheChecks(from("check"), job.contents)),
    ...(await askTheVerifier(from("model"), job)),
  ]);

  return entries.map((entry) => {
    const verdict = verdicts.get(entry.finding.id);
    if (verdict === undefined) return entry;
    if (verdict === "fixed") return { ...entry, status: "fixed", doubtful: false };
    return { ...entry, finding: verdict, provenAt: job.pullRequest.head, doubtful: false };
  });
}

/** Code that merely could not be read would look as if it were gone, and the finding with it. */
async function isReadable(finding: Finding, contents: Contents): Promise<boolean> {
  const reader = readerOf(contents);
  const places = [{ ...finding, side: "RIGHT" as const }, finding, ...finding.evidence.map(placeOf)];
  const texts = await Promise.all(places.map(({ path, side }) => reader.read(path, side))).catch(unlessForgeFails);
  return texts !== undefined;
}

/**
 * Code that was moved has been followed by now, so a finding left in a deleted file went with it. The verifier would
 * be shown nothing, and so could not tell. A finding about removed lines is as true as before.
 */
async function settleDeleted(findings: Finding[], { files, source }: Contents): Promise<Verdicts> {
  const verdicts: Verdicts = new Map();
  for (const { id, path } of findings.filter(({ side }) => side === "RIGHT")) {
    const file = files.find((candidate) => candidate.path === path);
    if (file ? file.status === "deleted" : (await source.read(path, "head")) === undefined) verdicts.set(id, "fixed");
  }
  return verdicts;
}

async function askTheVerifier(findings: Finding[], job: PullRequestJob): Promise<Verdicts> {
  const verdicts: Verdicts = new Map();
  const models = findings.length > 0 ? await job.openModels() : undefined;
  if (!models) return verdicts;

  const { contents, settings, signal } = job;
  const { files, source } = contents;
  const deadline = startDeadline(settings.deadlineMinutes, signal);
  const answers = await recheckFindings({
    findings,
    files,
    source,
    settings,
    models,
    signal: deadline.finding,
  }).finally(() => deadline.clear());
  const reader = readerOf(contents);
  for (const finding of findings) {
    const answer = answers.get(finding.id);
    if (answer === "fixed") verdicts.set(finding.id, "fixed");
    if (answer === "stands") verdicts.set(finding.id, await withCurrentText(finding, reader));
  }
  return verdicts;
}

async function askTheChecks(findings: Finding[], { files: wholeDiff, source }: Contents): Promise<Verdicts> {
  const verdicts: Verdicts = new Map();
  if (findings.length === 0) return verdicts;
  // A broken import is found from the file that it cites, not from its own.
  const paths = new Set(findings.flatMap((finding) => [finding, ...finding.evidence]).map(({ path }) => path));
  const files = wholeDiff.filter(({ path, oldPath = path }) => paths.has(path) || paths.has(oldPath));
  const found = await runChecks({ files, wholeDiff, source }).catch(unlessForgeFails);
  if (!found) return verdicts;
  const unclaimed = new Set(found);
  const unreadable = new Set(files.filter((file) => file.unavailable).map(({ path }) => path));

  const sameText = (a: Finding, b: Finding): boolean => a.path === b.path && a.snippet === b.snippet;
  for (const isSamePlace of [overlaps, sameText]) {
    for (const earlier of findings.filter(({ id }) => !verdicts.has(id))) {
      const current = [...unclaimed].find((other) => other.ruleId === earlier.ruleId && isSamePlace(other, earlier));
      if (!current) continue;
      unclaimed.delete(current);
      verdicts.set(earlier.id, { ...current, id: earlier.id, state: "standing" });
    }
  }
  for (const finding of findings.filter(({ id }) => !verdicts.has(id))) {
    if (![finding, ...finding.evidence].some(({ path }) => unreadable.has(path))) verdicts.set(finding.id, "fixed");
  }
  return verdicts;
}
