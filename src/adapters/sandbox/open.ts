import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readlink, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, posix } from "node:path";
import { promisify } from "node:util";
import { showPath } from "../../code/diff/refusals.ts";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { Sandbox, TestResult, TestRun } from "../../ports/sandbox.ts";
import { readIfThere } from "../edit-files.ts";
import type { Repository } from "../git/run.ts";
import { contains, pathInside } from "../inside.ts";
import { type Isolation, ISOLATIONS } from "./isolation.ts";
import { DEFAULT_LIMITS, type Limits, runWithinLimits } from "./limits.ts";
import { findProgram, findToolchain, type Toolchain, trustedPath } from "./toolchain.ts";
import { exportTree, findDependencies, mountsOf, type Tree } from "./tree.ts";

export interface SandboxOptions {
  /** Holds the two sides. Its `cwd` is the root of a checkout, or a bare repository. */
  repository: Repository;
  /** The root of the checkout whose dependencies the tests use, if there is one. */
  checkout: string | undefined;
  base: Tree;
  head: Tree;
  command: string;
  timeoutSeconds?: number;
  paths?: string[];
  limits?: Partial<Limits>;
}

/** What every run of one sandbox shares. */
interface Setup {
  isolation: Isolation;
  program: string;
  root: string;
  dependencies: string[];
  toolchain: Toolchain;
  limits: Limits;
  scratch: string;
}

const SHELL_ENVIRONMENT = { PATH: "/usr/bin:/bin" };
/** A test may leave folders that nobody may enter. */
const REMOVE = 'chmod -R u+rwX "$0"; rm -rf "$0"';

