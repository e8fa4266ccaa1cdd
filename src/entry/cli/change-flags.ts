import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { Option, type Command } from "commander";
import { diffTooLarge, MAX_DIFF_BYTES } from "../../code/diff/limits.ts";
import { ReticleError } from "../../core/error.ts";
import type { CommonOptions, InProcess, PlanOptions, PullRequestOptions } from "../run/options.ts";
import type { Context } from "./command.ts";
import { fileProblem } from "./files.ts";
import { settingsFromFlags, type SettingFlags } from "./setting-flags.ts";

const READ_BYTES = 1024 * 1024;

export interface ChangeFlags extends SettingFlags {
  base?: string;
  head?: string;
  uncommitted?: true;
  staged?: true;
  diff?: string;
  pr?: string | true;
  verify: boolean;
  reproduce?: true;
}

export type ChosenChange =
  { kind: "local"; options: InProcess<PlanOptions> } | { kind: "pull-request"; options: InProcess<PullRequestOptions> };

export function addChangeFlags(command: Command): Command {
  const alone = ["uncommitted", "staged", "diff", "pr"];
  const exclusive = (flags: string, help: string): Option => {
    const option = new Option(flags, help);
    return option.conflicts(alone.filter((name) => name !== option.attributeName()));
  };
  return command
    .argument("[paths...]", "only these files and folders")
    .optionsGroup("Which change (with no flag, all the work on this branch):")
    .addOption(exclusive("--base <ref>", "start at the merge base with this ref, not with the default branch"))
    .addOption(exclusive("--head <ref>", "end at this commit, not at the working tree"))
    .addOption(exclusive("--uncommitted", "what is not committed yet, untracked files included"))
    .addOption(exclusive("--staged", "what the next commit would hold"))
    .addOption(exclusive("--diff <file>", "a unified diff; - reads standard input"))
    .addOption(exclusive("--pr [url|number]", "a pull request; in CI the value may be left out"));
}

/** The library's options for what the flags say. */
export async function chooseChange(flags: ChangeFlags, paths: string[], context: Context): Promise<ChosenChange> {
  const { cwd, env, signal } = context;
  const { base, head, uncommitted, staged, pr, config, verify } = flags;
  // An unset shell variable must not quietly choose another change.
  const empty = (["base", "head", "diff", "pr", "config"] as const).find((name) => flags[name] === "");
  if (empty) throw new ReticleError("usage", `--${empty} is empty. Give it a value, or leave the flag out.`);
  const common: InProcess<CommonOptions> = {
    cwd,
    env,
    signal,
    config,
    verify,
    reproduce: flags.reproduce,
    settings: await settingsFromFlags(flags),
  };

  if (pr !== undefined) {
    if (paths.length > 0) {
      throw new ReticleError("usage", "--pr reviews a whole pull request. Leave out the paths, or set pathFilters.");
    }
    return { kind: "pull-request", options: { ...common, pullRequest: pr === true ? undefined : pr } };
  }
  const options: InProcess<PlanOptions> = { ...common, base, head, uncommitted, staged, remember: true };
  if (paths.length > 0) options.paths = paths;
  if (flags.diff !== undefined) options.diff = await readDiff(flags.diff, context);
  return { kind: "local", options };
}

/** The bytes of `--diff`. It stops reading at the limit, so that an endless pipe cannot fill the memory. */
async function readDiff(name: string, context: Context): Promise<Uint8Array> {
  try {
    const stream = name === "-" ? pipedInput(context) : await openFile(resolve(context.cwd, name));
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of addAbortSignal(context.signal, stream) as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > MAX_DIFF_BYTES) throw diffTooLarge();
      chunks.push(chunk);
    }
    return Buffer.concat(chunks, bytes);
  } catch (cause) {
    if (cause instanceof ReticleError) throw cause;
    throw new ReticleError("usage", `Cannot read the diff ${name}: ${fileProblem(cause)}. Check --diff.`, { cause });
  }
}

function pipedInput(context: Context): Readable {
  const stdin = context.stdin();
  if (!stdin.isTTY) return stdin;
  throw new ReticleError("usage", "--diff - reads a pipe, and there is none. Try: git diff | reticle review --diff -");
}

async function openFile(file: string): Promise<Readable> {
  if ((await stat(file)).size > MAX_DIFF_BYTES) throw diffTooLarge();
  return createReadStream(file, { highWaterMark: READ_BYTES });
}
