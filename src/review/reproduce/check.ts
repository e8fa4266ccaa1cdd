import { clip } from "../../core/text.ts";
import type { Sandbox, TestResult } from "../../ports/sandbox.ts";
import { testFilesFor } from "./runners.ts";

/** `problem` and `output` hold what a test printed, so mask them before showing them. */
export type SandboxCheck = { ok: true; file: string } | { ok: false; problem: string; output: string };

/** One test may be broken, or need a server. */
const MAX_TRIES = 3;
const MAX_NAME_LENGTH = 200;

const NAME_IT = "If git ignores it, add it to reproduce.paths.";
const MISSING: [sign: RegExp, cure: string][] = [
  [/: ([^\s:]+): (?:command )?not found/, "Install it, and put it on the PATH."],
  [/Cannot find (?:module|package) '([^']+)'/, `Install the project's dependencies in the checkout. ${NAME_IT}`],
  [/No module named '?([\w.]+)/, `Install it in a virtual environment that is active or in the checkout. ${NAME_IT}`],
  [/(\S{1,200}): module lookup disabled/, "Run `go mod download`."],
  [/(?:no matching package named|failed to download) `([^`]+)`/, "Run `cargo fetch`."],
  [/no such file or directory[^'\n]*'([^']+)'/i, NAME_IT],
  [/(network) is unreachable|ENETUNREACH|EAI_AGAIN|failure in name resolution/i, "Tests get only their own loopback."],
];

/** Runs tests that the project already has until one passes. `paths` are the files at the head. */
export async function checkSandbox(sandbox: Sandbox, command: string, paths: string[]): Promise<SandboxCheck> {
  const tests = testFilesFor(command, paths).sort((a, b) => rank(a) - rank(b));
  let first: SandboxCheck | undefined;
  for (const file of tests.slice(0, MAX_TRIES)) {
    const result = await sandbox.run({ side: "head", file });
    if (result.status === "passed") return { ok: true, file };
    first ??= { ok: false, problem: `${file} did not pass in the sandbox. ${explain(result)}`, output: result.output };
  }
  const problem = "The sandbox works, but no test was found to try the command on. Add one, and check again.";
  return first ?? { ok: false, problem, output: "" };
}

/** A file that is named as a test goes before what may be a helper, and a short path before a deep one. */
function rank(path: string): number {
  return (/(?:test|spec)[^/]*$/.test(path) ? 0 : 1000) + path.length;
}

function explain(result: TestResult): string {
  for (const [sign, cure] of MISSING) {
    const match = sign.exec(result.output);
    if (match) return `Missing: ${clip(match[1] ?? "network", MAX_NAME_LENGTH)}. ${cure}`;
  }
  if (result.status === "could-not-run") return result.cause;
  return "If it passes outside, it needs an ignored file (see reproduce.paths), or a variable that reproduce.command must set.";
}
