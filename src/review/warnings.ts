import type { Dropped } from "../core/finding.ts";
import type { ModelProfiles } from "../ports/model.ts";
import type { PlannedFile, ReviewedFile, SkippedReason } from "../core/report.ts";
import { limitOf, type Settings } from "../settings/settings.ts";
import { plural } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
import { isBinarySource } from "../findings/select.ts";

const WAYS_TO_A_MODEL = [
  "In a coding agent, with no key: run `reticle init --agent`, then ask it for a review.",
  "With a key: set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY.",
];
const LOCAL_WAY = "On this machine: `--provider embedded` downloads a small model, which finds far less.";

/** Failures often share a cause, and a few different ones tell the story. */
const MAX_FAULTS = 5;

/** Where a download was allowed or offered, the embedded model has just failed or been declined, so it is not advised. */
export function noModelWarning({ provider }: Settings, mayDownload: boolean): Warning {
  const cause = provider === "none" ? "The provider is none" : "No model is available";
  const ways = [...WAYS_TO_A_MODEL, ...(mayDownload || provider === "embedded" ? [] : [LOCAL_WAY])];
  return { code: "no-model", message: [`${cause}. For a real review:`, ...ways].join("\n") };
}

export const NO_MODEL_TO_PLAN_FOR: Warning = {
  code: "no-model",
  message: [
    "No model is set up, so the cost is unknown and a review would run only the built-in checks.",
    ...WAYS_TO_A_MODEL,
    LOCAL_WAY,
  ].join("\n"),
};

export function modelWarnings(profiles: ModelProfiles, verify: boolean): Warning[] {
  const small = {
    code: "small-model",
    message:
      `${profiles.review.id} is a small local model: it misses more bugs than a hosted one, and is wrong more often. ` +
      "For a stronger review, set a provider's key or name a larger model with --model.",
  };
  const unchecked = {
    code: "unchecked",
    message: "Verification was switched off: these findings are unchecked candidates, and some will be wrong.",
  };
  return [...(profiles.review.small ? [small] : []), ...(verify ? [] : [unchecked])];
}

export function skippedWarnings(files: (ReviewedFile | PlannedFile)[], settings: Settings): Warning[] {
  const explanations: Partial<Record<SkippedReason, string>> = {
    "max-chunks": `did not fit in maxChunks (${limitOf(settings, "maxChunks")}) passes. Raise maxChunks, tighten pathFilters, or review a smaller change.`,
    "max-files": `ranked below the first maxFiles (${settings.maxFiles}). Raise maxFiles to read them.`,
    "max-file-tokens":
      "went over the cap for one file, and the rest of each is unread. Raise maxFileTokens or maxCostUsd.",
    "not-retrieved": `ranked below the first retrievalTopK (${limitOf(settings, "retrievalTopK")}). Raise it, or use packing chunked.`,
    "too-large": "had a diff too large to read. Split the change, or leave them out with pathFilters.",
  };
  return Object.entries(explanations).flatMap(([code, explanation]) => {
    const count = files.filter((file) => file.reason === code).length;
    return count > 0 ? [{ code, message: `${plural(count, "file")} ${explanation}` }] : [];
  });
}

export function binarySourceWarnings(files: ReviewedFile[]): Warning[] {
  const [first, ...more] = files.filter(isBinarySource);
  if (!first) return [];
  const names = more.length > 0 ? `${first.path} and ${plural(more.length, "more file")}` : first.path;
  return [
    {
      code: "binary-source",
      message: `${names} may be source code, but went unread as binary. Remove its zero bytes, or leave it out with pathFilters.`,
    },
  ];
}

export function faultWarnings(faults: string[], dropped: Dropped[]): Warning[] {
  const warnings = [...new Set(faults)].slice(0, MAX_FAULTS).map((message) => ({ code: "failure", message }));
  const [withheld, ...moreWithheld] = dropped.filter(({ reason }) => reason === "unverified");
  if (withheld) {
    const count = plural(1 + moreWithheld.length, "candidate");
    warnings.push({ code: "unverified", message: `${count} could not be checked. ${withheld.detail}` });
  }
  for (const { title, message = "", path, detail } of dropped.filter(isUndecidedClaim).slice(0, MAX_FAULTS)) {
    const claim = `"${title}"${path === undefined ? "" : ` in ${path}`}`;
    const text = `A claim that may be serious could not be checked, so check it yourself: ${claim}. ${[message, detail].join(" ").trim()}`;
    warnings.push({ code: "undecided", message: text });
  }
  const malformed = dropped.filter(({ reason, undecided }) => reason === "malformed" && !undecided).length;
  if (malformed > 0) {
    warnings.push({
      code: "malformed",
      message: `The model wrote ${plural(malformed, "candidate")} that could not be read.`,
    });
  }
  return warnings;
}

function isUndecidedClaim({ reason, undecided }: Dropped): boolean {
  return undecided === true && reason !== "unverified";
}
