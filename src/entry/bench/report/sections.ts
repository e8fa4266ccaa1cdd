import { formatUsd, plural } from "../../../core/text.ts";
import type { Section } from "../../../report/document.ts";
import { MAX_FILES } from "../case.ts";
import type { BenchReport } from "../conclude.ts";
import { LOSSES, WORTHS } from "../results.ts";
import type { Score } from "../score.ts";
import { sum, type Count, type Rate } from "../statistics.ts";

/** The cell for each arm, under its heading. */
type Columns = Record<string, (score: Score) => string | number>;

const NOTHING = "–";
const SIZE_LABELS = {
  small: `Small, up to ${MAX_FILES.small} files`,
  medium: `Medium, ${MAX_FILES.small + 1} to ${MAX_FILES.medium} files`,
  large: `Large, over ${MAX_FILES.medium} files`,
  all: "All",
};

const COST_COLUMNS: Columns = {
  "Tokens in": ({ perChange }) => formatCount(perChange.inputTokens),
  "Tokens out": ({ perChange }) => formatCount(perChange.outputTokens),
  Cost: ({ perChange }) => formatCost(perChange.costUsd),
  Coverage: (arm) => star(arm) + percent(arm.coverage),
};

export function describeRun({ sample, arms, judge, dryRun, source, spent }: BenchReport): [string, string] {
  const models = [...new Set(arms.flatMap(({ model }) => model ?? []))].join(", ");
  const counts = `${plural(sample.changes, "change")}: ${plural(sample.bugs, "known bug")}, ${plural(sample.controls, "control")}.`;
  if (dryRun) return [`${counts} A dry run${models && ` for ${models}`}: no model was called.`, source.description];
  const price = spent.costUsd === null ? "at an unknown price" : `for ${formatUsd(spent.costUsd)}`;
  return [
    `${counts} Reviewed by ${models}, ${judge === null ? "without a judge" : `judged by ${judge}`}.`,
    `${source.description} This run made ${plural(spent.calls, "call")} ${price}.`,
  ];
}

/** The name of the figure that arms are ranked by. */
export function measureName({ dryRun, judge }: BenchReport): string {
  if (dryRun) return "Bugs reached";
  return judge === null ? "Location only, first 5" : "Caught, first 5";
}

export function sectionsOf(report: BenchReport): Section[] {
  const { arms, dryRun, judge, sample, caveats } = report;
  if (sample.changes === 0) return [];
  const worth = judge === null ? [] : [worthSection(arms)];
  return [
    ...(dryRun ? [reachSection(arms)] : [catchSection(report), ...worth, costSection(arms), taskSection(arms)]),
    ...lossSection(report),
    decisionSection(report),
    ...settingsSection(report),
    { title: "Read with care", bullets: caveats },
  ];
}

function reachSection(arms: Score[]): Section {
  const note = "Tokens and cost are estimated means over the changes that an arm did not refuse.";
  return byArm("What each arm would read", arms, [note, ...starNote(arms)], {
    ...COST_COLUMNS,
    "Bugs reached": (arm) => star(arm) + formatRate(arm.reached),
    Refused: ({ refused }) => refused,
  });
}

function catchSection(report: BenchReport): Section {
  const note = `In brackets, the 95% interval. Comments are a mean for each change. Found: reported by the finder, \
whatever came of it. Kept on large: of the bugs found on large changes, those that got a comment.`;
  return byArm("What each arm caught", report.arms, [note], {
    [report.judge === null ? "Location only" : "Caught"]: ({ caught }) => formatRate(caught),
    [measureName(report)]: ({ caughtInFirstFive }) => formatRate(caughtInFirstFive),
    Comments: ({ perChange }) => perChange.comments?.toFixed(1) ?? NOTHING,
    "On controls": ({ controls }) => (controls.changes > 0 ? `${controls.findings} in ${controls.changes}` : NOTHING),
    Found: ({ found }) => formatShare(found),
    "Kept on large": ({ keptOnLarge }) => formatShare(keptOnLarge),
  });
}

function worthSection(arms: Score[]): Section {
  const note = `Listed: findings shown without a comment that are worth fixing, minor, false. Problems: the distinct \
ones worth fixing, of all that any arm showed.`;
  return byArm("What the comments were worth", arms, [note], {
    "Worth fixing": ({ comments }) =>
      formatShare({ hits: comments["worth-fixing"], total: sum(Object.values(comments)) }),
    Minor: ({ comments }) => comments.minor,
    False: ({ comments }) => comments.false,
    Listed: ({ listed }) => WORTHS.map((worth) => listed[worth]).join(", "),
    Problems: ({ problems }) => `${problems.inComments}/${problems.byAnyArm}`,
    "With listed": ({ problems }) => `${problems.withListed}/${problems.byAnyArm}`,
  });
}

