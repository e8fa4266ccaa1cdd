import { Option } from "commander";
import { formatUsd } from "../../../core/text.ts";
import { inertTerminal, oneLine } from "../../../report/inert.ts";
import { inertJson } from "../../../report/json.ts";
import type { FixReport, FixResult } from "../../run/fix.ts";
import { declareCommand, pullRequestOption, type Subcommand } from "../command.ts";
import { openProgress } from "../progress.ts";
import { addSettingFlags, settingsFromFlags, type SettingFlags } from "../setting-flags.ts";

interface FixFlags extends SettingFlags {
  all?: true;
  dryRun?: true;
  addTest?: true;
  reproduce?: true;
  pr?: string | true;
  cache: boolean;
  format?: "pretty" | "json";
}

const HEADINGS: Record<FixResult["status"], string> = {
  fixed: "Fixed",
  applied: "Applied",
  "still-open": "Still open",
  "not-applied": "Not applied",
  "would-apply": "Would apply",
};

export const fix: Subcommand<FixFlags> = {
  declare() {
    const command = declareCommand("fix", "Apply the fixes of findings to the working tree; commits nothing", [
      ["reticle fix 3f9a", "One finding of the last review"],
      ["reticle fix --all --dry-run", "Print the patch, and change nothing"],
      ["reticle fix --all --reproduce --add-test", "Check each fix with its test, and keep the tests"],
      ["reticle fix --all --pr", "The findings of this branch's pull request"],
    ])
      .argument("[ids...]", "as `reticle findings` lists them")
      .option("--all", "every open finding")
      .option("--dry-run", "print the patch")
      .option("--reproduce", "check each fix by running its finding's test, in a sandbox")
      .option("--add-test", "also write each finding's test into the project")
      .addOption(pullRequestOption())
      .addOption(new Option("--format <name>", "text unless json").choices(["pretty", "json"]));
    return addSettingFlags(command).option("--no-cache", "ask the model again, even if its reply is cached");
  },

  async run(flags, ids, context) {
    const { cwd, env, signal, stdout, stderr } = context;
    const { all, dryRun, addTest, reproduce, cache, config, pr: pullRequest } = flags;
    const { runFix } = await import("../../run/fix.ts");
    const settings = await settingsFromFlags(flags);
    const progress = openProgress(stderr, signal);
    const options = { cwd, env, signal, settings, config, cache, pullRequest, ids, all, dryRun, addTest, reproduce };
    const { report, patch } = await runFix({ ...options, onProgress: progress.show }).finally(() => progress.hide());

    if (flags.format === "json") {
      stdout.write(inertJson(report));
    } else if (dryRun) {
      // A pipe gets the exact bytes, for `git apply`, unless they would show a secret.
      const isMasked = report.patch !== patch.toString();
      stdout.write(stdout.isTerminal ? inertTerminal(report.patch) : isMasked ? report.patch : patch);
      stderr.write(describe(report) + (isMasked ? "A secret is masked in the patch, so git cannot apply it.\n" : ""));
    } else {
      stdout.write(describe(report, pullRequest));
    }
    return report.exitCode;
  },
};

function describe({ fixes, warnings, usage }: FixReport, pr?: string | true): string {
  const untaken = fixes.filter(({ test, status }) => test?.added === false && status !== "would-apply");
  const command = [
    "reticle fix",
    ...untaken.map(({ id }) => id),
    "--add-test",
    ...(pr ? ["--pr"] : []),
    ...(typeof pr === "string" ? [pr] : []),
  ];
  const lines = [
    ...fixes.flatMap(({ id, title, status, detail, files }) => [
      `${HEADINGS[status]}: ${oneLine(title)} (${id})`,
      `  ${oneLine(detail)}`,
      ...files.map((path) => `    ${oneLine(path)}`),
    ]),
    fixes.length === 0 && "No finding is open. `reticle review` looks for new ones.",
    untaken.length > 0 &&
      `To add ${untaken.map(({ test }) => test?.path).join(", ")} to the project: ${command.join(" ")}`,
    ...warnings.map(({ message }) => `Warning: ${message}`),
    usage.costUsd && `Cost: ${formatUsd(usage.costUsd)}`,
  ];
  return inertTerminal(`${lines.filter(Boolean).join("\n")}\n`);
}
