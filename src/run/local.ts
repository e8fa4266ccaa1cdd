import type { Plan, Review } from "../core/report.ts";
import type { Warning } from "../core/warning.ts";
import { openLocalChange } from "../git/local-change.ts";
import type { InProcess, PlanOptions, ReviewOptions } from "./options.ts";
import { loadLocalSettings } from "./settings.ts";

// Each function loads only its own half of the engine: a plan should not wait for parsers and model clients.

export async function runPlan(options: InProcess<PlanOptions>): Promise<Plan> {
  const { env, verify = true } = options;
  const [{ settings, untrustedPrices, warnings }, { chooseLineup }, { planChange }] = await Promise.all([
    loadLocalSettings(options),
    import("../model/lineup.ts"),
    import("../review/plan.ts"),
  ]);
  const [chosen, { change, source }] = await Promise.all([
    chooseLineup({ settings, env, untrustedPrices }),
    openLocalChange(options),
  ]);
  try {
    const plan = await planChange({ change, source, settings, verify, lineup: chosen.lineup });
    return warned(plan, [...warnings, ...chosen.warnings]);
  } finally {
    await source.close();
  }
}

export async function runReview(options: InProcess<ReviewOptions>): Promise<Review> {
  const { env, verify = true, cache = true, download, signal, onProgress } = options;
  const [{ settings, learnings, untrustedPrices, warnings }, { change, source }, { openModels }, { reviewChange }] =
    await Promise.all([
      loadLocalSettings(options),
      openLocalChange(options),
      import("../model/open.ts"),
      import("../review/review.ts"),
    ]);
  try {
    // An empty change is no reason to ask for a key or to download a model.
    const models =
      change.files.length > 0
        ? await openModels({ settings, env, untrustedPrices, cache, download, signal, onProgress })
        : undefined;
    try {
      return warned(
        await reviewChange({ change, source, settings, learnings, models, verify, signal, onProgress }),
        warnings,
      );
    } finally {
      await models?.close();
    }
  } finally {
    await source.close();
  }
}

function warned<Report extends { warnings: Warning[] }>(report: Report, warnings: Warning[]): Report {
  return { ...report, warnings: [...report.warnings, ...warnings] };
}
