import { limitOf } from "../../settings/settings.ts";
import { posix } from "node:path";
import type { Estimate } from "../../core/report.ts";
import type { Strategy } from "../../settings/settings.ts";
import { formatUsd, plural } from "../../core/text.ts";
import { fillPasses } from "./fill.ts";
import { diffsIn, totalBytes } from "./pass.ts";
import { mapReduce } from "./strategies/map-reduce.ts";
import { perFile } from "./strategies/per-file.ts";
import type { Packed, PackInput } from "./strategy.ts";

export interface Choice {
  strategy: Strategy;
  reason: string;
  /** A cap for each file that `auto` worked out, to stay under `maxCostUsd`. */
  maxFileTokens?: number;
}

export interface ChoiceInput extends PackInput {
  estimate(packed: Packed): Estimate;
  listRepository(): Promise<string[]>;
}

const FEW_FILES = 5;
const MANY_FILES = 15;
const MONOREPO_FILES = 30;
const FILE_CAPS_IN_TOKENS = [64_000, 32_000, 16_000, 8000, 4000, 2000, 1000, 500];
/** A file stands out when it scores at least this share of the best score. */
const STANDOUT_SHARE = 0.5;
const PACKAGE_MANIFEST =
  /(^|\/)(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|pom\.xml|build\.gradle(\.kts)?|composer\.json|[^/]+\.(csproj|gemspec))$/;

/** The first rule that holds. None may choose what `maxCostUsd` would then refuse or cut short. */
export async function chooseStrategy(input: ChoiceInput): Promise<Choice> {
  const { ranked, limits, settings } = input;
  const { maxCostUsd = Infinity, maxFileTokens } = settings;
  if (maxFileTokens !== undefined) return { strategy: "per-file", reason: "maxFileTokens is set." };

  const chunked = fillPasses(ranked, limits);
  const chunkedUsd = input.estimate(chunked).costUsd ?? 0;
  const cap = chunkedUsd > maxCostUsd ? await largestAffordableCap(input) : undefined;
  if (cap !== undefined) {
    const reason = `chunked would pass maxCostUsd at ${formatUsd(chunkedUsd)}; ${plural(cap, "token")} a file would not.`;
    return { strategy: "per-file", reason, maxFileTokens: cap };
  }
  if (ranked.length <= FEW_FILES && totalBytes(ranked) <= limits.passBytes) {
    return { strategy: "single-shot", reason: `At most ${FEW_FILES} files, and they fit one pass.` };
  }
  if (ranked.length >= MONOREPO_FILES && (await spansPackages(input)) && (await fewStandOut(input))) {
    return {
      strategy: "retrieval",
      reason: "Many files over several packages, and few of them match the description.",
    };
  }
  if (chunked.leftOut.length > 0 && isAffordable(await mapReduce.pack(input), input)) {
    return { strategy: "map-reduce", reason: "chunked would need more than maxChunks passes." };
  }
  const tightCap = ranked.length > MANY_FILES && maxCostUsd < 2 * chunkedUsd;
  if (tightCap && ranked.length <= limits.maxPasses && isAffordable(await perFile.pack(input), input)) {
    return {
      strategy: "per-file",
      reason: `More than ${MANY_FILES} files, and maxCostUsd is under twice the estimate.`,
    };
  }
  return { strategy: "chunked", reason: "No other strategy suits this change better." };
}

async function largestAffordableCap(input: ChoiceInput): Promise<number | undefined> {
  for (const maxFileTokens of FILE_CAPS_IN_TOKENS) {
    const packed = await perFile.pack({ ...input, settings: { ...input.settings, maxFileTokens } });
    if (isAffordable(packed, input)) return maxFileTokens;
  }
  return undefined;
}

function isAffordable(packed: Packed, input: ChoiceInput): boolean {
  return (input.estimate(packed).smallestCapUsd ?? Infinity) <= (input.settings.maxCostUsd ?? Infinity);
}

async function spansPackages(input: ChoiceInput): Promise<boolean> {
  const paths = diffsIn(input.ranked).map((diff) => diff.path);
  const manifests = [...(await input.listRepository()), ...paths].filter((path) => PACKAGE_MANIFEST.test(path));
  const roots = new Set(manifests.map((path) => posix.dirname(path)));
  const packageOf = (path: string): string => {
    const folder = posix.dirname(path);
    const isRoot = roots.has(folder) || /^(packages|apps|crates)\/[^/]+$/.test(folder);
    return isRoot || folder === path ? folder : packageOf(folder);
  };
  return new Set(paths.map(packageOf).filter((folder) => folder !== ".")).size > 1;
}

async function fewStandOut(input: ChoiceInput): Promise<boolean> {
  const scores = (await input.scoreRelevance()) ?? [];
  const best = scores.reduce((a, b) => Math.max(a, b), 0);
  return (
    best > 0 &&
    scores.filter((score) => score >= best * STANDOUT_SHARE).length <= limitOf(input.settings, "retrievalTopK")
  );
}
