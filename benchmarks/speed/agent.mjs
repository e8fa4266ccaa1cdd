import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { measure } from "./measure.mjs";

const TASKS_WAIT = 4;
const FINDINGS = 3;

const REPLIES = {
  find: (request) => ({ summary: "", findings: findingsIn(request) }),
  verify: () => ({ explanation: "It is so.", lookups: [], grounded: true, impactConfirmed: true }),
  rank: () => ({ ranking: [] }),
};

/** Answers a review's tasks as an agent would, until it ends. Resolves to the measurements of each round. */
export async function reviewAsAgent(command, place) {
  const rounds = [];
  for (;;) {
    rounds.push(await measure(command, { ...place, okExitCodes: [0, TASKS_WAIT] }));
    const { tasks = [] } = JSON.parse(rounds.at(-1).stdout);
    if (tasks.length === 0) break;
    for (const { kind, request, reply, problem } of tasks) {
      if (problem) throw new Error(`A scripted reply was refused: ${problem}`);
      writeFileSync(reply, JSON.stringify(REPLIES[kind](readFileSync(request, "utf8"))));
    }
  }
  rmSync(join(place.cwd, ".reticle-tasks"), { recursive: true });
  return rounds;
}

/** One on the first long added line of each of the first files. */
function findingsIn(request) {
  const files = request.split(/^=== /m).slice(1);
  const findings = files.flatMap((diff) => {
    const [path] = diff.split(" ", 1);
    const [, line, quote] = /^\+(\d+) (.{30,})$/m.exec(diff) ?? [];
    const place = { path, side: "RIGHT", startLine: Number(line), endLine: Number(line), quote };
    return quote ? { ...place, title: `Fault in ${path}`, message: "It fails.", severity: "medium" } : [];
  });
  return findings.slice(0, FINDINGS);
}
