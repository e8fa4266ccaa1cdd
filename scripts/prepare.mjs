// npm runs this in a clone: after `npm ci`, before `npm pack`, and when it installs from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

// A global install from a git URL comes here without the packages that the build needs.
if (!existsSync("node_modules/esbuild")) {
  const flags = ["--include=dev", "--ignore-scripts", "--global=false", "--location=project", "--prefix=."];
  execFileSync(process.execPath, [process.env.npm_execpath, "ci", ...flags], { stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");
