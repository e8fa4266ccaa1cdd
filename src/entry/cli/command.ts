import { Command, InvalidArgumentError, Option } from "commander";
import type { Environment } from "../../settings/settings.ts";
import type { Output } from "./output-stream.ts";

/** All that a command may know of its process. */
export interface Context {
  /** With `-C` applied. Files named by flags are relative to it. */
  cwd: string;
  env: Environment;
  /** A function, because merely touching the real standard input has a cost. */
  stdin(): NodeJS.ReadStream;
  stdout: Output;
  stderr: Output;
  /** Fires on the first Ctrl-C or SIGTERM. */
  signal: AbortSignal;
}

/** One file in `commands/`, listed in `program.ts`. It loads its engine inside `run`, so that the others start fast. */
export interface Subcommand<Flags> {
  declare(): Command;
  /** Resolves to the exit code. To refuse, it throws a `ReticleError`. */
  run(flags: Flags, operands: string[], context: Context): Promise<number>;
}

export type Example = [commandLine: string, meaning: string];

/** A command whose help opens with examples. */
export function declareCommand(name: string, summary: string, examples: Example[]): Command {
  const lines = examples.flatMap(([commandLine, meaning]) => [`  # ${meaning}`, `  ${commandLine}`]);
  return new Command(name).summary(summary).addHelpText("before", `${summary}.\n\nExamples:\n${lines.join("\n")}\n`);
}

/** Parses the value of a flag that is not a setting. */
export function wholeNumber(least = 1, most = 999_999_999): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** For the commands that work on remembered findings. */
export function pullRequestOption(): Option {
  const help = "a pull request's findings; with no value, this branch's";
  return new Option("--pr [url|number]", help).argParser((text) => {
    if (text !== "") return text;
    throw new InvalidArgumentError("It is empty. Give it a value, or none for this branch's.");
  });
}
