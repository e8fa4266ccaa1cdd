import { EXIT } from "../../../core/outcome.ts";
import type { FindingList } from "../../../core/report.ts";
import { inertTerminal } from "../../../report/inert.ts";
import { inertJson } from "../../../report/json.ts";
import { declareCommand, pullRequestOption, type Subcommand } from "../command.ts";
import { addOutputFlags, openDestination, showsWarnings, type Destination, type OutputFlags } from "../destination.ts";
import { FORMATS, type Format } from "./review.ts";

interface FindingsFlags extends OutputFlags<Format> {
  pr?: string | true;
  config?: string;
}

export const findings: Subcommand<FindingsFlags> = {
  declare() {
    const command = declareCommand("findings", "List the remembered findings, without a model call", [
      ["reticle findings", "What reviews of this branch have found"],
      ["reticle findings --pr", "What stands on this branch's pull request"],
      ["reticle findings --format unix", "For an editor's list of errors"],
    ])
      .addOption(pullRequestOption())
      .option("--config <file>", "with --pr: use this settings file in place of the repository's");
    return addOutputFlags(command, FORMATS);
  },

  async run(flags, _, context) {
    const { cwd, env, signal, stderr } = context;
    const destination = await openDestination(flags, context);
    const { listFindings, openRemembered } = await import("../../run/remembered.ts");
    const list = listFindings(await openRemembered({ cwd, env, signal, config: flags.config, pullRequest: flags.pr }));

    const delivered = await destination.deliver(await render(list, destination));
    if (!showsWarnings(destination)) {
      for (const { message } of list.warnings) stderr.write(`${inertTerminal(`Warning: ${message}`)}\n`);
    }
    return delivered ? EXIT.passed : EXIT.incomplete;
  },
};

async function render(list: FindingList, { format, style }: Destination<Format>): Promise<string> {
  switch (format) {
    case "pretty":
      return (await import("../../../report/finding-list.ts")).renderListTerminal(list, style);
    case "md":
      return (await import("../../../report/finding-list.ts")).renderListMarkdown(list);
    case "json":
      return inertJson(list);
    case "unix":
      return (await import("../../../report/unix.ts")).renderUnix(list);
    case "sarif":
      return (await import("../../../report/sarif.ts")).sarifOf(list);
    case "codequality":
      return inertJson((await import("../../../report/code-quality.ts")).issuesOf(list));
  }
}
