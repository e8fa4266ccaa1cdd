import { chooseModels, describeCredentials, type Credentials } from "../../adapters/model/profiles.ts";
import { ifGitFails } from "../../adapters/git/repository.ts";
import { runGit } from "../../adapters/git/run.ts";
import { loadGuidelines } from "../../code/context/guidelines.ts";
import { ReticleError } from "../../core/error.ts";
import type { RuleFiles, Usage } from "../../core/report.ts";
import { clip, formatUsd, plural } from "../../core/text.ts";
import type { Warning } from "../../core/warning.ts";
import type { ModelRequest } from "../../ports/model.ts";
import { inertTerminal, oneLine } from "../../report/inert.ts";
import { finderRole, SETTING_ROWS, withLimits, type Settings } from "../../settings/settings.ts";
import { isSettingsPath } from "../../settings/files.ts";
import { priceRefusal, unpricedIn } from "../../settings/unpriced.ts";
import { OPTIONS_ORIGIN, type LocalSettings } from "../run/settings.ts";
import type { Context } from "./command.ts";
import { downloadConsent, type DownloadFlags } from "./consent.ts";
import type { Output } from "./output-stream.ts";
import { openProgress } from "./progress.ts";
import { flagFor } from "./setting-flags.ts";

const MAX_OUTPUT_LINES = 30;
const NAME_WIDTH = 21;
const VALUE_WIDTH = 12;
const MAX_VALUE_LENGTH = 200;

interface LiveCall {
  ok: boolean;
  message: string;
  usage: Usage;
}

/** What `reticle check` prints, and its JSON as it stands. */
interface Setup {
  version: 1;
  root: string;
  settings: Settings;
  origins: Record<string, string>;
  credentials: Credentials;
  /** The id that each role would use; null without a model. */
  models: Record<string, string> | null;
  learnings: number;
  ruleFiles: RuleFiles;
  warnings: Warning[];
  live?: LiveCall;
  reproduce?: { ok: boolean; message: string; output: string };
}

export async function describeSetup(local: LocalSettings, { env, signal }: Context): Promise<Setup> {
  const { settings, untrustedPrices, root } = local;
  const { profiles, warnings } = await chooseModels({ settings, env, untrustedPrices }).catch((error: unknown) => {
    // Whoever has yet to name a model still wants to see the rest.
    if (!(error instanceof ReticleError)) throw error;
    return { profiles: undefined, warnings: [{ code: error.code, message: error.message }] };
  });
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const paths = (await runGit({ cwd: root, env, signal }, listing).catch(ifGitFails(""))).split("\0");
  const folders = await local.forPaths(paths.filter(isSettingsPath));
  const workingTree = {
    list: () => Promise.resolve(paths),
    read: (path: string) => local.read(path).catch(() => undefined),
  };
  const guidelines = await loadGuidelines(workingTree, paths, Infinity);
  const refusal =
    profiles && settings.maxCostUsd !== undefined
      ? priceRefusal("maxCostUsd", unpricedIn(profiles, settings))
      : undefined;
  const origins = Object.entries(local.origins).map(([key, origin]): [string, string] => [
    key,
    origin === OPTIONS_ORIGIN ? `flag ${flagFor(key)}` : origin,
  ]);
  return {
    version: 1,
    root,
    settings: withoutSecrets(withLimits(settings)),
    origins: Object.fromEntries(origins),
    credentials: describeCredentials(settings, env),
    models: profiles
      ? { review: profiles.review.id, verify: profiles.verify.id, triage: profiles.triage.id, deep: profiles.deep.id }
      : null,
    learnings: local.learnings.length,
    ruleFiles: { settings: folders.files, guidelines: guidelines.files },
    warnings: [
      ...folders.warnings,
      ...guidelines.warnings,
      ...warnings,
      ...(refusal ? [{ code: refusal.code, message: refusal.message }] : []),
    ],
  };
}

function withoutSecrets(settings: Settings): Settings {
  const masked = SETTING_ROWS.filter(({ access }) => access === "trusted").map(({ key }): [string, object] => [
    key,
    Object.fromEntries(Object.keys(settings[key] ?? {}).map((name) => [name, "…"])),
  ]);
  // Some gateways take their key in the query.
  return { ...settings, ...Object.fromEntries(masked), baseURL: settings.baseURL?.replace(/\?.*/s, "?…") };
}

