import { ReticleError } from "../../../core/error.ts";
import { EXIT, exitCodeOf, TasksWaiting, type Outcome } from "../../../core/outcome.ts";
import type { Review } from "../../../core/report.ts";
import { inertTerminal } from "../../../report/inert.ts";
import { inertJson, renderJson } from "../../../report/json.ts";
import { addChangeFlags, chooseChange, type ChangeFlags, type ChosenChange } from "../change-flags.ts";
import { declareCommand, type Context, type Subcommand } from "../command.ts";
import { downloadConsent, type DownloadFlags } from "../consent.ts";
import { addOutputFlags, openDestination, showsWarnings, type Destination, type OutputFlags } from "../destination.ts";
import { openProgress } from "../progress.ts";
import { addSettingFlags } from "../setting-flags.ts";

export const FORMATS = ["pretty", "md", "json", "unix", "sarif", "codequality"] as const;
export type Format = (typeof FORMATS)[number];

interface ReviewFlags extends ChangeFlags, DownloadFlags, OutputFlags<Format> {
  post?: true;
  cache: boolean;
  showDropped?: true;
}

export const review: Subcommand<ReviewFlags> = {
  declare() {
    const command = declareCommand("review", "Review a change", [
      ["reticle review", "All the work on this branch, committed or not"],
      ["reticle review --staged --fail-on-severity high", "The next commit; fail on a serious finding"],
      ["reticle review src/api --max-cost-usd 0.50", "One folder, with a cap on the bill"],
      ["git diff v1.0 v1.1 | reticle review --diff -", "Any diff"],
      ["reticle review --pr 123 --post", "A pull request, with comments on it"],
    ]);
    addChangeFlags(command).option("--post", "with --pr: publish the review; without it, nothing is written there");
    addSettingFlags(command)
      .option("--reproduce", "prove findings by running a test for each, in a sandbox")
      .option("--no-verify", "report candidates without checking them")
      .option("--no-cache", "ask the model again, even if its reply is cached")
      .option("--download", "allow the download of the embedded model");
    return addOutputFlags(command, FORMATS).option("--show-dropped", "list the dropped candidates, with the reasons");
  },

  async run(flags, paths, context) {
    if (flags.post && flags.pr === undefined) {
      throw new ReticleError("usage", "--post publishes on a pull request. Name one with --pr, or leave --post out.");
    }
    const destination = await openDestination(flags, context);
    const result = await runChosen(await chooseChange(flags, paths, context), flags, context).catch(
      async (error: unknown) => {
        if (error instanceof TasksWaiting) await destination.deliverTasks(error.review);
        throw error;
      },
    );

    let report: string | undefined;
    if (result.kind === "reviewed") report = await render(result.review, destination, flags.showDropped);
    else if (destination.format === "json")
      report = inertJson({ version: 1, status: result.kind, reason: result.reason });
    const delivered = report === undefined || (await destination.deliver(report));
    for (const line of remarks(result, destination)) context.stderr.write(`${inertTerminal(line)}\n`);
    return exitCodeOf(result) || (delivered ? 0 : EXIT.incomplete);
  },
};

async function runChosen(change: ChosenChange, flags: ReviewFlags, context: Context): Promise<Outcome> {
  (await import("../../run/tune-process.ts")).tuneForOneReview();
  const progress = openProgress(context.stderr, context.signal);
  const shared = { cache: flags.cache, download: downloadConsent(flags, context, progress), onProgress: progress.show };
  try {
    if (change.kind === "pull-request") {
      const { runPullRequest } = await import("../../run/pull-request.ts");
      return await runPullRequest({ ...change.options, ...shared, post: flags.post === true });
    }
    const { runReview } = await import("../../run/local.ts");
    const result = await runReview({ ...change.options, ...shared });
    return { kind: "reviewed", review: result, delivery: { kind: "not-asked" } };
  } finally {
    progress.hide();
  }
}

async function render(result: Review, { format, style }: Destination<Format>, showDropped = false): Promise<string> {
  switch (format) {
    case "pretty":
      return (await import("../../../report/terminal.ts")).renderTerminal(result, { ...style, showDropped });
    case "md":
      return (await import("../../../report/markdown.ts")).renderMarkdown(result, { showDropped });
    case "json":
      return renderJson(result);
    case "unix":
      return (await import("../../../report/unix.ts")).renderUnix(result);
    case "sarif":
      return (await import("../../../report/sarif.ts")).renderSarif(result);
    case "codequality":
      return (await import("../../../report/code-quality.ts")).renderCodeQuality(result);
  }
}

/** What a person must still be told when the report went to a file or a program. */
function remarks(result: Outcome, destination: Destination<Format>): string[] {
  if (result.kind === "not-reviewed") return [`Not reviewed: ${result.reason}`];
  const lines = result.delivery.kind === "published" ? ["Published the review on the pull request."] : [];
  if (showsWarnings(destination)) return lines;

  const { status, gate, warnings, models } = result.review;
  lines.push(...warnings.map(({ message }) => `Warning: ${message}`));
  if (status === "incomplete") lines.push(`The review is incomplete${models ? "" : ": only the built-in checks ran"}.`);
  return [...lines, ...gate.failures.map((failure) => `Failed: ${failure}`)];
}
