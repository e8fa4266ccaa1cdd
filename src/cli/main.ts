#!/usr/bin/env node
import { VERSION } from "../core/version.ts";

const args = process.argv.slice(2);

// Tools ask for the version all the time, so nothing else is loaded for it.
if (args.length === 1 && (args[0] === "--version" || args[0] === "-V")) {
  process.stdout.on("error", () => {}).write(`${VERSION}\n`);
} else {
  const { runProcess } = await import("./process.ts");
  await runProcess(args);
}
