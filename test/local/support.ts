import { readdirSync } from "node:fs";
import { join } from "node:path";
import { runPlan, runReview } from "../../src/entry/run/local.ts";
import { listFindings, openRemembered } from "../../src/entry/run/remembered.ts";
import { allFindings } from "../../src/report/wording.ts";
import { bugFinder, bugNamedIn } from "../support/bug-finder.ts";
import { runCommand, startCommand } from "../support/command.ts";
import { NO_FINDINGS, startModelServer } from "../support/model-server.ts";
import { code } from "../support/pull-request.ts";
import { createRepository } from "../support/repository.ts";

export const namesOf = (findings) => findings.map(({ title }) => bugNamedIn(title) || title).sort();

/** A branch off a main that holds a.js and b.js, with a model that finds planted bugs and a gate at high. */
export async function setUpBranch(after, finder = bugFinder()) {
  const repository = createRepository({ "a.js": code("a"), "b.js": code("b") });
  repository.git("switch", "--quiet", "--create", "feature");
  repository.write(after);
  const model = await startModelServer({ ...finder });
  const here = { cwd: repository.root, env: repository.env };
  const options = { ...here, remember: true, cache: false, settings: { ...model.settings, failOnSeverity: "high" } };
  const reviewArgs = ["review", ...model.flags, "--no-cache", "--fail-on-severity", "high"];
  const folder = join(repository.root, ".git/reticle/memory");
  return {
    ...repository,
    model,
    here,
    folder,
    memoryFile: () =>
      join(
        folder,
        readdirSync(folder).find((name) => name.endsWith(".json"))!,
      ),
    /** From now on the finder misses everything. */
    blind: () => Object.assign(model.handlers, { find: NO_FINDINGS }),
    review: async (more = {}) => {
      const before = model.calls.length;
      const report = await runReview({ ...options, ...more } as any);
      const closed = (status) => namesOf(report.closed!.filter((each) => each.status === status));
      const calls = model.calls.slice(before).map(({ kind }) => kind);
      const { exitCode } = report.gate;
      return { report, exitCode, calls, open: namesOf(allFindings(report)), fixed: closed("fixed") };
    },
    plan: (more = {}) => runPlan({ ...options, ...more } as any),
    remembered: async () => namesOf(listFindings(await openRemembered(here)).findings),
    reticle: (...args) => runCommand(args, here),
    startReview: (...args) => startCommand([...reviewArgs, ...args], here),
    list: async () => JSON.parse((await runCommand(["findings", "--format", "json"], here)).stdout),
  };
}
