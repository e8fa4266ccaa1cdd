import * as z from "zod";
import { CATEGORIES, SEVERITIES, type Category } from "../core/finding.ts";
import { EFFORTS, PROVIDERS, STRATEGIES, type Settings } from "./settings.ts";
import { globProblem } from "./glob-problem.ts";

// Timers overflow after 24 days; a week is far beyond any real wait.
const MAX_WAIT_MINUTES = 7 * 24 * 60;

const text = z.string().regex(/\S/);
const count = z.int().min(1);
const confidence = z.number().min(0).max(1);
const usd = z.number().min(0);
const severity = z.enum(SEVERITIES);
const glob = checkedText(globProblem);
const filter = checkedText((value) => globProblem(value.replace(/^!/, "")));

const threshold = { minConfidence: confidence.optional(), minSeverity: severity.optional() };
const optionalThreshold = z.strictObject(threshold).optional();
const thresholdsByCategory = Object.fromEntries(CATEGORIES.map((category) => [category, optionalThreshold]));

const keys = {
  provider: z
    .enum(PROVIDERS)
    .describe(
      "Who runs the models. `auto` goes by the first key that is set in the environment, else uses `embedded` if its " +
        "model is on disk or may be downloaded, else no model. It probes no port. `none` runs the built-in checks alone.",
    ),
  models: z
    .strictObject({
      review: text.optional().describe("Finds the bugs."),
      verify: text.optional().describe("Checks each candidate; a cheaper model will do."),
      triage: text.optional().describe("Writes the summaries of `map-reduce`."),
      deep: text.optional().describe("Takes the place of `review` under `thorough`."),
      embed: text.optional().describe("Embeds code for `retrieval`."),
    })
    .describe("A model id for each role. A role that is left out takes the provider's default, else `review`."),
  baseURL: checkedText(urlProblem).describe(
    "The provider's address; `openai-compatible` needs it, and sends `OPENAI_API_KEY` there if that is set. In a " +
      "repository's own file it must be a loopback address or a host in `RETICLE_TRUSTED_HOSTS`.",
  ),
  contextWindow: count.describe(
    "The model's window in tokens, for endpoints that reticle does not know. Unset, it is the model's, else 128000.",
  ),
  timeoutSeconds: z
    .number()
    .positive()
    .max(MAX_WAIT_MINUTES * 60)
    .describe("How long one model call may take."),
  deadlineMinutes: z
    .number()
    .positive()
    .max(MAX_WAIT_MINUTES)
    .describe("How long the whole run may take. What is finished by then is reported, as `incomplete`."),
  headers: z.record(z.string(), z.string()).describe("More headers for the model's endpoint."),
  extraBody: z.record(z.string(), z.unknown()).describe("More fields for the body of each call."),
  effort: z.enum(EFFORTS).describe("How hard the model thinks. Unset, the provider decides."),
  language: text.describe("The language of titles, messages and answers. Unset, it is English."),
  ranking: z.enum(["model", "severity"]).describe("`severity` makes no ranking call."),
  minLikelihood: confidence.describe("Below it a finding is `minor`, unless it is `high` or `critical`."),
  profile: z
    .enum(["chill", "assertive"])
    .describe("Both ask for every suspected defect; `assertive` also invites advisory findings."),
  pathFilters: z
    .array(filter)
    .describe(
      "Globs in order: `!` excludes, and the last match wins. A list that opens with a plain glob includes only what " +
        "it matches. A plain glob brings back a generated or vendored path if it names it explicitly.",
    ),
  pathInstructions: z
    .array(z.strictObject({ path: glob, instructions: text }))
    .describe("Guidance for the reviewer, sent only with passes that hold a file matching the glob `path`."),
  codingStandards: z.string().describe("Your project's conventions, sent with every pass."),
  maxFiles: count.describe("How many files to review. The highest-ranked are kept, and the rest are named."),
  maxFindings: z
    .int()
    .min(0)
    .describe(
      "How many findings one run reports in full; the rest get a line each. On a pull request it counts new " +
        "comments, and while this many are open only `high` and `critical` ones are added inline.",
    ),
  confidenceThreshold: confidence.describe("A finding that is less certain than this is dropped."),
  categoryThresholds: z
    .strictObject(thresholdsByCategory as Record<Category, typeof optionalThreshold>)
    .describe("Floors for single categories. They beat `confidenceThreshold`."),
  pathThresholds: z
    .array(z.strictObject({ glob, ...threshold }))
    .describe("Floors for paths. They beat a category's, field by field, looser or tighter. The last match wins."),
  suppressAdvisory: z.boolean().describe("Drops findings of `style`, `maintainability`, `docs` and `test`."),
  minSeverityToComment: severity.describe("On a pull request, lower findings go to the summary only."),
  failOnSeverity: z.enum(["none", ...SEVERITIES]).describe("Exit 1 if a finding of this severity or worse stands."),
  failOnSkipped: z.boolean().describe("Exit 1 if any file is `skipped`."),
  failOnIncomplete: z
    .boolean()
    .describe("Off, an `incomplete` review exits 0 and still says so: the switch for a provider's outage."),
  maxChunkTokens: count.describe("How much diff one pass holds, counted as UTF-8 bytes ÷ 4."),
  maxChunks: count.describe(
    "The most review passes that are planned; retries, summaries and second looks do not count. Unset, it is 200 " +
      "when `packing` is `per-file`.",
  ),
  reviewConcurrency: count.describe("How many model calls are in flight at once."),
  maxCostUsd: usd.describe(
    "The most that one run may spend. A higher estimate, or a model with no known price, refuses the run.",
  ),
  modelPrices: z
    .record(
      z.string(),
      z.strictObject({ input: usd, output: usd, cacheRead: usd.optional(), cacheWrite: usd.optional() }),
    )
    .describe("USD per million tokens, by model id. A repository's own file cannot lower a known price."),
  packing: z.enum([...STRATEGIES, "auto"]).describe("How the change is divided into passes."),
  retrievalTopK: count.describe("How many pieces of the change `retrieval` picks."),
  maxFileTokens: count.describe("The cap for one file under `per-file`, counted like `maxChunkTokens`."),
  thorough: z.boolean().describe("Uses the `deep` model, which may ask for code, and takes a second look."),
  skipDraft: z.boolean().describe("Draft pull requests pass unreviewed."),
  skip: z
    .strictObject({
      authors: z.array(text).optional(),
      labels: z.array(text).optional(),
      branches: z.array(text).optional(),
    })
    .describe("Pull requests that match pass unreviewed, with the reason shown."),
} satisfies { [Key in keyof Settings]-?: z.ZodType<Required<Settings>[Key]> };

/** What one source of settings may hold: the file, flags, Action inputs and library options all pass through it. */
export const SETTINGS_SCHEMA = z.strictObject(keys).partial();

/** Text that `problemOf` finds no fault with. Its answer follows the key's name in the error. */
function checkedText(problemOf: (value: string) => string | undefined): z.ZodString {
  return z.string().superRefine((value, context) => {
    const message = problemOf(value);
    if (message) context.addIssue({ code: "custom", message });
  });
}

function urlProblem(value: string): string | undefined {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    return "must be an address that opens with http:// or https://, such as http://localhost:8080/v1";
  }
  if (url.username || url.password) return "must not hold a user name or password: secrets come from the environment";
  return undefined;
}
