import { formatUsd, plural } from "../../../core/text.ts";
import type { BenchReport } from "../conclude.ts";
import type { Decision } from "../decide.ts";
import { LOSSES, WORTHS } from "../results.ts";
import type { Score } from "../score.ts";
import { MAX_FILES } from "../case.ts";
import { sum, type Count, type Rate } from "../statistics.ts";

/** What the terminal and the page both show, as plain text. */
export interface Table {
  title: string;
  head: string[];
  rows: string[][];
  /** Columns of words, besides the first. The rest hold figures. */
  wordColumns?: number[];
  notes: string[];
}

type Column = [heading: string, cell: (score: Score) => string];

const NOTHING = "–";
const SIZE_RANGES = {
  small: `up to ${MAX_FILES.small} files`,
  medium: `${MAX_FILES.small + 1} to ${MAX_FILES.medium} files`,
  large: `over ${MAX_FILES.medium} files`,
};

export function describeSample({ sample, arms, judge, dryRun }: BenchReport): string {
  const models = [...new Set(arms.flatMap(({ model }) => model ?? []))].join(", ");
  const counts = `${plural(sample.changes, "change")}: ${plural(sample.bugs, "known bug")}, ${plural(sample.controls, "control")}.`;
  if (dryRun) return `${counts} A dry run${models && ` for ${models}`}: no model was called.`;
  return `${counts} Reviewed by ${models}, ${judge === null ? "without a judge" : `judged by ${judge}`}.`;
}

export function describeSpending({ spent }: BenchReport): string {
  const price = spent.costUsd === null ? "at an unknown price" : `for ${formatUsd(spent.costUsd)}`;
  return `This run made ${plural(spent.calls, "call")} ${price}.`;
}

/** The name of the figure that arms are ranked by. */
export function measureName({ dryRun, judge }: BenchReport): string {
  if (dryRun) return "Bugs reached";
  return judge === null ? "Location only, first 5" : "Caught, first 5";
}

export function resultTables(report: BenchReport): Table[] {
  if (report.dryRun) return [reachTable(report), ...lossTable(report)];
  const worth = report.judge === null ? [] : [worthTable(report)];
  return [catchTable(report), ...worth, costTable(report), taskTable(report), ...lossTable(report)];
}

function reachTable({ arms }: BenchReport): Table {
  const columns: Column[] = [
    ...tokenColumns(),
    ["Coverage", coverageCell],
    ["Bugs reached", (arm) => starred(formatRate(arm.reached), arm)],
    ["Refused", ({ refused }) => String(refused)],
  ];
  const notes = [
    "Tokens and cost are estimated means over the changes that an arm did not refuse.",
    ...summaryNote(arms),
  ];
  return { title: "What each arm would read", ...byArm(arms, columns), notes };
}

function catchTable(report: BenchReport): Table {
  const columns: Column[] = [
    [report.judge === null ? "Location only" : "Caught", ({ caught }) => formatRate(caught)],
    [measureName(report), ({ caughtInFirstFive }) => formatRate(caughtInFirstFive)],
    ["Comments", ({ perChange }) => perChange.comments?.toFixed(1) ?? NOTHING],
    ["On controls", ({ controls }) => (controls.changes > 0 ? `${controls.findings} in ${controls.changes}` : NOTHING)],
    ["Found", ({ found }) => formatShare(found)],
    ["Kept on large", ({ keptOnLarge }) => formatShare(keptOnLarge)],
  ];
  const notes = [
    "In brackets, the 95% interval. Comments are a mean for each change. Found: reported by the finder, whatever came " +
      "of it. Kept on large: of the bugs found on large changes, those that got a comment.",
  ];
  return { title: "What each arm caught", ...byArm(report.arms, columns), notes };
}

function worthTable({ arms }: BenchReport): Table {
  const columns: Column[] = [
    [
      "Worth fixing",
      ({ comments }) => formatShare({ hits: comments["worth-fixing"], total: sum(Object.values(comments)) }),
    ],
    ["Minor", ({ comments }) => String(comments.minor)],
    ["False", ({ comments }) => String(comments.false)],
    ["Listed", ({ listed }) => WORTHS.map((worth) => listed[worth]).join(", ")],
    ["Problems", ({ problems }) => `${problems.inComments}/${problems.byAnyArm}`],
    ["With listed", ({ problems }) => `${problems.withListed}/${problems.byAnyArm}`],
  ];
  const notes = [
    "Listed: findings shown without a comment that are worth fixing, minor, false. Problems: the distinct ones worth " +
      "fixing, of all that any arm showed.",
  ];
  return { title: "What the comments were worth", ...byArm(arms, columns), notes };
}

function taskTable({ arms }: BenchReport): Table {
  const rows = arms.flatMap(({ name, tasks }) =>
    Object.entries(tasks).map(([task, { calls, inputTokens, outputTokens, costUsd }]) => [
      name,
      task,
      ...[calls, inputTokens, outputTokens].map(formatCount),
      formatCost(costUsd),
    ]),
  );
  const head = ["Arm", "Task", "Calls", "Tokens in", "Tokens out", "Cost"];
  return { title: "Totals by task", head, rows, wordColumns: [1], notes: [] };
}

