import type { LineRange } from "../core/change.ts";
import { isListed, SEVERITIES, type Dropped, type Finding, type TestFile } from "../core/finding.ts";
import type { ChangeSummary, ClosedFinding, Estimate, ModelsUsed, Plan, Review } from "../core/report.ts";
import { formatUsd, plural } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";

// What every format says, as plain sentences. Each renderer makes them inert in its own way.

const PROOF_LABELS: Record<Finding["proof"], string | undefined> = {
  confirmed: undefined,
  latent: "latent: the flaw is real, but no harm was shown",
  unsettled: "unsettled: it rests on a fact outside the repository",
  unchecked: "unchecked: no second model verified it",
};

export function formatRange([first, last]: LineRange): string {
  return first === last ? `${first}` : `${first}-${last}`;
}

/** `path:line`, which terminals and editors open; a range only where `whole` asks for it. */
export function formatPlace({ path = "", startLine, endLine }: Partial<Finding>, whole = true): string {
  if (startLine === undefined) return path;
  return `${path}:${formatRange([startLine, whole ? (endLine ?? startLine) : startLine])}`;
}

const SHORT_ID_LENGTH = 8;

/** Enough of an id to give to a command. */
export function shortId({ id }: Pick<Finding, "id">): string {
  return id.slice(0, SHORT_ID_LENGTH);
}

export function findingLabels(finding: Finding): string[] {
  return [
    finding.origin === "check" ? "built-in check" : undefined,
    finding.state === "standing" ? "from an earlier review" : undefined,
    PROOF_LABELS[finding.proof],
    finding.reproduction?.status === "reproduced" ? "reproduced" : undefined,
  ].filter((label) => label !== undefined);
}

const CONTROLS = {
  base: "before the change",
  suggestion: "with the suggested change",
  fix: "with a fix",
};

/** One or two sentences; empty if no test was tried. */
export function describeReproduction({ reproduction, suggestion: suggested }: Finding): string {
  if (!reproduction) return "";
  const { status, control = "fix", suggestionPasses, cause = "" } = reproduction;
  if (status === "inconclusive") return `Testing it was inconclusive. ${cause}`;
  if (status === "not-reproduced") return "Not reproduced: the test that was written for it passes.";
  const isTold = suggested === null || suggestionPasses === undefined || control === "suggestion";
  const suggestion = isTold ? "" : ` The suggested change ${suggestionPasses ? "makes" : "does not make"} it pass.`;
  return `Reproduced: the test fails with this change, and passes ${CONTROLS[suggested === null && control !== "base" ? "fix" : control]}.${suggestion}`;
}

/** The test that reproduced a finding, and the lines of its failure. */
export function provingTest({ reproduction }: Finding): (TestFile & { output: string }) | undefined {
  return reproduction?.status === "reproduced" && reproduction.test
    ? { ...reproduction.test, output: reproduction.output }
    : undefined;
}

export function describeSymptoms({ symptoms = [] }: Finding): string[] {
  return symptoms.map((other) => `Also, at ${formatPlace(other)}: ${other.title.replace(/\.$/, "")}. ${other.message}`);
}

/** The findings that get no comment, in a titled group for each reason. */
export function listedFindings({ dropped }: Pick<Review, "dropped">): { title: string; findings: Finding[] }[] {
  const of = (reason: Dropped["reason"]): Finding[] =>
    dropped.filter(isListed).filter((each) => each.reason === reason);
  const [overCap, minor] = [of("over-cap"), of("minor")];
  return [
    { title: `${plural(overCap.length, "more finding")} past maxFindings`, findings: overCap },
    { title: plural(minor.length, "minor finding"), findings: minor },
  ].filter(({ findings }) => findings.length > 0);
}

/** Findings without a comment are as real as the others. */
export function allFindings({ findings, dropped = [] }: { findings: Finding[]; dropped?: Dropped[] }): Finding[] {
  return [...findings, ...dropped.filter(isListed)];
}

export function dismissalsOf({ closed = [] }: Pick<Review, "closed">): ClosedFinding[] {
  return closed.filter(({ status }) => status === "dismissed");
}

/** Who dismissed a finding and why. */
export function describeDismissal({ by, reason }: ClosedFinding): string {
  return reason === "" ? `by ${by}, with no reason given` : `by ${by}: ${reason}`;
}

export function describeChange({ label, since }: ChangeSummary): string {
  const commit = since?.slice(0, 7);
  return commit === undefined || label.includes(commit) ? label : `${label}, since ${commit}`;
}

/** What must be read before anything else: undefined only for a complete review. */
export function describeStatus(review: Review): string | undefined {
  if (review.status === "complete") return undefined;
  const unread = review.files.filter(({ outcome }) => outcome === "skipped" || outcome === "failed").length;
  const unverified = review.dropped.filter(({ reason, undecided }) => undecided || reason === "unverified").length;
  const gaps = [
    review.models === null && "no model read this change, so only the built-in checks ran",
    review.models !== null && unread > 0 && `${plural(unread, "file was", "files were")} not read in full`,
    unverified > 0 && `${plural(unverified, "candidate")} could not be verified`,
  ].filter((gap) => gap !== false);
  const label = review.status === "limited" ? "Limited review" : "Incomplete review";
  return `${label}: ${gaps.join(", and ") || "see the warnings"}.`;
}

export function isClean(review: Review): boolean {
  const wasRead = review.files.some(({ outcome }) => outcome === "reviewed");
  return review.status === "complete" && wasRead && review.gate.exitCode === 0 && allFindings(review).length === 0;
}