/** Refuses, with the cure, unless a trial run in the sandbox works. Nothing ever runs outside one. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const closing = new AbortController();
  const signal = AbortSignal.any([closing.signal, options.repository.signal ?? closing.signal]);
  const setup = await setUp(options);
  const removeScratch = removeWhenDone(setup.scratch);
  const running = new Set<Promise<unknown>>();
  const exported = new Map<Tree, Promise<string>>();

  const exportOnce = (tree: Tree): Promise<string> => {
    const to = join(setup.scratch, `export-${exported.size}`);
    const done =
      exported.get(tree) ?? exportTree({ ...options.repository, signal }, tree, to, setup.dependencies).then(() => to);
    exported.set(tree, done);
    return done;
  };
  const run = async (tree: Tree, command: string, test: Omit<TestRun, "side">): Promise<TestResult> => {
    const either = AbortSignal.any([signal, test.signal ?? signal]);
    const result = exportOnce(tree)
      .then((from) => runOnCopy(setup, from, fillIn(command, test.file), test.files ?? [], either))
      .catch((error: unknown): TestResult => ({ status: "could-not-run", cause: messageOf(error), output: "" }));
    running.add(result);
    await result;
    running.delete(result);
    if (either.aborted) throw new ReticleError("interrupted", "Interrupted while a test was running.");
    return result;
  };
  const close = async (): Promise<void> => {
    closing.abort();
    await Promise.all(running);
    await removeScratch();
  };

  try {
    const trial = await run(null, "true", { file: "trial" });
    if (trial.status !== "passed") {
      const cause = trial.output.trim() || (trial.status === "could-not-run" ? trial.cause : "it gave no reason");
      throw refusal(`${setup.isolation.program} does not work here (${showPath(cause)})`, setup.isolation.cure);
    }
    // Now, so that the tests see the files that were reviewed, whatever the user edits meanwhile.
    await exportOnce(options.head);
  } catch (error) {
    await close();
    throw error;
  }
  const read: Sandbox["read"] = async (path, side) => readIfThere(pathInside(await exportOnce(options[side]), path));
  return { run: (test) => run(options[test.side], options.command, test), read, close };
}

async function setUp(options: SandboxOptions): Promise<Setup> {
  const isolation = ISOLATIONS[process.platform];
  if (!isolation) throw refusal("this system has no sandbox", "Use Linux or macOS; on Windows, WSL 2.");
  const root = options.checkout ?? "/repository";
  const checkout = { ...options.repository, cwd: root };
  const program = findProgram(isolation.program, trustedPath(checkout));
  if (!program) throw refusal(`${isolation.program} is not on the PATH`, isolation.cure);

  const dependencies = options.checkout ? await findDependencies(checkout, options.paths ?? []) : [];
  const absolute = dependencies.map((path) => join(root, path));
  const toolchain = await findToolchain(checkout, options.command, absolute);
  const scratch = await mkdtemp(join(options.repository.env.TMPDIR || tmpdir(), "reticle-sandbox-")).then(
    (folder) => realpath(folder),
    (error: unknown) => Promise.reject(refusal(messageOf(error), "Set TMPDIR to a writable folder.")),
  );
  const limits = {
    ...DEFAULT_LIMITS,
    timeoutSeconds: options.timeoutSeconds ?? DEFAULT_LIMITS.timeoutSeconds,
    ...options.limits,
  };
  return { isolation, program, root, dependencies, toolchain, limits, scratch };
}

function refusal(cause: string, cure: string): ReticleError {
  return new ReticleError("sandbox", `Cannot run tests safely: ${cause}. ${cure} Or review without --reproduce.`);
}

/** A process of its own waits for our end of a pipe to close, so the folder goes even if we are killed. */
function removeWhenDone(folder: string): () => Promise<unknown> {
  const child = spawn("/bin/sh", ["-c", `read -r _; ${REMOVE}`, folder], {
    env: SHELL_ENVIRONMENT,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const removed = once(child, "close");
  child.unref();
  return () => {
    child.ref();
    child.stdin.end();
    return removed;
  };
}

/** The command may put `{file}` in any kind of quotes, so a path with a shell's operators is refused, not escaped. */
function fillIn(command: string, file: string): string {
  const path = posix.normalize(file);
  if (/^[-@/]|^\.\.(\/|$)|[^\p{L}\p{M}\p{N}_./@+,()[\] -]/u.test(path)) {
    throw new Error(`"${showPath(file)}" cannot be a test's path. Use a plain name inside the repository.`);
  }
  if (!/[()[\] ]/.test(path)) return command.replaceAll("{file}", path);
  return command.replace(/(["']?)\{file\}\1/g, `'${path}'`);
}

async function runOnCopy(
  setup: Setup,
  exported: string,
  command: string,
  files: NonNullable<TestRun["files"]>,
  signal: AbortSignal,
): Promise<TestResult> {
  const { isolation, root, toolchain, limits, scratch } = setup;
  const folder = await mkdtemp(join(scratch, "run-"));
  const [copy, cache] = [join(folder, "tree"), join(scratch, "cache")];
  const shell = promisify(execFile);
  try {
    await shell("cp", ["-RPp", exported, copy], { env: SHELL_ENVIRONMENT, signal });
    for (const path of [join(folder, "tmp/home"), cache]) await mkdir(path, { recursive: true });
    const mounts = await makeRoomForDependencies(setup, copy);
    for (const { path, content } of files) {
      const file = pathInside(copy, path);
      if (setup.dependencies.some((dependency) => contains(join(copy, dependency), file))) {
        throw new Error(`"${showPath(path)}" is among the dependencies, which are read-only.`);
      }
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, content);
    }
    const args = await isolation.prepare({ folder, root, mounts, cache, ...toolchain });
    signal.throwIfAborted();
    const { listProcesses } = isolation;
    const confine: [string, ...string[]] = [setup.program, ...args];
    return await runWithinLimits({ confine, command, cwd: copy, limits, listProcesses, signal });
  } finally {
    // What stays is removed with the whole scratch folder.
    await shell("/bin/sh", ["-c", REMOVE, folder], { env: SHELL_ENVIRONMENT, signal }).catch(() => {});
  }
}

/** Clears each place first: the change may have a symlink there, which mounting would follow. */
async function makeRoomForDependencies({ root, dependencies }: Setup, copy: string): Promise<string[]> {
  const mounts: string[] = [];
  for (const dependency of dependencies) {
    const parent = dirname(dependency) === "." ? copy : pathInside(copy, dirname(dependency));
    await rm(join(parent, basename(dependency)), { recursive: true, force: true });
    for (const { path, isLink } of mountsOf(root, dependency)) {
      await mkdir(dirname(join(copy, path)), { recursive: true });
      if (isLink) await symlink(await readlink(join(root, path)), join(copy, path));
      else mounts.push(path);
    }
  }
  return mounts;
}