function costTable({ arms }: BenchReport): Table {
  const columns: Column[] = [
    ...tokenColumns(),
    ["Coverage", coverageCell],
    [
      "Latency",
      ({ latency: { medianMs, reviews } }) =>
        medianMs === null ? NOTHING : `${(medianMs / 1000).toFixed(1)} s (${reviews})`,
    ],
    ["Refused", ({ refused }) => String(refused)],
    ["Incomplete", ({ incomplete }) => String(incomplete)],
  ];
  const notes = [
    "Tokens and cost are means over the changes that an arm reviewed. Latency is the median of the reviews that used " +
      "no cached reply, whose number is in brackets.",
    ...summaryNote(arms),
  ];
  return { title: "What each arm cost", ...byArm(arms, columns), notes };
}

function lossTable({ arms, dryRun }: BenchReport): Table[] {
  const columns = LOSSES.filter((loss) => arms.some(({ losses }) => losses[loss] > 0)).map((loss): Column => [
    capitalised(loss.replace("-", " ")),
    ({ losses }) => String(losses[loss]),
  ]);
  const title = dryRun ? "Why bugs would not be read" : "Where missed bugs were lost";
  return columns.length > 0 ? [{ title, ...byArm(arms, columns), notes: [] }] : [];
}

export function decisionTable(report: BenchReport): Table {
  const { decisions, dryRun, arms } = report;
  const row = ({ size, changes, leader, choice, reason }: Decision): string[] => [
    size === "all" ? "All" : `${capitalised(size)}, ${SIZE_RANGES[size]}`,
    String(changes),
    leader && leader.hits.hits > 0 ? leader.arm : NOTHING,
    leader ? `${leader.hits.hits}/${leader.hits.total}` : NOTHING,
    ...(dryRun ? [] : [choice?.name ?? NOTHING, reason]),
  ];
  const note = dryRun
    ? `Reading a bug is not catching it, so a dry run recommends no settings.${arms.some((arm) => arm.viaSummary) ? " An arm that reads summaries loses a tie." : ""}`
    : "A strategy replaces the current one only if it is better beyond chance, or as good and clearly cheaper.";
  return {
    title: "Decision by size of change",
    head: ["Size", "Changes", "Leader", dryRun ? "Reached" : "First 5", ...(dryRun ? [] : ["Use", "Why"])],
    rows: decisions.map(row),
    wordColumns: [2, 4, 5],
    notes: [`The leader has the most hits, and is the cheapest of equals. ${note}`],
  };
}

/** The lines for the settings file, with a comment that says what they rest on. */
export function recommendedSettings({ recommended, decisions }: BenchReport): string[] {
  if (!recommended) return [];
  const basis = decisions.find(({ size }) => size === "all")?.basis;
  const models = Object.entries(recommended.models ?? {}).map(([role, id]) => `  ${role}: ${JSON.stringify(id)}`);
  return [
    ...(basis === "too-few" ? ["# The sample is too small to justify a change."] : []),
    `packing: ${recommended.packing}`,
    ...(models.length > 0 ? ["models:", ...models] : []),
  ];
}

export function formatRate(rate: Rate): string {
  if (rate.total === 0) return NOTHING;
  return `${formatShare(rate)} (${Math.round(100 * rate.low)}–${Math.round(100 * rate.high)})`;
}

function formatShare(count: Count): string {
  return count.total === 0 ? NOTHING : `${count.hits}/${count.total} ${percent(count)}`;
}

function formatCost(costUsd: number | null): string {
  return costUsd === null ? NOTHING : `$${costUsd.toFixed(4)}`;
}

export function formatCount(count: number | null): string {
  return count === null ? NOTHING : Math.round(count).toLocaleString("en-US");
}

function tokenColumns(): Column[] {
  return [
    ["Tokens in", ({ perChange }) => formatCount(perChange.inputTokens)],
    ["Tokens out", ({ perChange }) => formatCount(perChange.outputTokens)],
    ["Cost", ({ perChange }) => formatCost(perChange.costUsd)],
  ];
}

function byArm(arms: Score[], columns: Column[]): Pick<Table, "head" | "rows"> {
  return {
    head: ["Arm", ...columns.map(([heading]) => heading)],
    rows: arms.map((arm) => [arm.name, ...columns.map(([, cell]) => cell(arm))]),
  };
}

function coverageCell(arm: Score): string {
  return starred(percent(arm.coverage), arm);
}

function starred(text: string, { viaSummary }: Score): string {
  return viaSummary ? `*${text}` : text;
}

function summaryNote(arms: Score[]): string[] {
  return arms.some(({ viaSummary }) => viaSummary)
    ? ["* These lines reach the summariser; the finder gets its summaries."]
    : [];
}

/** 100% only when nothing is missing. */
function percent({ hits, total }: Count): string {
  return total === 0 ? NOTHING : `${Math.min(Math.round((100 * hits) / total), hits < total ? 99 : 100)}%`;
}

function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