export function describeResult(review: Review): string {
  const findings = allFindings(review);
  if (findings.length > 0) return countFindings(findings);
  if (review.status !== "complete") return "Nothing to report so far, which does not mean that the change is clean.";
  if (review.files.length === 0) return "Nothing to review: the change is empty.";
  if (review.files.every(({ outcome }) => outcome === "excluded")) return "Nothing to review: every file is excluded.";
  return "No findings.";
}

/** What became of the findings since the last review, if there were any: "2 fixed, 1 still open, 1 new." */
export function describeSinceLast(review: Review): string | undefined {
  const closed = (status: ClosedFinding["status"]): number =>
    review.closed?.filter((each) => each.status === status).length ?? 0;
  const open = (state: Finding["state"]): number => allFindings(review).filter((each) => each.state === state).length;
  const earlier = { fixed: closed("fixed"), refuted: closed("refuted"), "still open": open("standing") };
  if (Object.values(earlier).every((count) => count === 0)) return undefined;
  const counts = Object.entries({ ...earlier, new: open("new") }).filter(([, count]) => count > 0);
  return `${counts.map(([words, count]) => `${count} ${words}`).join(", ")}.`;
}

export function countFindings(findings: Pick<Finding, "severity">[]): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count === 0 ? [] : [`${count} ${severity}`];
  });
  return `${plural(findings.length, "finding")}: ${counts.join(", ")}.`;
}

/** Which learning hid what. */
export function describeLearned(dropped: Dropped[]): string[] {
  return dropped
    .filter(({ reason }) => reason === "learned")
    .map(({ title, path, detail }) => `${title}${path ? ` (${path})` : ""}. ${detail}`);
}

export function describeDrops({ findings, dropped: all, closed = [] }: Review): string[] {
  // To find again what an earlier review found is to drop nothing.
  const standing = allFindings({ findings, dropped: all }).filter(({ state }) => state === "standing");
  const known = new Set<string | undefined>([...standing, ...closed].map(({ id }) => id));
  const dropped = all.filter(({ sameAs }) => !known.has(sameAs));
  const learned = countDrops(dropped, "learned");
  const unverified = countDrops(dropped, "unverified");
  const others = dropped.length - learned - unverified - dropped.filter(isListed).length;
  return [
    unverified > 0 && `${plural(unverified, "candidate")} withheld as unverified: the check could not be completed.`,
    learned > 0 && `${plural(learned, "finding")} suppressed by learnings.`,
    others > 0 && `${plural(others, "candidate")} dropped.`,
  ].filter((sentence) => sentence !== false);
}

export function describeGate({ gate, status }: Pick<Review, "gate" | "status">): string | undefined {
  if (gate.failures.length > 0) return `Gate failed: ${gate.failures.join(" ")}`;
  if (gate.failOnSeverity === "none") return undefined;
  if (status === "incomplete") return `Gate undecided: nothing at ${gate.failOnSeverity} or above so far.`;
  return `Gate passed: nothing at ${gate.failOnSeverity} or above.`;
}

export function describeModels(models: ModelsUsed | null, showName = (name: string): string => name): string {
  if (models === null) return "none";
  const { provider, review, verify } = models;
  return `${showName(review)}${review === verify ? "" : `, verified by ${showName(verify)}`} (${provider})`;
}

export function describeUsage({
  usage,
  status,
  passes,
  models,
}: Pick<Review, "usage" | "status" | "passes" | "models">): string {
  if (models?.provider === "agent") return "not known to reticle, since the caller answered";
  const { calls, inputTokens, cachedInputTokens, outputTokens, costUsd } = usage;
  const spent = `${formatCost(costUsd)} for ${plural(calls, "call")}`;
  if (calls === 0 && passes.length > 0 && status !== "incomplete") return `${spent}: every reply came from the cache`;
  const input = `${plural(inputTokens, "input token")} (${plural(cachedInputTokens, "cached", "cached")})`;
  return `${spent}: ${input}, ${plural(outputTokens, "output token")}`;
}

export function describeEstimate({ inputTokens, outputTokens, costUsd }: Estimate): string {
  const tokens = `${plural(inputTokens, "input token")} and ${plural(outputTokens, "output token")}`;
  return costUsd === null ? `about ${tokens}; cost unknown` : `about ${formatCost(costUsd)} for ${tokens}`;
}

/** Rounded up, so that the figure shown works when it is pasted into the settings. */
export function describeSmallestCap({ smallestCapUsd }: Estimate): string | undefined {
  if (!smallestCapUsd) return undefined;
  const steps = smallestCapUsd >= 0.1 ? 100 : 10_000;
  return `${formatUsd(Math.ceil(Number((smallestCapUsd * steps).toFixed(6))) / steps)} (maxCostUsd)`;
}

/** The report opens with a missing model; the other warnings follow the findings. */
export function splitWarnings(warnings: Warning[]): { opening: Warning[]; others: Warning[] } {
  return {
    opening: warnings.filter(({ code }) => code === "no-model"),
    others: warnings.filter(({ code }) => code !== "no-model"),
  };
}

function formatCost(costUsd: number | null): string {
  if (costUsd === null) return "unknown";
  return costUsd > 0 && costUsd < 0.0001 ? "under $0.0001" : formatUsd(costUsd);
}

function countDrops(dropped: Dropped[], reason: Dropped["reason"]): number {
  return dropped.filter((drop) => drop.reason === reason).length;
}

export function ruleFileLists({ ruleFiles }: Plan): [name: string, paths: string[]][] {
  const lists = Object.entries({ Settings: ruleFiles?.settings ?? [], Guidelines: ruleFiles?.guidelines ?? [] });
  return lists.filter(([, paths]) => paths.length > 0);
}
