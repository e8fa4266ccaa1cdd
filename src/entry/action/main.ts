import * as core from "@actions/core";
import { runAction } from "./run.ts";

// A cancelled job has a few seconds in which to take back its pending status.
const cancelled = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => cancelled.abort());

process.exitCode = await runAction({ env: process.env, cwd: process.cwd(), runner: core, signal: cancelled.signal });
