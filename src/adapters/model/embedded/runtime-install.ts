import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf } from "../../../core/error.ts";
import type { Environment } from "../../../settings/settings.ts";
import { clip } from "../../../core/text.ts";
import lock from "./runtime-lock.json" with { type: "json" };
import { isRuntimeInstalled, runtimeFolder, RUNTIME_VERSION } from "./runtime.ts";

/** The last two undo what a surrounding `npm exec` or `npm run` may have exported. */
const NPM_ARGUMENTS = [
  "ci",
  "--omit=optional",
  "--ignore-scripts",
  "--no-audit",
  "--no-fund",
  "--no-update-notifier",
  "--global=false",
  "--prefix=.",
];

/**
 * Installs node-llama-cpp with these of its prebuilt packages. npm does the work, because it knows the user's registry
 * and proxy; it checks every package against our lockfile, and runs no script of theirs.
 */
export async function installRuntime(builds: string[], env: Environment, signal?: AbortSignal): Promise<void> {
  const folder = runtimeFolder(env);
  await mkdir(dirname(folder), { recursive: true });
  const staging = await mkdtemp(`${folder}.installing-`);
  try {
    await writeProject(staging, builds);
    await runNpm(staging, env, signal);
    await rename(staging, folder).catch(async () => {
      // Either another run got there first, or a cache cleaner has left a gutted folder in the way.
      if (isRuntimeInstalled(env)) return;
      await rm(folder, { recursive: true, force: true });
      await rename(staging, folder);
    });
  } finally {
    await rm(staging, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The lockfile lists every build as optional. The chosen ones become required, and npm omits the rest. */
async function writeProject(folder: string, builds: string[]): Promise<void> {
  const dependencies = Object.fromEntries(["node-llama-cpp", ...builds].map((name) => [name, RUNTIME_VERSION]));
  const packages: Record<string, object> = { ...lock.packages, "": { dependencies } };
  for (const name of builds)
    packages[`node_modules/${name}`] = { ...packages[`node_modules/${name}`], optional: false };
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
  await writeFile(join(folder, "package-lock.json"), JSON.stringify({ ...lock, packages }));
}

async function runNpm(cwd: string, env: Environment, signal: AbortSignal | undefined): Promise<void> {
  // On Windows npm is a batch file, which only a shell starts. The arguments are constants.
  const shell = process.platform === "win32";
  const [command, args] = shell ? [`npm ${NPM_ARGUMENTS.join(" ")}`, []] : ["npm", NPM_ARGUMENTS];
  const npm = spawn(command, args, { cwd, env, shell, signal, windowsHide: true, stdio: ["ignore", "ignore", "pipe"] });
  const [log] = await Promise.all([text(npm.stderr), once(npm, "close")]).catch((error: unknown) => {
    throw new Error(`npm did not run (${messageOf(error)})`, { cause: error });
  });
  if (npm.exitCode === 0) return;
  const reasons = [...log.matchAll(/^npm (?:error|ERR!) (.+)/gm)].map(([, reason]) => reason);
  throw new Error(`npm failed: ${clip(reasons.slice(0, 4).join("; ") || `exit code ${npm.exitCode}`, 300)}`);
}