function costSection(arms: Score[]): Section {
  const note = `Tokens and cost are means over the changes that an arm reviewed. Latency is the median of the reviews \
that used no cached reply, whose number is in brackets.`;
  return byArm("What each arm cost", arms, [note, ...starNote(arms)], {
    ...COST_COLUMNS,
    Latency: ({ latency: { medianMs: ms, reviews } }) =>
      ms === null ? NOTHING : `${(ms / 1000).toFixed(1)} s (${reviews})`,
    Refused: ({ refused }) => refused,
    Incomplete: ({ incomplete }) => incomplete,
  });
}

function taskSection(arms: Score[]): Section {
  const rows = arms.flatMap(({ name, tasks }) =>
    Object.entries(tasks).map(([task, { calls, inputTokens, outputTokens, costUsd }]) =>
      [name, task].concat([calls, inputTokens, outputTokens].map(formatCount), formatCost(costUsd)),
    ),
  );
  const head = ["Arm", "Task", "Calls", "Tokens in", "Tokens out", "Cost"];
  return { title: "Totals by task", table: [head, ...rows], wordColumns: [1] };
}

function lossSection({ arms, dryRun }: BenchReport): Section[] {
  const columns: Columns = {};
  for (const loss of LOSSES.filter((each) => arms.some(({ losses }) => losses[each] > 0))) {
    columns[capitalised(loss.replace("-", " "))] = ({ losses }) => losses[loss];
  }
  const title = dryRun ? "Why bugs would not be read" : "Where missed bugs were lost";
  return Object.keys(columns).length > 0 ? [byArm(title, arms, [], columns)] : [];
}

function decisionSection({ decisions, dryRun }: BenchReport): Section {
  const rows = decisions.map(({ size, changes, leader, choice }) => [
    SIZE_LABELS[size],
    String(changes),
    leader?.hits.hits ? leader.arm : NOTHING,
    leader ? `${leader.hits.hits}/${leader.hits.total}` : NOTHING,
    ...(dryRun ? [] : [choice?.name ?? NOTHING]),
  ]);
  const note = dryRun
    ? "Reading a bug is not catching it, so a dry run recommends no settings. An arm that reads summaries loses a tie."
    : "A strategy replaces the current one only if it is better beyond chance, or as good and clearly cheaper.";
  return {
    title: "Decision by size of change",
    table: [["Size", "Changes", "Leader", ...(dryRun ? ["Reached"] : ["First 5", "Use"])], ...rows],
    wordColumns: [2, 4],
    notes: [`The leader has the most hits, and is the cheapest of equals. ${note}`],
    bullets: dryRun ? [] : decisions.map(({ size, reason }) => `${capitalised(size)}: ${reason}`),
  };
}

function settingsSection({ recommended, decisions }: BenchReport): Section[] {
  if (!recommended) return [];
  const models = Object.entries(recommended.models ?? {}).map(([role, id]) => `  ${role}: ${JSON.stringify(id)}`);
  const code = [`packing: ${recommended.packing}`, ...(models.length > 0 ? ["models:", ...models] : [])];
  if (decisions.at(-1)?.basis === "too-few") code.unshift("# The sample is too small to justify a change.");
  return [{ title: "Recommended settings", code }];
}

function byArm(title: string, arms: Score[], notes: string[], columns: Columns): Section {
  const rows = arms.map((arm) => [arm.name, ...Object.values(columns).map((cell) => String(cell(arm)))]);
  return { title, table: [["Arm", ...Object.keys(columns)], ...rows], notes };
}

function star({ viaSummary }: Score): string {
  return viaSummary ? "*" : "";
}

function starNote(arms: Score[]): string[] {
  return arms.some(star) ? ["* These lines reach the summariser; the finder gets its summaries."] : [];
}

export function formatRate(rate: Rate): string {
  const interval = ` (${Math.round(100 * rate.low)}–${Math.round(100 * rate.high)})`;
  return formatShare(rate) + (rate.total === 0 ? "" : interval);
}

export function formatCount(count: number | null): string {
  return count === null ? NOTHING : Math.round(count).toLocaleString("en-US");
}

function formatShare(count: Count): string {
  return count.total === 0 ? NOTHING : `${count.hits}/${count.total} ${percent(count)}`;
}

function formatCost(costUsd: number | null): string {
  return costUsd === null ? NOTHING : `$${costUsd.toFixed(4)}`;
}

/** 100% only when nothing is missing. */
function percent({ hits, total }: Count): string {
  return total === 0 ? NOTHING : `${Math.min(Math.round((100 * hits) / total), hits < total ? 99 : 100)}%`;
}

function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
