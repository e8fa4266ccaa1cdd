import { DEFAULT_SETTINGS, type Environment, type Settings } from "./settings.ts";
import type { Warning } from "../core/warning.ts";
import { assertTrustedEndpoint } from "./trust.ts";

/** One source of settings, already checked. */
export interface Layer {
  values: Partial<Settings>;
  trusted: boolean;
  warnings: Warning[];
  /** Where the key at this path was set: ".reticle.yaml:3". */
  originOf(path: string[]): string;
}

export interface ResolvedSettings {
  settings: Settings;
  /** Where each key that has a value came from, or "default". Roles are listed as `models.review`. */
  origins: Record<string, string>;
  /** Ids in `modelPrices` whose price an untrusted file set: it must not lower a known one. */
  untrustedPrices: string[];
  warnings: Warning[];
}

/** Later layers win. `models` merges by role and `modelPrices` by id; any other key is replaced whole. */
export function mergeLayers(layers: Layer[], env: Environment): ResolvedSettings {
  const resolved: ResolvedSettings = {
    settings: structuredClone(DEFAULT_SETTINGS),
    origins: Object.fromEntries(Object.keys(DEFAULT_SETTINGS).map((key) => [key, "default"])),
    untrustedPrices: [],
    warnings: layers.flatMap((layer) => layer.warnings),
  };
  for (const layer of layers) {
    leaveProvider(resolved, layer);
    applyLayer(resolved, layer);
    applyPrices(resolved, layer);
  }

  const { settings } = resolved;
  const endpointLayer = layers.findLast((layer) => layer.values.baseURL !== undefined);
  if (settings.baseURL !== undefined && endpointLayer?.trusted === false) {
    assertTrustedEndpoint(settings.baseURL, endpointLayer.originOf(["baseURL"]), env);
  }
  return resolved;
}

/** Model ids and an address belong to one provider: another's key must not be sent to that address. */
function leaveProvider({ settings, origins, warnings }: ResolvedSettings, { values }: Layer): void {
  const from = settings.provider;
  const to = values.provider ?? from;
  if (from === "auto" || to === from) return;

  const roles = Object.keys(settings.models);
  const lost = roles.filter((role) => !(role in (values.models ?? {}))).map((role) => `models.${role}`);
  if (settings.baseURL !== undefined && values.baseURL === undefined) lost.push("baseURL");
  if (lost.length > 0 && to !== "none") {
    const list = lost.map((key) => `${key} (${origins[key]})`).join(", ");
    warnings.push({
      code: "provider-switched",
      message: `The provider is ${to}, so what was set for ${from} is not used: ${list}.`,
    });
  }

  settings.models = {};
  origins.models = "default";
  for (const role of roles) delete origins[`models.${role}`];
  delete settings.baseURL;
  delete origins.baseURL;
}

function applyLayer({ settings, origins }: ResolvedSettings, layer: Layer): void {
  const { models = {}, modelPrices: _prices, ...whole } = layer.values;
  Object.assign(settings, whole);
  Object.assign(settings.models, models);
  for (const key of Object.keys(layer.values)) origins[key] = layer.originOf([key]);
  for (const role of Object.keys(models)) origins[`models.${role}`] = layer.originOf(["models", role]);
}

function applyPrices(resolved: ResolvedSettings, { values, trusted }: Layer): void {
  const { settings, untrustedPrices } = resolved;
  const prices = values.modelPrices ?? {};
  if (trusted) {
    resolved.untrustedPrices = untrustedPrices.filter((id) => !Object.hasOwn(prices, id));
    settings.modelPrices = { ...settings.modelPrices, ...prices };
  } else {
    // A price that the operator gave is a known one, so it stays.
    untrustedPrices.push(...Object.keys(prices).filter((id) => !Object.hasOwn(settings.modelPrices, id)));
    settings.modelPrices = { ...prices, ...settings.modelPrices };
  }
}