export function renderSetup(setup: Setup, colors: Output["colors"]): string {
  const inert = (text: string): string => inertTerminal(oneLine(text));
  const rows = settingRows(setup.settings).map(([key, value, unset]) => {
    const origin = setup.origins[key] ?? "default";
    const row = `  ${key.padEnd(NAME_WIDTH)} ${inert(value).padEnd(VALUE_WIDTH)} ${inert(origin)}`;
    return origin === "default" ? colors.dim(unset && unset !== value ? `${row}: ${unset}` : row) : row;
  });
  const models = Object.entries(setup.models ?? {}).map(([role, id]) => `${role} ${id}`);
  const facts: [string, string][] = [
    ["Settings files", setup.ruleFiles.settings.join(", ") || "none"],
    ["Guidelines", setup.ruleFiles.guidelines.join(", ") || "none"],
    ["Learnings", plural(setup.learnings, "learning")],
    ["Provider", describeProvider(setup)],
    ["Models", models.join(", ") || "none"],
    ...setup.warnings.map(({ message }): [string, string] => ["Warning", message]),
  ];
  if (setup.live) facts.push(["Live call", `${setup.live.ok ? "worked" : "failed"}. ${setup.live.message}`]);
  if (setup.reproduce) facts.push(["Tests", setup.reproduce.message]);
  const output = inertTerminal(setup.reproduce?.output ?? "")
    .split("\n")
    .slice(-MAX_OUTPUT_LINES)
    .join("\n");

  const summary = facts.map(([name, text]) => `${colors.bold(`${name}:`)} ${inert(text)}`);
  return [colors.bold(`Settings for ${inert(setup.root)}`), ...rows, "", ...summary, output].join("\n");
}

function settingRows(settings: Settings): [key: string, value: string, unset?: string][] {
  return SETTING_ROWS.flatMap(({ key, unset }): [string, string, string?][] => {
    const roles = key === "models" ? Object.entries(settings.models) : [];
    if (roles.length > 0) return roles.map(([role, id]) => [`models.${role}`, String(id)]);
    const value = settings[key] ?? "unset";
    return [[key, clip(typeof value === "string" ? value : JSON.stringify(value), MAX_VALUE_LENGTH), unset]];
  });
}

function describeProvider({ settings, credentials, models }: Setup): string {
  const { provider, variable, present } = credentials;
  if (provider === "none") return "none; only the built-in checks run.";
  if (provider === "agent") return "agent; the caller answers the model's tasks.";
  if (provider === "auto") {
    return models
      ? "embedded, because no API key is set and its model is on disk."
      : "none found: no API key is set. Set one, such as ANTHROPIC_API_KEY. With no key, use your coding agent (`reticle init --agent`) or a local model (`reticle review --download`).";
  }
  if (settings.provider === "auto") return `${provider}, chosen because ${variable ?? "baseURL"} is set.`;
  if (variable === undefined) return `${provider}, without a key.`;
  return present ? `${provider}; ${variable} is set.` : `${provider}; ${variable} is missing. Set it before a review.`;
}

const REQUEST: ModelRequest<true> = {
  system: "You answer in JSON.",
  user: 'Reply with {"ok": true}.',
  format: {
    name: "check",
    jsonSchema: {
      type: "object",
      properties: { ok: { type: "boolean" } },
      required: ["ok"],
      additionalProperties: false,
    },
    // Any JSON shows that the address, the key and the model work.
    read: () => true,
  },
  // Thinking counts as output, so even this reply needs some room.
  outputTokens: { wanted: 2048, floor: 256 },
};

/** One tiny call to the model that would read the change, past the reply cache. */
export async function tryModel(local: LocalSettings, flags: DownloadFlags, context: Context): Promise<LiveCall> {
  const { settings, untrustedPrices } = local;
  const { env, signal } = context;
  const { openModels } = await import("../../adapters/model/open.ts");
  const progress = openProgress(context.stderr, signal);
  const download = downloadConsent(flags, context, progress);
  try {
    const models = await openModels({
      settings,
      env,
      untrustedPrices,
      cache: false,
      download,
      signal,
      onProgress: progress.show,
    });
    if (!models) {
      throw new ReticleError("model-unavailable", "There is no model to call. Set an API key, or name a --provider.");
    }
    const role = finderRole(settings);
    const reply = await models[role].ask({ ...REQUEST, signal });
    await models.close();
    const { usage } = reply;
    const cost = usage.costUsd === null ? "at an unknown price" : `for ${formatUsd(usage.costUsd)}`;
    return {
      ok: reply.ok,
      message: reply.ok ? `${models.profiles[role].id} answered, ${cost}.` : reply.message,
      usage,
    };
  } finally {
    progress.hide();
  }
}
