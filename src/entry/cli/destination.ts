import { access, constants, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { Option, type Command } from "commander";
import { contains } from "../../adapters/inside.ts";
import { ReticleError } from "../../core/error.ts";
import type { TasksWaiting } from "../../core/outcome.ts";
import { inertTerminal } from "../../report/inert.ts";
import { inertJson } from "../../report/json.ts";
import type { Context } from "./command.ts";
import { codeOf, fileProblem } from "./files.ts";

export interface OutputFlags<Format extends string> {
  format?: Format;
  output?: string;
}

/** Where a report goes, and how it should look there. */
export interface Destination<Format extends string> {
  format: Format | "pretty" | "md";
  style: { color: boolean; width: number | undefined };
  toFile: boolean;
  /** False if the file could not be written. The report is then printed: it has been paid for. */
  deliver(report: string): Promise<boolean>;
  /** Tasks are always printed. This puts them in a JSON file too. */
  deliverTasks(review: TasksWaiting["review"]): Promise<void>;
}

export function addOutputFlags(command: Command, formats: readonly string[]): Command {
  return command
    .optionsGroup("Output:")
    .addOption(new Option("--format <name>", "pretty on a terminal, else md").choices(formats))
    .option("--output <file>", "write the report to this file");
}

/** Refuses a file that cannot be written now, before any money is spent. */
export async function openDestination<Format extends string>(
  { format, output }: OutputFlags<Format>,
  { cwd, stdout, stderr }: Context,
): Promise<Destination<Format>> {
  const print = (report: string): boolean => {
    stdout.write(withFinalNewline(report));
    return true;
  };
  if (output === undefined || output === "-") {
    return {
      format: format ?? (stdout.isTerminal ? "pretty" : "md"),
      style: { color: stdout.colors.isColorSupported, width: stdout.columns() },
      toFile: false,
      deliver: (report) => Promise.resolve(print(report)),
      deliverTasks: () => Promise.resolve(),
    };
  }

  const file = resolve(cwd, output);
  const problem = await problemWriting(file);
  if (problem) throw new ReticleError("usage", `Cannot write the report to ${output}: ${problem}. Check --output.`);
  const deliver = async (report: string): Promise<boolean> => {
    try {
      await writeFile(file, withFinalNewline(report));
      stderr.write(inertTerminal(`Wrote the report to ${output}.\n`));
      return true;
    } catch (error) {
      print(report);
      stderr.write(inertTerminal(`reticle: Cannot write ${output}: ${fileProblem(error)}. The report was printed.\n`));
      return false;
    }
  };
  const deliverTasks = async (review: TasksWaiting["review"]): Promise<void> => {
    // A file in the project would join the change, and so void the tasks that it lists.
    const isInProject = review.tasks.some(({ request }) => contains(resolve(request, "../.."), file));
    if (format === "json" && !isInProject) await writeFile(file, inertJson(review)).catch(() => {});
  };
  return { format: format ?? "md", style: { color: false, width: undefined }, toFile: true, deliver, deliverTasks };
}

/** Whether a person will read the report's warnings in the report itself. */
export function showsWarnings({ format, toFile }: Destination<string>): boolean {
  return !toFile && (format === "pretty" || format === "md");
}

/** It creates nothing: an empty report would show up in the change as an untracked file. */
async function problemWriting(file: string): Promise<string | undefined> {
  try {
    if ((await stat(file)).isDirectory()) return "it is a folder";
    await access(file, constants.W_OK);
    return undefined;
  } catch (error) {
    if (codeOf(error) !== "ENOENT") return fileProblem(error);
  }
  return access(dirname(file), constants.W_OK).then(
    () => undefined,
    (error: unknown) => (codeOf(error) === "ENOENT" ? "its folder does not exist" : fileProblem(error)),
  );
}

function withFinalNewline(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
