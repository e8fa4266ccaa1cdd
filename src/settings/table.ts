import type * as z from "zod";
import { SEVERITIES, type Category, type Severity } from "../core/finding.ts";
import type { Kinds } from "./kinds.ts";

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
  "agent",
  "none",
] as const;
export const STRATEGIES = ["chunked", "single-shot", "per-file", "retrieval", "map-reduce"] as const;
const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** Unset, a limit stays out of `Settings`, because a limit that the user chose means more than one of ours. */
export const DEFAULT_LIMITS = { maxFindings: 8, maxChunks: 8, reviewConcurrency: 3, retrievalTopK: 8 } as const;
export const PER_FILE_MAX_CHUNKS = 200;

// Timers overflow after 24 days; a week is far beyond any real wait.
const WEEK_MINUTES = 7 * 24 * 60;

export type ModelNames = Partial<Record<"review" | "verify" | "triage" | "deep" | "embed", string>>;
export type Threshold = { minConfidence?: number; minSeverity?: Severity };
/** USD per million tokens. */
export type TokenPrices = { input: number; output: number; cacheRead?: number; cacheWrite?: number };

export interface Row<Value = unknown> {
  /** Takes `Kinds`, so that a run without settings loads no zod. Untyped here, so that our published types need none. */
  schema: (kinds: never) => unknown;
  default: Value;
  /** What holds while it is unset, in words. */
  unset?: string;
  /** For `--help` and `action.yml`. The reference adds `details` and `example`. */
  summary: string;
  details?: string;
  example?: string;
  /**
   * Without this, any repository's file may set it. In the service a repository may only lower a `limit`, and cannot
   * set an `operator` key. A `trusted` key is the operator's too, is not taken from a clone, and may hold a secret.
   */
  access?: "limit" | "operator" | "trusted";
  /** It is left behind when a higher layer names another provider. */
  ofProvider?: true;
  /** A change makes memory forget what was read. Pull requests store a hash of these rows, in this order. */
  rereads?: "scope" | "threshold";
  /** The flag's argument, or true for a switch. A flag and an Action input are named for the key, in kebab-case. */
  flag?: string | true;
  input?: true;
}

type Spec<Value> = Omit<Row, "schema" | "default"> & { schema: (kinds: Kinds) => z.ZodType<Value> };
const setting = <Value>(value: NoInfer<Value>, spec: Spec<Value>): Row<Value> => ({ ...spec, default: value });
const optional = <Value>(spec: Spec<Value>): Row<Value | undefined> => ({ ...spec, default: undefined });

