import { posix } from "node:path";
import { SEVERITIES, type Finding } from "../core/finding.ts";
import type { Warning } from "../core/warning.ts";
import { isAdvisory, outlivesDismissals } from "../findings/policy.ts";

const DAY_MS = 86_400_000;
const FOLDER_DEPTH = 2;
const MAX_RULES = 10;

/** What has become of a finding that got an inline comment. */
export interface PostedFinding extends Pick<Finding, "id" | "path" | "severity" | "category" | "ruleId" | "origin"> {
  status: "open" | "fixed" | "refuted" | "dismissed";
}

export interface ReviewedPullRequest {
  /** When it was first reviewed. */
  reviewedAt: string;
  merged: boolean;
  /** Of all its runs. Null if its record does not say. */
  costUsd: number | null;
  findings: PostedFinding[];
}

/** `posted` is the sum of the next four. */
export interface Counts {
  posted: number;
  fixed: number;
  dismissed: number;
  withdrawn: number;
  open: number;
  /** The part of `open` that is on merged pull requests. */
  mergedOpen: number;
  /** The share that was fixed, of those that the team has decided on: fixed, dismissed or merged open. */
  actedOn: number | null;
}

export interface Totals extends Counts {
  pullRequests: number;
  /** Of the pull requests whose cost is known; null if that is none of them. */
  costUsd: number | null;
  costPerFixedUsd: number | null;
}

export type Named<Figures> = { name: string } & Figures;

/** The JSON report. */
export interface Stats {
  version: 1;
  repository: string;
  since: string | null;
  totals: Totals;
  /** Each named by its Monday, in UTC. */
  byWeek: Named<Totals>[];
  bySeverity: Named<Counts>[];
  byCategory: Named<Counts>[];
  byFolder: Named<Counts>[];
  /** `quietWith` is a setting or a command; null where each finding should be judged by itself. */
  mostDismissed: Named<Counts & { quietWith: string | null }>[];
  warnings: Warning[];
}

type Entry = PostedFinding & { merged: boolean };

export function countStats(pullRequests: ReviewedPullRequest[]): Omit<Stats, "repository" | "since" | "warnings"> {
  const entries = entriesOf(pullRequests);
  const countBy = (nameOf: (entry: Entry) => string): Named<Counts>[] =>
    groupBy(entries, nameOf)
      .map(([name, group]) => ({ name, ...countOf(group) }))
      .sort((a, b) => b.posted - a.posted);
  const worstFirst = ({ name }: Named<Counts>): number => SEVERITIES.findIndex((severity) => severity === name);
  return {
    version: 1,
    totals: totalsOf(pullRequests),
    byWeek: groupBy(pullRequests, mondayOf).map(([name, group]) => ({ name, ...totalsOf(group) })),
    bySeverity: countBy(({ severity }) => severity).sort((a, b) => worstFirst(a) - worstFirst(b)),
    byCategory: countBy(({ category }) => category),
    byFolder: countBy(folderOf),
    mostDismissed: groupBy(entries, ({ ruleId }) => ruleId)
      .map(([name, group]) => ({ name, ...countOf(group), quietWith: quietWith(name, group) }))
      .filter(({ dismissed }) => dismissed > 0)
      .sort((a, b) => b.dismissed - a.dismissed)
      .slice(0, MAX_RULES),
  };
}

function totalsOf(pullRequests: ReviewedPullRequest[]): Totals {
  const priced = pullRequests.filter(({ costUsd }) => costUsd !== null);
  const spentUsd = Number(priced.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0).toFixed(8));
  const { fixed } = countOf(entriesOf(priced));
  return {
    pullRequests: pullRequests.length,
    ...countOf(entriesOf(pullRequests)),
    costUsd: priced.length === 0 && pullRequests.length > 0 ? null : spentUsd,
    costPerFixedUsd: fixed > 0 ? spentUsd / fixed : null,
  };
}

function entriesOf(pullRequests: ReviewedPullRequest[]): Entry[] {
  return pullRequests.flatMap(({ findings, merged }) => findings.map((finding) => ({ ...finding, merged })));
}

function countOf(entries: Entry[]): Counts {
  const count = (wanted: Entry["status"]): number => entries.filter(({ status }) => status === wanted).length;
  const [fixed, dismissed] = [count("fixed"), count("dismissed")];
  const mergedOpen = entries.filter(({ status, merged }) => status === "open" && merged).length;
  const decided = fixed + dismissed + mergedOpen;
  const actedOn = decided > 0 ? fixed / decided : null;
  return {
    posted: entries.length,
    fixed,
    dismissed,
    withdrawn: count("refuted"),
    open: count("open"),
    mergedOpen,
    actedOn,
  };
}

/** In order of their names. */
function groupBy<Item>(items: Item[], nameOf: (item: Item) => string): [string, Item[]][] {
  const groups = new Map<string, Item[]>(items.map((item) => [nameOf(item), []]));
  for (const item of items) groups.get(nameOf(item))?.push(item);
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}

function mondayOf({ reviewedAt }: ReviewedPullRequest): string {
  const time = new Date(reviewedAt);
  return new Date(time.getTime() - ((time.getUTCDay() + 6) % 7) * DAY_MS).toISOString().slice(0, 10);
}

function folderOf({ path }: Entry): string {
  return posix.dirname(path).split("/").slice(0, FOLDER_DEPTH).join("/");
}

function quietWith(rule: string, entries: Entry[]): string | null {
  // A model wrote the rule and an author the folder, and the advice is pasted into a shell.
  const isPlain = (text: string): boolean => /^\w[\w./-]*$/.test(text);
  const { fixed, dismissed } = countOf(entries);
  if (fixed > dismissed || entries.some((entry) => outlivesDismissals(entry)) || !isPlain(rule)) return null;
  if (entries.every(isAdvisory)) return "suppressAdvisory: true";
  const [folder = "", ...others] = new Set(entries.filter(({ status }) => status === "dismissed").map(folderOf));
  return `reticle learn ${rule}${others.length === 0 && isPlain(folder) ? ` --path "${folder}/**"` : ""}`;
}
