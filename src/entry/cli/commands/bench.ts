import { InvalidArgumentError, Option, type Command } from "commander";
import type { BenchReport } from "../../bench/conclude.ts";
import { APPROACHES, SETS, SOURCES, SIZES, type Approach, type BenchOptions, type Size } from "../../bench/options.ts";
import { ReticleError } from "../../../core/error.ts";
import { STRATEGIES } from "../../../settings/settings.ts";
import { inertTerminal } from "../../../report/inert.ts";
import { inertJson } from "../../../report/json.ts";
import { declareCommand, wholeNumber, type Context, type Subcommand } from "../command.ts";
import { downloadConsent, type DownloadFlags } from "../consent.ts";
import { openDestination, type Destination, type OutputFlags } from "../destination.ts";
import { EXIT } from "../../../core/outcome.ts";
import { openProgress } from "../progress.ts";
import { addSettingFlags, settingsFromFlags, type SettingFlags } from "../setting-flags.ts";

const FORMATS = ["pretty", "json", "html"] as const;
type Format = (typeof FORMATS)[number];

const DEFAULT_CONCURRENCY = 4;

/** Flags that are options of the same name. */
type PassedOn =
  "manifest" | "repos" | "cases" | "set" | "maxLines" | "count" | "seed" | "models" | "judge" | "concurrency";

interface BenchFlags extends SettingFlags, DownloadFlags, OutputFlags<Format>, Pick<BenchOptions, PassedOn> {
  source?: BenchOptions["source"];
  size?: Size[];
  strategies?: Approach[];
  dryRun?: true;
  verify: boolean;
  cache: boolean;
  json?: string;
  html?: string;
}

export const bench: Subcommand<BenchFlags> = {
  declare() {
    const command = declareCommand("bench", "Compare strategies and models on known bugs", [
      ["reticle bench --dry-run", "Plant bugs in this repository's commits; see what each strategy would read"],
      ["reticle bench --max-cost-usd 5 --html bench.html", "Measure what each catches, for at most $5"],
      ["reticle bench --source mined --strategies chunked --models A,B", "Two models on this repository's own bugs"],
      ["reticle bench --source manifest --size small --count 10", "Real bugs of public projects"],
    ]);
    addRunFlags(addCaseFlags(command));
    addSettingFlags(command)
      .option("--no-verify", "report candidates without checking them")
      .option("--no-cache", "ask the model again, even if its reply is cached")
      .option("--download", "allow the download of the embedded model");
    command.options.find(({ long }) => long === "--fail-on-severity")?.hideHelp();
    return command
      .optionsGroup("Output:")
      .addOption(new Option("--format <name>", "pretty by default").choices(FORMATS))
      .option("--output <file>", "write the report to this file")
      .option("--json <file>", "also write every finding and verdict as JSON")
      .option("--html <file>", "also write a page with cost against catch rate");
  },

  async run(flags, _operands, context) {
    const extras = (["json", "html"] as const).flatMap((format) =>
      flags[format] ? { format, output: flags[format] } : [],
    );
    const destinations = await Promise.all([flags, ...extras].map((each) => openDestination<Format>(each, context)));
    const report = await measure(flags, context);

    let delivered = true;
    for (const destination of destinations) {
      delivered = (await destination.deliver(await render(report, destination))) && delivered;
    }
    if (flags.output !== undefined || (flags.format ?? "pretty") !== "pretty") {
      for (const { message } of report.warnings) context.stderr.write(`${inertTerminal(`Warning: ${message}`)}\n`);
    }
    return delivered && report.status === "complete" ? 0 : EXIT.incomplete;
  },
};

function addCaseFlags(command: Command): Command {
  return command
    .optionsGroup("Cases:")
    .addOption(new Option("--source <name>", "where the known bugs come from; seeded by default").choices(SOURCES))
    .option("--manifest <file>", "use this manifest in place of the shipped one")
    .option("--repos <folder>", "take the manifest's repositories from this folder, and clone none")
    .option("--cases <ids>", "only these, with commas between them; * stands for any text", list)
    .addOption(new Option("--set <name>", "only this part of the manifest").choices(SETS))
    .option("--size <sizes>", `only changes of these sizes: ${SIZES.join(", ")}`, listOf(SIZES))
    .option("--max-lines <count>", "only changes of at most this many lines", wholeNumber())
    .option("--count <count>", "how many changes; by default 20, or a whole manifest", wholeNumber())
    .option("--seed <text>", "decides which changes are drawn and what is planted", "1");
}

function addRunFlags(command: Command): Command {
  return command
    .optionsGroup("The run:")
    .option(
      "--strategies <names>",
      `${APPROACHES.join(", ")}; by default all but auto and baseline-lookups`,
      listOf(APPROACHES),
    )
    .addOption(new Option("--models <ids>", "the finders to compare").argParser(list).conflicts("model"))
    .option(
      "--judge <id>",
      "the model that says what each comment is worth and which bug it reports; the verifier by default",
    )
    .option("--no-judge", "count any comment near a bug, which flatters")
    .option("--concurrency <count>", "reviews at once, or all", countOrAll, DEFAULT_CONCURRENCY)
    .option("--dry-run", "call no model: show tokens, coverage and the bugs that would be read");
}

async function measure(flags: BenchFlags, context: Context): Promise<BenchReport> {
  const namesManifest = (flags.manifest ?? flags.repos ?? flags.set) !== undefined;
  const { source = namesManifest ? "manifest" : "seeded" } = flags;
  if (namesManifest && source !== "manifest") {
    throw new ReticleError("usage", `--manifest, --repos and --set do not go with --source ${source}. Leave one out.`);
  }
  const { maxCostUsd: budgetUsd, ...settings } = await settingsFromFlags(flags);
  const approaches = flags.strategies ?? [...(settings.packing ? [settings.packing] : STRATEGIES), "baseline" as const];

  const { cwd, env, signal } = context;
  const progress = openProgress(context.stderr, signal);
  const { runBench } = await import("../../bench/bench.ts");
  return runBench({
    ...flags,
    cwd,
    env,
    signal,
    settings,
    source,
    approaches,
    budgetUsd,
    sizes: flags.size,
    dryRun: flags.dryRun === true,
    download: downloadConsent(flags, context, progress),
    onProgress: progress.show,
  }).finally(() => progress.hide());
}

async function render(report: BenchReport, { format, style }: Destination<Format>): Promise<string> {
  if (format === "json") return inertJson(report);
  const { renderBenchPage, renderBenchTerminal } = await import("../../bench/report/page.ts");
  return format === "html" ? renderBenchPage(report) : renderBenchTerminal(report, style);
}

function list(text: string, earlier: string[] = []): string[] {
  const items = text.split(",").flatMap((item) => item.trim() || []);
  if (items.length === 0) throw new InvalidArgumentError("Name at least one.");
  return [...new Set([...earlier, ...items])];
}

function listOf(words: readonly string[]): typeof list {
  return (text, earlier) => {
    const items = list(text, earlier);
    if (items.every((item) => words.includes(item))) return items;
    throw new InvalidArgumentError(`Choose from ${words.join(", ")}.`);
  };
}

function countOrAll(text: string): number {
  return text === "all" ? Infinity : wholeNumber()(text);
}
