import type { Finding, Severity } from "../core/finding.ts";
import type { Review } from "../core/report.ts";
import { clip } from "../core/text.ts";
import { VERSION } from "../core/version.ts";
import { annotationsOf, type Annotated, type Annotation } from "./annotation.ts";
import { describeGaps, describePasses, oversizedPaths } from "./coverage.ts";
import { inertMarkdown } from "./inert.ts";
import { inertJson } from "./json.ts";
import { describeDrops, describeStatus } from "./wording.ts";

const SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json";
const MAX_DESCRIPTION_LENGTH = 1024;

const LEVELS: Record<Severity, string> = {
  critical: "error",
  high: "error",
  medium: "warning",
  low: "note",
  info: "note",
};

/** GitHub turns these scores back into critical, high, medium and low. */
const SECURITY_SCORES: Record<Severity, string> = {
  critical: "9.5",
  high: "8.0",
  medium: "5.5",
  low: "2.0",
  info: "0.1",
};

const NOTIFICATION_LEVELS = { failed: "error", skipped: "warning", excluded: "note" } as const;

export function renderSarif(review: Review): string {
  const { status, change, summary, files, passes, packing, models, usage, gate } = review;
  return sarifOf(review, {
    invocations: [
      {
        executionSuccessful: status !== "incomplete",
        exitCode: gate.exitCode,
        toolExecutionNotifications: notificationsOf(review),
      },
    ],
    properties: {
      status,
      change,
      summary,
      reviewedFiles: files.filter(({ outcome }) => outcome === "reviewed").map(({ path }) => path),
      oversizedFiles: oversizedPaths(passes),
      packing,
      models,
      usage,
      gate,
    },
  });
}

/** `about` is what the run says of itself. */
export function sarifOf(report: Annotated, about: { invocations?: object[]; properties?: object } = {}): string {
  const annotations = annotationsOf(report);
  // Findings come worst first, so each rule takes the severity of its worst one.
  const rules = new Map<string, object>();
  for (const { finding } of annotations) if (!rules.has(finding.ruleId)) rules.set(finding.ruleId, ruleOf(finding));
  const ruleIds = [...rules.keys()];

  const run = {
    tool: { driver: { name: "reticle", semanticVersion: VERSION, rules: [...rules.values()] } },
    invocations: about.invocations,
    results: annotations.map((annotation) => resultOf(annotation, ruleIds.indexOf(annotation.finding.ruleId))),
    properties: about.properties,
  };
  return inertJson({ $schema: SCHEMA, version: "2.1.0", runs: [run] });
}

/** Worded from the id alone: a rule is shared by all its alerts, and must not change with one model's phrasing. */
function ruleOf({ ruleId, category, severity }: Finding): object {
  const words =
    ruleId
      .slice(ruleId.indexOf("/") + 1)
      .replace(/[\W_]+/g, " ")
      .trim() || category;
  const name = clip(words.charAt(0).toUpperCase() + words.slice(1), MAX_DESCRIPTION_LENGTH / 2);
  return {
    id: ruleId,
    shortDescription: { text: name },
    fullDescription: { text: `${name}: a finding in the category ${category}.` },
    help: { text: "The alert's message says what goes wrong, when, and what to do about it." },
    defaultConfiguration: { level: LEVELS[severity] },
    properties: {
      tags: [category],
      ...(category === "security" && { "security-severity": SECURITY_SCORES[severity] }),
    },
  };
}

function resultOf({ finding, startLine, endLine, text, fingerprint }: Annotation, ruleIndex: number): object {
  const { ruleId, path, severity, category, confidence, origin, proof, side, suggestion } = finding;
  const evidence = finding.evidence.filter((lines) => lines.side !== "LEFT");
  return {
    ruleId,
    ruleIndex,
    level: LEVELS[severity],
    message: { text: messageText(text), markdown: inertMarkdown(text) },
    locations: [locationOf(path, { startLine, endLine })],
    partialFingerprints: { primaryLocationLineHash: fingerprint },
    ...(evidence.length > 0 && {
      relatedLocations: evidence.map((lines, index) => ({
        id: index + 1,
        ...locationOf(lines.path, { startLine: lines.startLine, endLine: lines.endLine }),
      })),
    }),
    ...(suggestion !== null && side === "RIGHT" && { fixes: [fixOf(finding, suggestion)] }),
    properties: {
      id: finding.id,
      severity,
      category,
      confidence,
      origin,
      proof,
      side,
      reproduction: finding.reproduction,
    },
  };
}

function fixOf({ path, startLine, endLine }: Finding, suggestion: string): object {
  // A region of whole lines leaves out the last line break, which a deletion must take too.
  const replacement =
    suggestion === ""
      ? { deletedRegion: { startLine, startColumn: 1, endLine: endLine + 1, endColumn: 1 } }
      : { deletedRegion: { startLine, endLine }, insertedContent: { text: suggestion } };
  return { artifactChanges: [{ artifactLocation: artifactOf(path), replacements: [replacement] }] };
}

function notificationsOf(review: Review): object[] {
  const notify = (id: string, level: string, text: string | undefined): object[] =>
    text === undefined ? [] : [{ descriptor: { id }, level, message: { text: messageText(text) } }];
  return [
    ...notify(review.status, review.status === "incomplete" ? "error" : "warning", describeStatus(review)),
    ...review.warnings.flatMap(({ code, message }) => notify(code, "warning", message)),
    ...notify("passes", "note", describePasses(review.passes.length, review.packing)),
    ...describeDrops(review).flatMap((sentence) => notify("dropped", "note", sentence)),
    ...describeGaps(review.files, ["failed", "skipped", "excluded"]).map(([file, sentence]) => ({
      descriptor: { id: file.reason },
      level: NOTIFICATION_LEVELS[file.outcome],
      message: { text: messageText(sentence) },
      locations: [locationOf(file.path)],
    })),
  ];
}

/** Even in plain text, SARIF reads `[words](target)` as a link and `{0}` as a placeholder. */
function messageText(text: string): string {
  return text.replace(/\](?=\()/g, "\\]").replace(/\{\d+\}/g, "{$&}");
}

function locationOf(path: string, region?: { startLine: number; endLine: number }): object {
  return { physicalLocation: { artifactLocation: artifactOf(path), ...(region && { region }) } };
}

function artifactOf(path: string): object {
  // The round trip through bytes mends a lone surrogate, on which encodeURIComponent would throw.
  const segments = Buffer.from(path).toString().split("/");
  return { uri: segments.map(encodeURIComponent).join("/"), uriBaseId: "%SRCROOT%" };
}
