import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { Environment } from "../../settings/settings.ts";
import { clip } from "../../core/text.ts";

export interface Repository {
  cwd: string;
  env: Environment;
  signal?: AbortSignal;
}

export interface RunOptions {
  input?: string | Buffer;
  /** Exit codes besides 0 that are an answer rather than a failure. */
  okExitCodes?: number[];
  /** Sees each piece of output. Returning false stops git; what came so far is the result. */
  wantsMore?: (chunk: Buffer) => boolean;
}

export interface GitOutput {
  stdout: Buffer;
  stderr: string;
  stopped: boolean;
}

/** Settings that would alter git's output, run a program or write to the repository. */
const PINNED_CONFIG = [
  "color.ui=false",
  "core.fsmonitor=false",
  `core.hooksPath=${devNull}`,
  "core.ignoreStat=false",
  "core.quotePath=true",
  "core.splitIndex=false",
  "diff.suppressBlankEmpty=false",
].flatMap((setting) => ["-c", setting]);

const PINNED_ENVIRONMENT: Environment = {
  LC_ALL: "C",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_GLOB_PATHSPECS: undefined,
  GIT_NOGLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
  GIT_DIFF_OPTS: undefined,
  GIT_EXTERNAL_DIFF: undefined,
  GIT_FLUSH: undefined,
};

const MAX_STDERR_LENGTH = 16_000;
const MAX_CAUSE_LENGTH = 300;
/** Windows allows a command line 32,767 characters. */
const MAX_ARGUMENTS_LENGTH = 24_000;

export function startGit({ cwd, env, signal }: Repository, args: string[]): ChildProcessWithoutNullStreams {
  const child = spawn(gitProgram(env), ["--no-pager", ...PINNED_CONFIG, ...args], {
    cwd,
    env: { ...env, ...PINNED_ENVIRONMENT },
    signal,
    windowsHide: true,
  });
  // Git may exit before it has read its input; its exit code tells the story.
  child.stdin.on("error", () => {});
  return child;
}

/** Git's standard output. A failure is a `git` error that gives git's own cause. */
export async function runGit(repository: Repository, args: string[], options?: RunOptions): Promise<string> {
  return (await captureGit(repository, args, options)).stdout.toString();
}

export async function captureGit(repository: Repository, args: string[], options: RunOptions = {}): Promise<GitOutput> {
  const chunks: Buffer[] = [];
  let stderr = "";
  let stopped = false;
  const exitCode = await new Promise<number | null>((resolve, reject) => {
    const child = startGit(repository, args).on("error", reject).on("close", resolve);
    child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-MAX_STDERR_LENGTH)));
    child.stdout.on("data", (chunk: Buffer) => {
      if (stopped) return;
      chunks.push(chunk);
      stopped = options.wantsMore?.(chunk) === false;
      if (stopped) child.kill();
    });
    child.stdin.end(options.input);
  }).catch((cause: unknown) => {
    throw repository.signal?.aborted ? interrupted() : couldNotStart(repository, cause);
  });

  if (!stopped && ![0, ...(options.okExitCodes ?? [])].some((code) => code === exitCode)) {
    throw repository.signal?.aborted ? interrupted() : failure(repository, args, stderr);
  }
  let stdout: Buffer | undefined;
  return {
    // Joined on demand, since a caller that stopped git for size must not pay for a second copy.
    get stdout() {
      return (stdout ??= Buffer.concat(chunks.splice(0)));
    },
    stderr,
    stopped,
  };
}

/** In a partial clone, git would fetch each missing object with a request of its own. */
export function offline(repository: Repository): Repository {
  return { ...repository, env: { ...repository.env, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" } };
}

/** Groups paths so that each group fits on a command line. */
export function inBatches(paths: string[]): string[][] {
  const batches: string[][] = [];
  let length = Infinity;
  for (const path of paths) {
    const cost = `"${path}" `.length;
    if (length + cost > MAX_ARGUMENTS_LENGTH) {
      batches.push([]);
      length = 0;
    }
    batches.at(-1)?.push(path);
    length += cost;
  }
  return batches;
}

function interrupted(): ReticleError {
  return new ReticleError("interrupted", "Interrupted while git was running.");
}

function couldNotStart({ cwd }: Repository, cause: unknown): ReticleError {
  if (!isFolder(cwd))
    return new ReticleError("usage", `${cwd} is not a folder. Name one in the repository.`, { cause });
  const message = `Cannot run git (${messageOf(cause)}). Install it and put it on the PATH, or pass a diff with --diff.`;
  return new ReticleError("git", message, { cause });
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function failure({ cwd }: Repository, [command]: string[], stderr: string): ReticleError {
  const lines = stderr.trim().split("\n");
  const cause = (lines.find((line) => line.startsWith("fatal: ")) ?? lines.at(-1) ?? "")
    .replace(/^(?:fatal|error): |\p{Cc}|\.$/gu, "")
    .replace(/\/\/[^/@\s]+@/g, "//");
  if (/^not a git repository|must be run in a work tree/.test(cause)) {
    const cure = "Run in a checkout, name one with --cwd, or pass a diff with --diff.";
    return new ReticleError("git", `${cwd} is not a git repository with a working tree. ${cure}`);
  }
  const cure = cause.includes("dubious ownership") ? " If you trust it, add it to git's safe.directory setting." : "";
  return new ReticleError(
    "git",
    `git ${command} failed: ${clip(cause, MAX_CAUSE_LENGTH) || "it gave no reason"}.${cure}`,
  );
}

/** Windows looks for a bare name in the working folder first, where the change under review may have put a `git.exe`. */
export function gitProgram(env: Environment, platform: string = process.platform): string {
  if (platform !== "win32") return "git";
  const [, searchPath = ""] = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH") ?? [];
  const candidates = searchPath.split(delimiter).map((folder) => join(folder.replaceAll('"', ""), "git.exe"));
  return candidates.find((path) => isAbsolute(path) && existsSync(path)) ?? "C:\\Program Files\\Git\\cmd\\git.exe";
}
