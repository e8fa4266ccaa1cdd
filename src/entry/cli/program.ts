import { resolve } from "node:path";
import { CommanderError, type Command } from "commander";
import { ReticleError } from "../../core/error.ts";
import { VERSION } from "../../core/version.ts";
import { declareCommand, type Context, type Subcommand } from "./command.ts";
import { ask } from "./commands/ask.ts";
import { bench } from "./commands/bench.ts";
import { check } from "./commands/check.ts";
import { dismiss } from "./commands/dismiss.ts";
import { findings } from "./commands/findings.ts";
import { fix } from "./commands/fix.ts";
import { init } from "./commands/init.ts";
import { learn } from "./commands/learn.ts";
import { mcp } from "./commands/mcp.ts";
import { plan } from "./commands/plan.ts";
import { review } from "./commands/review.ts";
import { serve, worker } from "./commands/service.ts";
import { stats } from "./commands/stats.ts";

export const SUBCOMMANDS: Subcommand<object>[] = [
  review,
  plan,
  findings,
  ask,
  fix,
  dismiss,
  check,
  init,
  learn,
  stats,
  mcp,
  bench,
  serve,
  worker,
];

/** With less than this left beside the flags, wrapping a description makes it no easier to read. */
const MIN_HELP_COLUMNS = 16;

/** Resolves to the exit code. */
export type Invocation = (context: Context) => Promise<number>;

/** Parses without running or printing anything. */
export function parseCommandLine(args: string[]): Invocation {
  let helpText = "";
  let invocation: Invocation = (context) => {
    context.stdout.write(helpText);
    return Promise.resolve(0);
  };

  const program = declareProgram().configureOutput({ writeOut: (text) => (helpText += text), writeErr: () => {} });
  let helpCommand = "reticle --help";
  program.hook("preSubcommand", (_, command) => void (helpCommand = `reticle ${command.name()} --help`));
  for (const subcommand of SUBCOMMANDS) {
    const command = subcommand.declare().copyInheritedSettings(program);
    program.addCommand(command);
    command.action(() => {
      const { cwd = "." } = program.opts<{ cwd?: string }>();
      invocation = (context) =>
        subcommand.run(command.opts(), command.args, { ...context, cwd: resolve(context.cwd, cwd) });
    });
  }

  try {
    program.parse(args.length > 0 ? args : ["--help"], { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) throw new ReticleError("usage", `${usageProblem(error)} See \`${helpCommand}\`.`);
  }
  return invocation;
}

function declareProgram(): Command {
  return declareCommand("reticle", "Review a code change, and get a few comments that are worth acting on", [
    ["reticle review", "Review all the work on this branch"],
    ["reticle plan", "See what that would read and cost; needs no key"],
    ["reticle review --pr 123", "Review a pull request"],
    ["reticle check", "Show the settings, and which key is used"],
  ])
    .option("-C, --cwd <folder>", "run as if started in this folder")
    .version(VERSION, "-V, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .helpCommand("help [command]", "Print the help of a command")
    .configureHelp({ showGlobalOptions: true, minWidthToWrap: MIN_HELP_COLUMNS })
    .exitOverride();
}

/** Commander's message as a sentence; it gives its guess at a typo on a second line, in brackets. */
function usageProblem({ code, message }: CommanderError): string {
  if (code === "commander.help") return "Name a command, such as review.";
  const sentence = message.replace(/^error: /, "").replace(/\n\((.*)\)$/, ". $1");
  return sentence.charAt(0).toUpperCase() + sentence.slice(1) + (/[.?]$/.test(sentence) ? "" : ".");
}
