import { ReticleError } from "../core/error.ts";
import { DEFAULT_SETTINGS, SETTING_ROWS, type Environment, type FolderSettings, type Settings } from "./settings.ts";
import type { Warning } from "../core/warning.ts";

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
  /** Where each key came from, or "default". Roles are listed as `models.review`. */
  origins: Record<string, string>;
  /** The settings files that apply, the outermost first. */
  files: string[];
  folders?: FolderSettings;
  /** Ids in `modelPrices` whose price an untrusted file set: it must not lower a known one. */
  untrustedPrices: string[];
  warnings: Warning[];
}

/** Later layers win. `models` merges by role and `modelPrices` by id; any other key is replaced whole. */
export function mergeLayers(layers: Layer[], env: Environment): ResolvedSettings {
  const resolved: ResolvedSettings = {
    settings: structuredClone(DEFAULT_SETTINGS),
    origins: Object.fromEntries(SETTING_ROWS.map(({ key }) => [key, "default"])),
    files: [],
    untrustedPrices: [],
    warnings: layers.flatMap((layer) => layer.warnings),
  };
  for (const given of layers) {
    const layer = given.trusted ? given : withoutTrustedKeys(given, resolved.warnings);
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

function withoutTrustedKeys(layer: Layer, warnings: Warning[]): Layer {
  const values = { ...layer.values };
  for (const { key, access } of SETTING_ROWS) {
    if (access !== "trusted" || !(key in values)) continue;
    delete values[key];
    const message = `${layer.originOf([key])}: ${key} is not used, because a repository's own file cannot set it outside its CI. If you trust the file, name it with --config.`;
    warnings.push({ code: "untrusted-setting", message });
  }
  return { ...layer, values };
}

/** Model ids, an address and headers belong to one provider: another must not be sent its secrets. */
function leaveProvider({ settings, origins, warnings }: ResolvedSettings, { values }: Layer): void {
  const from = settings.provider;
  const to = values.provider ?? from;
  if (from === "auto" || to === from) return;

  const roles = Object.keys(settings.models);
  const rows = SETTING_ROWS.filter(({ ofProvider }) => ofProvider);
  const lost = [
    ...roles.filter((role) => !(role in (values.models ?? {}))).map((role) => `models.${role}`),
    ...rows.map(({ key }) => key).filter((key) => key !== "models" && origins[key] !== "default" && !(key in values)),
  ];
  if (lost.length > 0 && to !== "none") {
    const list = lost.map((key) => `${key} (${origins[key]})`).join(", ");
    warnings.push({
      code: "provider-switched",
      message: `The provider is ${to}, so what was set for ${from} is not used: ${list}.`,
    });
  }

  for (const role of roles) delete origins[`models.${role}`];
  for (const row of rows) {
    Object.assign(settings, { [row.key]: structuredClone(row.default) });
    origins[row.key] = "default";
  }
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

/** A stranger's clone must not decide where the user's key and code are sent. */
function assertTrustedEndpoint(baseURL: string, origin: string, env: Environment): void {
  const url = new URL(baseURL);
  const trustedHosts = (env.RETICLE_TRUSTED_HOSTS ?? "").split(/[\s,]+/);
  if (isLoopback(url.hostname) || trustedHosts.some((entry) => namesHost(entry, url))) return;
  throw new ReticleError(
    "untrusted-endpoint",
    `${origin}: baseURL would send your code and key to ${url.host}. ` +
      `If you trust that host, set RETICLE_TRUSTED_HOSTS=${url.host} or pass --base-url.`,
  );
}

/** `URL` has already brought every other spelling of an IP address into these forms. */
export function isLoopback(hostname: string): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

/** An entry is a host, a host and port, or a whole address. */
function namesHost(entry: string, url: URL): boolean {
  const authority = entry.toLowerCase().replace(/^https?:\/\/|\/.*/g, "");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return authority === url.hostname || authority === `${url.hostname}:${port}`;
}
