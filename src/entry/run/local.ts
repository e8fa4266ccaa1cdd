import type { Change } from "../../core/change.ts";
import type { Plan, Review } from "../../core/report.ts";
import type { Source } from "../../ports/source.ts";
import type { Warning } from "../../core/warning.ts";
import { openLocalChange } from "../../adapters/git/local-change.ts";
import { openOutlineCache } from "../../adapters/outline-cache.ts";
import { EMPTY_MEMORY } from "../../findings/memory.ts";
import { openSession, type Session } from "../../review/session.ts";
import type { WithMemory } from "./branch-memory.ts";
import type { InProcess, PlanOptions, ReviewOptions } from "./options.ts";
import { localSandbox } from "./sandbox.ts";
import { loadLocalSettings, withRuleFiles, type LocalSettings } from "./settings.ts";

// Each function loads only its own half of the engine: a plan should not wait for parsers and model clients.

export function runPlan(options: InProcess<PlanOptions>): Promise<Plan> {
  const { env, verify = true } = options;
  const loading = Promise.all([
    loadLocalSettings(options),
    import("../../adapters/model/profiles.ts"),
    import("../../review/plan/describe.ts"),
  ]);

  return withChange(options, loading, async ({ change, source }, [loaded, { chooseModels }, { planReview }]) => {
    const { profiles, warnings } = await chooseModels({ ...loaded, env });
    const session = await openSession(change, {
      openSandbox: localSandbox(options, change, loaded.settings),
      ...loaded,
      source,
      verify,
    });
    const run = await recallBranch(change, session, options);
    const plan = await planReview(run.change, run.memory, run.session, profiles);
    return warned(await withRuleFiles(plan, loaded, source), [...loaded.warnings, ...warnings, ...run.warnings]);
  });
}

export function runReview(options: InProcess<ReviewOptions>): Promise<Review> {
  const loading = import("../../review/review.ts");
  return withSession(options, async ({ change, session, warnings }) => {
    const run = await recallBranch(change, session, options);
    const report = await run.save(await (await loading).review(run.change, run.memory, run.session));
    return warned(report, [...warnings, ...run.warnings]);
  });
}

/** Runs a step on the change that the options choose. `warnings` are about the settings. */
export function withSession<Result>(
  options: InProcess<ReviewOptions>,
  step: (opened: { change: Change; session: Session; warnings: Warning[] }) => Promise<Result>,
): Promise<Result> {
  const { env, verify = true, cache = true, download, signal, onProgress } = options;
  const loading = Promise.all([loadLocalSettings(options), import("../../adapters/model/open.ts")]);

  return withChange(options, loading, async ({ change, source }, [loaded, { openModels }]) => {
    const run = { ...loaded, cwd: options.cwd, source, env, verify, cache, download, signal, onProgress };
    const outlines = cache ? openOutlineCache(env) : undefined;
    const session = await openSession(change, {
      openSandbox: localSandbox(options, change, loaded.settings),
      ...run,
      outlines: outlines?.memo,
      openModels: () => openModels(run),
    });
    try {
      return await step({ change, session, warnings: loaded.warnings });
    } finally {
      outlines?.close();
      await session.close();
    }
  });
}

/** Only a change that ends at the working tree or the index is the branch's own. */
async function recallBranch(change: Change, session: Session, options: InProcess<PlanOptions>): Promise<WithMemory> {
  if (options.remember && options.head === undefined && options.diff === undefined) {
    return (await import("./branch-memory.ts")).withBranchMemory(change, session, options);
  }
  return { change, session, memory: EMPTY_MEMORY, warnings: [], save: ({ report }) => Promise.resolve(report) };
}

/** Git reads the change while the rest loads. If both fail, the same failure is reported every time. */
async function withChange<Modules extends unknown[], Result>(
  options: InProcess<PlanOptions>,
  loading: Promise<[LocalSettings, ...Modules]>,
  use: (opened: { change: Change; source: Source }, loaded: [LocalSettings, ...Modules]) => Promise<Result>,
): Promise<Result> {
  const opening = openLocalChange(options);
  const [opened] = await Promise.allSettled([opening, loading]);
  try {
    const [root, ...modules] = await loading;
    const paths = (await opening).change.files.map(({ path }) => path);
    return await use(await opening, [await root.forPaths(paths), ...modules]);
  } finally {
    if (opened.status === "fulfilled") await opened.value.source.close();
  }
}

function warned<Report extends { warnings: Warning[] }>(report: Report, warnings: Warning[]): Report {
  return { ...report, warnings: [...report.warnings, ...warnings] };
}
