import { execFile } from "node:child_process";
import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Repository } from "../git/run.ts";
import { contains } from "../inside.ts";
import { isVirtualEnvironment, outermost } from "./tree.ts";

/** What a test needs of the machine, outside the checkout. */
export interface Toolchain {
  readable: string[];
  env: Record<string, string>;
}

const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"];
const SYSTEM = [
  ...["usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store"].map((name) => `/${name}`),
  ...["/opt/homebrew", "/home/linuxbrew/.linuxbrew"].flatMap((brew) =>
    ["Cellar", "opt", "lib"].map((name) => join(brew, name)),
  ),
  ...["alternatives", "ld.so.cache", "localtime", "mime.types", "protocols", "services", "ssl/certs"].map(
    (name) => `/etc/${name}`,
  ),
];
/** The parts of an installation that hold code. Beside them may be credentials, as in `~/.cargo`. */
const CODE = ["bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"];
const ASK_TIMEOUT_MS = 10_000;

/** The PATH without the folders in which the change under review could have put a program. */
export function trustedPath({ cwd, env }: Repository): string[] {
  return (env.PATH ?? "").split(":").filter((folder) => isAbsolute(folder) && !contains(cwd, folder));
}

export function findProgram(name: string, folders: string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path) && statSync(path).isFile());
}

/** `dependencies` are absolute. */
export async function findToolchain(
  repository: Repository,
  command: string,
  dependencies: string[],
): Promise<Toolchain> {
  const { cwd: root, env } = repository;
  const home = env.HOME ?? homedir();
  // A version manager puts a shim on the PATH, and only the program knows where it really is.
  const [[node], [python], [goRoot, goModules], [rustRoot]] = await Promise.all([
    ask(repository, "node", "--print", "process.execPath"),
    ask(repository, "python3", "-I", "-c", "import sys; print(sys.executable)"),
    ask(repository, "go", "env", "GOROOT", "GOMODCACHE"),
    ask(repository, "rustc", "--print", "sysroot"),
  ]);
  const environments = dependencies.filter(isVirtualEnvironment);
  const programs = [
    ...environments.map((folder) => join(folder, "bin/python")),
    node,
    python,
    goRoot && join(goRoot, "bin/go"),
    rustRoot && join(rustRoot, "bin/rustc"),
    ...(command.match(/[\w.+-]+/g) ?? []).map((word) => findProgram(word, trustedPath(repository))),
    process.execPath,
  ].filter((path) => path !== undefined);

  const cargoHome = env.CARGO_HOME ?? join(home, ".cargo");
  const wanted = [
    ...SYSTEM,
    ...programs.flatMap(followLinks).flatMap((program) => installationOf(program, home)),
    ...[goRoot, goModules, join(cargoHome, "registry"), join(cargoHome, "git")].filter((path) => path !== undefined),
  ];
  const folders = programs.map(dirname).filter((folder) => !SYSTEM_PATH.includes(folder));
  return {
    readable: outermost(wanted.filter((path) => existsSync(path) && !contains(path, home) && !contains(root, path))),
    env: {
      PATH: [...new Set([join(root, "node_modules/.bin"), ...folders, ...SYSTEM_PATH])].join(":"),
      ...(rustRoot && { CARGO_HOME: cargoHome, CARGO_NET_OFFLINE: "true" }),
      ...(goModules && { GOMODCACHE: goModules, GOPROXY: "off", GOTOOLCHAIN: "local" }),
    },
  };
}

/** The paths that a program prints. It runs outside the sandbox, so far from any file of the change. */
async function ask(repository: Repository, name: string, ...args: string[]): Promise<string[]> {
  const program = findProgram(name, trustedPath(repository));
  if (!program) return [];
  const env = { ...repository.env, PATH: trustedPath(repository).join(":"), RUSTUP_AUTO_INSTALL: "0" };
  const options = { cwd: "/", env, signal: repository.signal, timeout: ASK_TIMEOUT_MS };
  // A broken toolchain may be one that the project does not use. If it does, the test's output names it.
  const { stdout } = await promisify(execFile)(program, args, options).catch(() => ({ stdout: "" }));
  return stdout.split("\n").filter((line) => isAbsolute(line));
}

function followLinks(path: string): string[] {
  if (!existsSync(path)) return [];
  if (!lstatSync(path).isSymbolicLink()) return [path, realpathSync(path)];
  return [path, ...followLinks(resolve(realpathSync(dirname(path)), readlinkSync(path)))];
}

function installationOf(program: string, home: string): string[] {
  const prefix = dirname(dirname(program));
  const isShared = contains(prefix, home) || prefix === join(home, ".local");
  return basename(dirname(program)) !== "bin" || isShared ? [program] : CODE.map((part) => join(prefix, part));
}
