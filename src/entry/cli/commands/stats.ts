import { InvalidArgumentError, Option } from "commander";
import { EXIT } from "../../../core/outcome.ts";
import { inertJson } from "../../../report/json.ts";
import type { Stats } from "../../../stats/count.ts";
import { declareCommand, type Subcommand } from "../command.ts";
import { openDestination, type Destination, type OutputFlags } from "../destination.ts";

const FORMATS = ["pretty", "json", "html"] as const;
type Format = (typeof FORMATS)[number];

const DAY_MS = 86_400_000;

export const stats: Subcommand<OutputFlags<Format> & { since?: Date; config?: string }> = {
  declare: () =>
    declareCommand("stats", "Show what the reviews of pull requests cost, and what came of them", [
      ["reticle stats --since 30d", "This clone's repository, over the last 30 days"],
      ["reticle stats https://github.com/acme/shop --output stats.html", "A page to share"],
    ])
      .argument("[repository-url]", "by default, the origin remote")
      .option("--since <when>", "a date such as 2026-01-31, or days or weeks ago such as 30d or 8w", parseSince)
      .option("--config <file>", "take reviewerAccounts from this settings file")
      .addOption(new Option("--format <name>", "by the ending of --output, else pretty").choices(FORMATS))
      .option("--output <file>", "write the report to this file"),

  async run({ since, config, output, format }, [url], context) {
    format ??= FORMATS.find((ending) => output?.toLowerCase().endsWith(`.${ending}`));
    const destination = await openDestination({ format, output }, context);
    const [{ runStats }, { openProgress }] = await Promise.all([
      import("../../run/stats.ts"),
      import("../progress.ts"),
    ]);
    const progress = openProgress(context.stderr, context.signal);
    const result = await runStats({ ...context, url, since, config, onProgress: progress.show }).finally(() =>
      progress.hide(),
    );
    return (await destination.deliver(await render(result, destination))) ? 0 : EXIT.incomplete;
  },
};

function parseSince(text: string): Date {
  const [, count, unit] = /^(\d{1,4}) ?(d|w)(?:ays?|eeks?)?$/i.exec(text.trim()) ?? [];
  if (count) return new Date(Date.now() - Number(count) * (unit?.toLowerCase() === "w" ? 7 : 1) * DAY_MS);
  const day = /^\d{4}-\d\d-\d\d(?=T|$)/.exec(text)?.[0];
  // Date would read the 30th of February as a day in March.
  if (day && Date.parse(text) && new Date(day).toISOString().startsWith(day)) return new Date(text);
  throw new InvalidArgumentError("Give a date such as 2026-01-31, or a period such as 30d or 8w.");
}

async function render(result: Stats, { format, style }: Destination<Format>): Promise<string> {
  if (format === "json") return inertJson(result);
  const { renderStatsPage, renderStatsTerminal } = await import("../../../stats/render.ts");
  return format === "html" ? renderStatsPage(result) : renderStatsTerminal(result, style);
}
