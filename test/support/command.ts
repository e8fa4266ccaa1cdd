import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { inject } from "vitest";
import { cleanEnvironment } from "./repository.ts";

export function builtCommand(): string {
  return inject("builtCommand" as never);
}

export function startCommand(args, { cwd, env = cleanEnvironment(), input = "" }: any) {
  const child = spawn(process.execPath, [builtCommand(), ...args], { cwd, env });
  child.stdin.on("error", () => {}).end(input);
  const result = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]).then(
    ([stdout, stderr, [exitCode]]) => ({ stdout, stderr, exitCode }),
  );
  return { child, result };
}

export function runCommand(args, options) {
  return startCommand(args, options).result;
}
