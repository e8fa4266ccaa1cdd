#!/usr/bin/env node
import { VERSION } from "../../core/version.ts";

const STDOUT = 1;
const args = process.argv.slice(2);

/** Tools ask for the version all the time, so nothing is loaded for it: not even the streams behind `process.stdout`. */
function answeredVersion(): boolean {
  if (args.length !== 1 || (args[0] !== "--version" && args[0] !== "-V")) return false;
  try {
    process.getBuiltinModule("node:fs").writeSync(STDOUT, `${VERSION}\n`);
    return true;
  } catch {
    // The long way knows what to do about a closed pipe.
    return false;
  }
}

if (!answeredVersion()) {
  // From Node 22 on, later runs reuse the compiled code.
  ((await import("node:module")) as { enableCompileCache?: () => unknown }).enableCompileCache?.();
  const { runProcess } = await import("./process.ts");
  await runProcess(args);
}
