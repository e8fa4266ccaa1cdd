import type { ModelProfiles } from "../../ports/model.ts";
import { finderRole, type Settings } from "../../settings/settings.ts";
import type { Warning } from "../../core/warning.ts";
import { chooseModels } from "../../adapters/model/profiles.ts";
import type { LocalSettings } from "../run/settings.ts";
import { isBaseline, type Approach, type BenchOptions } from "./options.ts";

/** One way to review: an approach with a model. */
export interface Arm {
  name: string;
  approach: Approach;
  /** The finder. Null in a dry run without one. */
  model: string | null;
  settings: Settings;
  profiles: ModelProfiles | undefined;
}

export async function chooseArms(
  { approaches, models, env }: BenchOptions,
  { settings: own, untrustedPrices }: LocalSettings,
): Promise<{ arms: Arm[]; warnings: Warning[] }> {
  const arms: Arm[] = [];
  const warnings: Warning[] = [];
  for (const id of models ?? [undefined]) {
    const settings = id === undefined ? own : { ...own, models: { ...own.models, review: id, deep: id } };
    const { profiles, warnings: more } = await chooseModels({ settings, env, untrustedPrices });
    warnings.push(...more);
    for (const approach of approaches) {
      const packing = isBaseline(approach) ? "single-shot" : approach;
      arms.push({
        name: models && models.length > 1 ? `${approach} · ${id}` : approach,
        approach,
        model: profiles?.[finderRole(settings)].id ?? id ?? null,
        settings: { ...settings, packing },
        profiles,
      });
    }
  }
  return { arms, warnings };
}
