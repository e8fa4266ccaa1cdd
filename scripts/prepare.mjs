// npm runs this in a clone: after `npm ci`, before `npm pack`, and when it installs from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const npm = (...args) =>
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: ["ignore", "pipe", 2] }).toString();

/**
 * In a global install from a git URL, npm first links its temporary clone into the global folder by mistake, then
 * unpacks the package through that link and deletes the clone. A real folder in the link's place receives the package.
 */
function replaceLinkToTemporaryClone() {
  const clone = realpathSync(".");
  // The run inside npm's own `npm install` of the clone comes first, and still needs the link.
  if (!/_cacache[\\/]tmp[\\/]git-clone\w+$/.test(clone) || process.env._PACOTE_NO_PREPARE_) return;
  const installed = join(npm("root", "--global").trim(), process.env.npm_package_name);
  if (!existsSync(installed) || !lstatSync(installed).isSymbolicLink() || realpathSync(installed) !== clone) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

// A global install comes here without the packages that the build needs.
if (!existsSync("node_modules/esbuild")) {
  npm("ci", "--include=dev", "--ignore-scripts", "--global=false", "--location=project", "--prefix=.");
}
await import("./build.mjs");
replaceLinkToTemporaryClone();
