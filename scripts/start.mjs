// Reviews the change in examples/shop with the built command: by a hosted model if a key is set, else by the embedded one.
//   npm start [-- FLAGS OF reticle review]
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const COMMAND = join(ROOT, "dist/cli.js");
const EXAMPLE = join(ROOT, "examples/shop");

const say = (message) => process.stderr.write(`${message}\n`);
const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function buildIfStale() {
  const builtMs = modifiedMs(COMMAND);
  const sources = readdirSync(join(ROOT, "src"), { recursive: true }).map((path) => join(ROOT, "src", path));
  if (builtMs > 0 && sources.every((path) => modifiedMs(path) <= builtMs)) return;
  say("Building reticle.");
  execFileSync(process.execPath, [join(ROOT, "scripts/build.mjs")], { stdio: "inherit" });
}

/** The user's hooks, signing key and templates have no business in the scratch repository. */
function commitExample(folder) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const env = { ...Object.fromEntries(inherited), GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: join(folder, "none") };
  const identity = ["-c", "user.name=Example", "-c", "user.email=example@example.com"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: folder, env, stdio: "pipe" });
  const commit = (version, message) => {
    cpSync(join(EXAMPLE, version), folder, { recursive: true });
    git("add", "--all");
    git("commit", "--message", message);
  };

  git("init", "--initial-branch=main");
  writeFileSync(join(folder, ".reticle.yaml"), "reproduce:\n  command: node --test {file}\n");
  commit("before", "Open the shop");
  git("switch", "--create", "discount-rates");
  commit("after", "Express discounts as rates, and rename the price formatter");
}

function runReview(folder, flags, stdout) {
  const args = [COMMAND, "review", "--cwd", folder, "--base", "main", "--head", "discount-rates", ...flags];
  return spawnSync(process.execPath, args, { stdio: ["inherit", stdout, "inherit"], encoding: "utf8" });
}

async function reviewExample(folder) {
  // Running this script is the consent to the download. Without the reply cache, every run is a real one.
  const flags = ["--download", "--no-cache", ...process.argv.slice(2), "--format", "json"];
  const { status, stdout } = runReview(folder, flags, "pipe");
  const report = stdout.startsWith("{") ? JSON.parse(stdout) : undefined;
  // A refusal or a crash has explained itself on standard error.
  if (!report?.files) return status ?? 1;

  if (report.models === null && report.status === "incomplete") {
    say("\nNo model can be had, so this runs with --provider none: the built-in checks alone.\n");
    rmSync(join(folder, ".git/reticle"), { recursive: true, force: true });
    return runReview(folder, ["--provider", "none", "--format", "pretty"], "inherit").status ?? 1;
  }
  const { renderTerminal } = await import(pathToFileURL(join(ROOT, "dist/index.js")).href);
  const color = Boolean(process.stdout.hasColors?.());
  const showDropped = flags.includes("--show-dropped");
  process.stdout.write(renderTerminal(report, { color, width: process.stdout.columns, showDropped }));
  return status ?? 1;
}

buildIfStale();
// Ctrl-C reaches the command too, which reports what it has; this process stays to clean up.
process.on("SIGINT", () => {});
const folder = mkdtempSync(join(tmpdir(), "reticle-example-"));
try {
  commitExample(folder);
  say("Reviewing the change in examples/shop.");
  process.exitCode = await reviewExample(folder);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
