import { Option } from "commander";
import type { Plan } from "../../../core/report.ts";
import { renderJson } from "../../../report/json.ts";
import { addChangeFlags, chooseChange, type ChangeFlags } from "../change-flags.ts";
import { declareCommand, type Subcommand } from "../command.ts";
import { addOutputFlags, openDestination, type Destination, type OutputFlags } from "../destination.ts";
import { EXIT } from "../../../core/outcome.ts";
import { addSettingFlags } from "../setting-flags.ts";

const FORMATS = ["pretty", "md", "json"] as const;
type Format = (typeof FORMATS)[number];

/** They change nothing here, but a `review` command line should still work when `plan` takes the place of that word. */
const IDLE_FLAGS = ["--no-cache", "--download", "--show-dropped"];

export const plan: Subcommand<ChangeFlags & OutputFlags<Format>> = {
  declare() {
    const command = declareCommand("plan", "Show what a review would read, leave out and cost, without a model call", [
      ["reticle plan", "All the work on this branch"],
      ["reticle plan --provider anthropic --thorough", "The price of a thorough review; needs no key"],
      ["reticle plan --base v1.0 --format json", "For a script"],
    ]);
    addSettingFlags(addChangeFlags(command))
      .option("--no-verify", "leave the checking out of the estimate")
      .option("--reproduce", "put the writing of tests into the estimate");
    for (const flag of IDLE_FLAGS) command.addOption(new Option(flag).hideHelp());
    return addOutputFlags(command, FORMATS);
  },

  async run(flags, paths, context) {
    const destination = await openDestination(flags, context);
    const change = await chooseChange(flags, paths, context);
    const result =
      change.kind === "local"
        ? await (await import("../../run/local.ts")).runPlan(change.options)
        : await (await import("../../run/pull-request.ts")).runPullRequestPlan(change.options);
    return (await destination.deliver(await render(result, destination))) ? 0 : EXIT.incomplete;
  },
};

async function render(result: Plan, { format, style }: Destination<Format>): Promise<string> {
  switch (format) {
    case "pretty":
      return (await import("../../../report/plan-terminal.ts")).renderPlanTerminal(result, style);
    case "md":
      return (await import("../../../report/plan-markdown.ts")).renderPlanMarkdown(result);
    case "json":
      return renderJson(result);
  }
}