/** One row a setting. After a change here, run `node scripts/settings-reference.mjs`. */
export const SETTINGS_TABLE = {
  provider: setting("auto", {
    schema: ({ z }) => z.enum(PROVIDERS),
    summary: `Who runs the models: ${PROVIDERS.join(", ")}.`,
    details:
      "`auto` goes by the first key that is set in the environment, else uses `embedded` if its model is on disk or may be downloaded, else no model. It probes no port. With `agent` the caller answers: see [coding agents](agents.md). `none` runs the built-in checks alone.",
    access: "operator",
    flag: "name",
    input: true,
  }),
  models: setting<ModelNames>(
    {},
    {
      schema: ({ fields, text }) =>
        fields({
          review: text.describe("Finds the bugs."),
          verify: text.describe("Checks each candidate; a cheaper model will do."),
          triage: text.describe("Writes the summaries of `map-reduce`."),
          deep: text.describe("Takes the place of `review` under `thorough`."),
          embed: text.describe("Embeds code for `retrieval`."),
        }),
      summary: 'A model id for each role, such as `{"review": "…", "verify": "…"}`.',
      details: "A role that is left out takes the provider's default, else `review`.",
      example: "provider: ollama\nmodels:\n  review: qwen2.5-coder:14b\n  verify: qwen2.5-coder:7b",
      access: "operator",
      ofProvider: true,
      input: true,
    },
  ),
  baseURL: optional({
    schema: ({ url }) => url,
    summary: "The provider's address.",
    details:
      "`openai-compatible` needs it, and sends `OPENAI_API_KEY` there if that is set. In a repository's own file it must be a loopback address or a host in `RETICLE_TRUSTED_HOSTS`.",
    access: "operator",
    ofProvider: true,
    flag: "url",
    input: true,
  }),
  headers: setting<Record<string, string>>(
    {},
    {
      schema: ({ headers }) => headers,
      summary: "More headers for each call to the model, by name.",
      example: "headers:\n  X-Team: billing",
      access: "trusted",
      ofProvider: true,
      input: true,
    },
  ),
  extraBody: setting<Record<string, unknown>>(
    {},
    {
      schema: ({ z, mapping }) => mapping("fields to values", z.unknown()),
      summary: "More fields for the body of each call to the model.",
      example: "extraBody:\n  enable_thinking: false",
      access: "trusted",
      ofProvider: true,
      input: true,
    },
  ),
  effort: optional({
    schema: ({ z }) => z.enum(EFFORTS),
    unset: "the provider's",
    summary: `How hard the model thinks: ${EFFORTS.join(", ")}.`,
    access: "operator",
    flag: "level",
    input: true,
  }),
  contextWindow: optional({
    schema: ({ count }) => count,
    unset: "the model's, else 128000",
    summary: "The model's window in tokens, for endpoints that reticle does not know.",
    access: "operator",
  }),
  timeoutSeconds: setting(600, {
    schema: ({ upTo }) => upTo(WEEK_MINUTES * 60),
    summary: "How long a model may be silent. A whole call may take six times as long.",
    access: "operator",
  }),
  deadlineMinutes: optional({
    schema: ({ upTo }) => upTo(WEEK_MINUTES),
    summary: "How long the whole run may take.",
    details: "What is finished by then is reported, as `incomplete`.",
    access: "limit",
  }),

  pathFilters: setting([], {
    schema: ({ z, filter }) => z.array(filter),
    summary: "Globs in order: `!` excludes, and the last match wins.",
    details:
      "A list that opens with a plain glob includes only what it matches. A plain glob brings back a generated or vendored path if it names it explicitly.",
    example: 'pathFilters:\n  - "src/**"\n  - "!*.snap"',
    rereads: "scope",
  }),
  profile: setting("chill", {
    schema: ({ z }) => z.enum(["chill", "assertive"]),
    summary: "`chill`, or `assertive` to invite advisory findings too.",
    details: "Both ask for every suspected defect.",
    rereads: "scope",
    flag: "name",
    input: true,
  }),
  thorough: setting(false, {
    schema: ({ z }) => z.boolean(),
    summary: "Uses the `deep` model, and takes a second look.",
    rereads: "scope",
    flag: true,
    input: true,
  }),
  pathInstructions: setting<{ path: string; instructions: string }[]>([], {
    schema: ({ z, glob, text }) => z.array(z.strictObject({ path: glob, instructions: text })),
    summary: "Guidance for the reviewer, sent only with passes that hold a file matching the glob `path`.",
    example: 'pathInstructions:\n  - path: "billing/**"\n    instructions: Amounts are whole cents.',
  }),
  codingStandards: optional({
    schema: ({ z }) => z.string(),
    summary: "Your project's conventions, sent with every pass.",
  }),
  language: optional({
    schema: ({ text }) => text,
    unset: "English",
    summary: "The language of titles, messages and answers.",
    flag: "name",
    input: true,
  }),
  maxFiles: optional({
    schema: ({ count }) => count,
    summary: "How many files to review.",
    details: "The highest-ranked are kept, and the rest are named.",
    access: "limit",
    flag: "count",
    input: true,
  }),
  maxFindings: optional({
    schema: ({ z }) => z.int().min(0),
    unset: `${DEFAULT_LIMITS.maxFindings}, growing with the change to 20`,
    summary: "How many findings get a comment in one run.",
    details:
      "The rest are listed, and count for the gate. A number that you set is exact. On a pull request it counts new comments, and while this many are open only `high` and `critical` ones are added inline.",
    flag: "count",
    input: true,
  }),
  ranking: setting("model", {
    schema: ({ z }) => z.enum(["model", "severity"]),
    summary: "`model` asks which findings are worth fixing; `severity` makes no such call.",
    details: `Under \`severity\` no finding is \`minor\`, and an unset \`maxFindings\` stays ${DEFAULT_LIMITS.maxFindings}.`,
    flag: "name",
    input: true,
  }),
  minLikelihood: setting(0.5, {
    schema: ({ share }) => share,
    summary: "A finding that is less likely than this to be worth fixing is listed as `minor`.",
    details: "A `high`, `critical` or reproduced finding never is.",
    flag: "0-1",
    input: true,
  }),
  confidenceThreshold: setting(0.5, {
    schema: ({ share }) => share,
    summary: "A finding that is less certain than this is dropped.",
    rereads: "threshold",
    input: true,
  }),
  categoryThresholds: setting<Partial<Record<Category, Threshold>>>(
    {},
    {
      schema: ({ byCategory, threshold }) => byCategory(threshold),
      summary: "Floors for single categories. They beat `confidenceThreshold`.",
      example: "categoryThresholds:\n  error-handling: { minConfidence: 0.7, minSeverity: medium }",
      rereads: "threshold",
    },
  ),
  pathThresholds: setting<(Threshold & { glob: string })[]>([], {
    schema: ({ z, glob, threshold }) => z.array(z.strictObject({ glob, ...threshold.shape })),
    summary: "Floors for paths. They beat a category's, field by field, looser or tighter. The last match wins.",
    example: 'pathThresholds:\n  - { glob: "scripts/**", minSeverity: high }',
    rereads: "threshold",
  }),
  suppressAdvisory: setting(false, {
    schema: ({ z }) => z.boolean(),
    summary: "Drops findings of `style`, `maintainability`, `docs` and `test`.",
    rereads: "scope",
    input: true,
  }),
  reproduce: optional<{ command?: string; timeoutSeconds?: number; paths?: string[] }>({
    schema: ({ z, fields, text, upTo, innerPath }) =>
      fields({
        command: text.describe("Runs one test file; `{file}` is its path."),
        timeoutSeconds: upTo(WEEK_MINUTES * 60).describe("How long one run of it may take."),
        paths: z.array(innerPath).describe("More ignored paths that the test may read."),
      }),
    summary: "How to run a test that proves a finding. This alone runs nothing.",
    example: "reproduce:\n  command: npx vitest run {file}\n  paths: [generated]",
  }),

  minSeverityToComment: setting("low", {
    schema: ({ z }) => z.enum(SEVERITIES),
    summary: "On a pull request, findings below this severity go to the summary only.",
    input: true,
  }),
  failOnSeverity: setting("none", {
    schema: ({ z }) => z.enum(["none", ...SEVERITIES]),
    summary: `Exit 1 if a finding of this severity or worse stands: ${SEVERITIES.join(", ")}, none.`,
    flag: "level",
    input: true,
  }),
  failOnSkipped: setting(false, {
    schema: ({ z }) => z.boolean(),
    summary: "Exit 1 if any file is `skipped`.",
    input: true,
  }),
  failOnIncomplete: setting(true, {
    schema: ({ z }) => z.boolean(),
    summary: "If false, an `incomplete` review exits 0 and still says so: the switch for a provider's outage.",
    input: true,
  }),

  maxChunkTokens: setting(120_000, {
    schema: ({ count }) => count,
    summary: "How much diff one pass holds, counted as UTF-8 bytes ÷ 4.",
    access: "limit",
    input: true,
  }),
  maxChunks: optional({
    schema: ({ count }) => count,
    unset: `${DEFAULT_LIMITS.maxChunks}, or ${PER_FILE_MAX_CHUNKS} under per-file packing`,
    summary: "The most review passes that are planned.",
    details: "Retries, summaries and second looks do not count.",
    access: "limit",
    input: true,
  }),
  reviewConcurrency: optional({
    schema: ({ count }) => count,
    unset: `${DEFAULT_LIMITS.reviewConcurrency} passes, or 16 verifications`,
    summary: "How many model calls are in flight at once.",
    access: "limit",
    input: true,
  }),
  maxCostUsd: optional({
    schema: ({ usd }) => usd,
    summary: "The most that one run may spend.",
    details: "A higher estimate, or a model with no known price, refuses the run.",
    access: "limit",
    flag: "usd",
    input: true,
  }),
  modelPrices: setting<Record<string, TokenPrices>>(
    {},
    {
      schema: ({ z, mapping, usd }) =>
        mapping(
          "model ids to prices",
          z.strictObject({ input: usd, output: usd, cacheRead: usd.optional(), cacheWrite: usd.optional() }),
        ),
      summary: "USD per million tokens, by model id. A repository's own file cannot lower a known price.",
      example: "modelPrices:\n  my-model: { input: 0.5, output: 2, cacheRead: 0.05, cacheWrite: 0.6 }",
      access: "operator",
    },
  ),
  packing: setting("chunked", {
    schema: ({ z }) => z.enum([...STRATEGIES, "auto"]),
    summary: `How the change is divided into passes: ${STRATEGIES.join(", ")}, auto.`,
    flag: "strategy",
    input: true,
  }),
  retrievalTopK: optional({
    schema: ({ count }) => count,
    unset: `${DEFAULT_LIMITS.retrievalTopK}`,
    summary: "How many pieces of the change `retrieval` picks.",
  }),
  maxFileTokens: optional({
    schema: ({ count }) => count,
    summary: "The cap for one file under `per-file`, counted like `maxChunkTokens`.",
    access: "limit",
  }),

  skipDraft: setting(true, {
    schema: ({ z }) => z.boolean(),
    summary: "Draft pull requests pass unreviewed, unless this is false.",
    input: true,
  }),
  skip: setting<{ authors?: string[]; labels?: string[]; branches?: string[] }>(
    {},
    {
      schema: ({ z, fields, text }) =>
        fields({ authors: z.array(text), labels: z.array(text), branches: z.array(text) }),
      summary: "Pull requests that match pass unreviewed, with the reason shown.",
      details:
        "`branches` holds globs for the pull request's own branch. It ignores forks, whose branches anyone can name.",
      example: 'skip:\n  authors: ["renovate[bot]"]\n  labels: [no-review]\n  branches: ["release/*"]',
    },
  ),
  reviewerAccounts: optional({
    schema: ({ z, text }) => z.array(text),
    unset: "the forge's CI account",
    summary: "Accounts whose reticle comments are believed by the commands that read a pull request's findings.",
    example: 'reviewerAccounts: ["acme-review[bot]"]',
    access: "operator",
  }),
};
