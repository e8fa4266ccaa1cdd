import type { Category, Severity } from "../core/finding.ts";

export const PROVIDERS = [
  "auto",
  "anthropic",
  "openai",
  "google",
  "bedrock",
  "azure",
  "openrouter",
  "gateway",
  "openai-compatible",
  "ollama",
  "embedded",
  "none",
] as const;
export type Provider = (typeof PROVIDERS)[number];

export const STRATEGIES = ["chunked", "single-shot", "per-file", "retrieval", "map-reduce"] as const;
export type Strategy = (typeof STRATEGIES)[number];

export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

export interface ModelNames {
  review?: string;
  verify?: string;
  triage?: string;
  deep?: string;
  embed?: string;
}

export interface Threshold {
  minConfidence?: number;
  minSeverity?: Severity;
}

/** USD per million tokens. */
export interface TokenPrices {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** The settings in effect. `docs/settings.md` describes each key. */
export interface Settings {
  provider: Provider;
  models: ModelNames;
  baseURL?: string;
  contextWindow?: number;
  timeoutSeconds: number;
  deadlineMinutes?: number;
  headers: Record<string, string>;
  extraBody: Record<string, unknown>;
  effort?: (typeof EFFORTS)[number];
  language?: string;
  profile: "chill" | "assertive";
  pathFilters: string[];
  pathInstructions: { path: string; instructions: string }[];
  codingStandards?: string;
  maxFiles?: number;
  maxFindings?: number;
  ranking: "model" | "severity";
  minLikelihood: number;
  confidenceThreshold: number;
  categoryThresholds: Partial<Record<Category, Threshold>>;
  pathThresholds: (Threshold & { glob: string })[];
  suppressAdvisory: boolean;
  minSeverityToComment: Severity;
  failOnSeverity: Severity | "none";
  failOnSkipped: boolean;
  failOnIncomplete: boolean;
  maxChunkTokens: number;
  maxChunks?: number;
  reviewConcurrency?: number;
  maxCostUsd?: number;
  modelPrices: Record<string, TokenPrices>;
  packing: Strategy | "auto";
  retrievalTopK?: number;
  maxFileTokens?: number;
  thorough: boolean;
  skipDraft: boolean;
  skip: { authors?: string[]; labels?: string[]; branches?: string[] };
}

export const DEFAULT_SETTINGS: Readonly<Settings> = {
  provider: "auto",
  models: {},
  timeoutSeconds: 600,
  headers: {},
  extraBody: {},
  ranking: "model",
  minLikelihood: 0.5,
  profile: "chill",
  pathFilters: [],
  pathInstructions: [],
  confidenceThreshold: 0.5,
  categoryThresholds: {},
  pathThresholds: [],
  suppressAdvisory: false,
  minSeverityToComment: "low",
  failOnSeverity: "none",
  failOnSkipped: false,
  failOnIncomplete: true,
  maxChunkTokens: 120_000,
  modelPrices: {},
  packing: "chunked",
  thorough: false,
  skipDraft: true,
  skip: {},
};

/** Unset, a limit stays out of `Settings`, because a limit that the user chose means more than one of ours. */
export const DEFAULT_LIMITS = { maxFindings: 8, maxChunks: 8, reviewConcurrency: 3, retrievalTopK: 8 } as const;
const PER_FILE_MAX_CHUNKS = 200;

export function limitOf(settings: Settings, key: keyof typeof DEFAULT_LIMITS): number {
  // Eight passes would be eight files under `per-file`.
  if (key === "maxChunks" && settings.packing === "per-file") return settings.maxChunks ?? PER_FILE_MAX_CHUNKS;
  return settings[key] ?? DEFAULT_LIMITS[key];
}

/** The role whose model reads the change. */
export function finderRole({ thorough }: Pick<Settings, "thorough">): "deep" | "review" {
  return thorough ? "deep" : "review";
}

export interface Learning {
  phrase: string;
  /** A glob; without it the phrase applies everywhere. */
  path?: string;
  source?: string;
  /**
   * Set on what was learned from a dismissal: it then applies to this rule alone,
   * and never hides a security, critical or built-in finding.
   */
  rule?: string;
}

/** Environment variables, handed down from an entry point. Nothing else reads `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;
