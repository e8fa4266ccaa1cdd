import * as core from "@actions/core";
import { runAction } from "./run.ts";

process.exitCode = await runAction({ env: process.env, cwd: process.cwd(), runner: core });
