import { readForEditing, writeEdits } from "../../adapters/edit-files.ts";
import { openCheckout } from "../../adapters/git/checkout.ts";
import { patchOf } from "../../code/edits.ts";
import { redactText } from "../../code/secrets/redact.ts";
import { ReticleError } from "../../core/error.ts";
import type { Finding } from "../../core/finding.ts";
import type { Usage } from "../../core/report.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import type { Warning } from "../../core/warning.ts";
import { hasStatus, isOpen, type Tracked } from "../../findings/memory.ts";
import { asHidden } from "../../findings/policy.ts";
import { provingTest } from "../../report/wording.ts";
import type { ReadBytes } from "../../review/fix/edits.ts";
import { chooseFixes, EditSet, recheckFixes, type Choice, type Workspace } from "../../review/fix/fix.ts";
import type { ModelSession } from "../../review/model-session.ts";
import { withFileHashes } from "../../review/remember.ts";
import type { Settings } from "../../settings/settings.ts";
import type { InProcess } from "./options.ts";
import { openRemembered, type Remembered, type RememberedOptions } from "./remembered.ts";

const NO_MODEL = "There is no model to ask; `reticle check` shows what is missing.";
/** A cap must be above zero. This one pays for no call. */
const SPENT_USD = 1e-9;

export interface FixOptions extends RememberedOptions {
  /** Each may be shortened. Give these or `all`. */
  ids?: string[];
  all?: boolean;
  dryRun?: boolean;
  /** Also write each finding's test into the project. */
  addTest?: boolean;
}

export interface FixResult extends Pick<Finding, "id" | "title" | "path" | "startLine"> {
  /** `applied`: written, but not rechecked. `still-open`: written, and the recheck finds the bug still there. */
  status: "fixed" | "applied" | "still-open" | "not-applied" | "would-apply";
  detail: string;
  files: string[];
  /** The test that reproduced it, and whether the project has it. */
  test?: { path: string; added: boolean };
}

export interface FixReport {
  version: 1;
  fixes: FixResult[];
  /** With secrets masked. */
  patch: string;
  usage: Usage;
  warnings: Warning[];
  /** 1 if a finding is `not-applied` or `still-open`. */
  exitCode: 0 | 1;
}

/** Applies remembered findings' fixes to the working tree, then rechecks them. `patch` is exact, and not masked. */
export async function runFix(options: InProcess<FixOptions>): Promise<{ report: FixReport; patch: Buffer }> {
  const remembered = await openRemembered(options);
  const named = namedFindings(remembered, options);
  const { repository } = await openCheckout(options);
  const read: ReadBytes = (path) => readForEditing(repository, path);
  const steps = openSteps(remembered);
  const edits = new EditSet(read);

  const fixes = await steps.run(async (workspace, findings) => {
    const isChosen = (each: Tracked): boolean =>
      named?.has(each.finding.id) ?? (isOpen(each) && !asHidden(each.finding, workspace.session));
    const chosen = findings.filter(isChosen);
    const open = chosen.filter(isOpen);
    const choices = await chooseFixes(
      open.map(({ finding }) => finding),
      read,
      workspace,
    );
    const results: FixResult[] = [];
    for (const each of chosen) {
      const result = await take(each.finding, choices[open.indexOf(each)], edits, options);
      results.push(await withTest(result, each.finding, { edits, read, ...options }));
    }
    return results;
  });

  if (!options.dryRun) {
    if (options.signal?.aborted) throw new ReticleError("interrupted", "Interrupted. No file was changed.");
    writeEdits(repository.cwd, edits.files);
    await recheckApplied(fixes, remembered, steps);
  }
  const patch = patchOf(edits.files);
  const exitCode = fixes.some(({ status }) => status === "not-applied" || status === "still-open") ? 1 : 0;
  const facts = { patch: await redactText(patch.toString()), usage: steps.usage(), warnings: remembered.warnings };
  return { report: { version: 1, fixes, ...facts, exitCode }, patch };
}

/** Undefined for all. */
function namedFindings(remembered: Remembered, { ids = [], all = false }: FixOptions): Set<string> | undefined {
  if (all === ids.length > 0) {
    throw new ReticleError("usage", "Give either the ids of findings, which `reticle findings` lists, or --all.");
  }
  const named = ids.map((id) => remembered.find(id));
  const closed = named.find((each) => hasStatus(each, "dismissed", "refuted"));
  if (closed) throw new ReticleError("usage", `${closed.finding.id} was ${closed.closure?.status}. Leave it out.`);
  return all ? undefined : new Set(named.map(({ finding }) => finding.id));
}

/** A finding without a choice was fixed earlier. */
async function take(
  finding: Finding,
  choice: Choice | undefined,
  edits: EditSet,
  { dryRun }: FixOptions,
): Promise<FixResult> {
  const { id, title, path, startLine } = finding;
  const about = { id, title, path, startLine };
  const result = (status: FixResult["status"], detail: string, files: string[] = []): FixResult => {
    return { ...about, status, detail, files };
  };
  if (!choice) return result("fixed", "It was fixed earlier.");
  if ("problem" in choice) return result("not-applied", choice.problem);
  const clash = await edits.add(choice.edits);
  if (clash) return result("not-applied", `It does not fit beside another finding's fix. ${clash} Review again.`);
  const files = [...new Set(choice.edits.map((edit) => edit.path))];
  return dryRun
    ? result("would-apply", choice.source.replace("Applied", "Would apply"), files)
    : result("applied", choice.source, files);
}

async function withTest(
  result: FixResult,
  finding: Finding,
  { edits, read, addTest, dryRun }: FixOptions & { edits: EditSet; read: ReadBytes },
): Promise<FixResult> {
  const { path, content } = provingTest(finding) ?? {};
  if (path === undefined || content === undefined || result.status === "not-applied") return result;
  const isThere = (await read(path).catch(() => undefined))?.toString() === content;
  if (isThere || !addTest) return { ...result, test: { path, added: isThere } };
  const problem = await edits.add([{ path, quote: "", replacement: content }]);
  if (problem) return { ...result, detail: `${result.detail} Its test cannot be added. ${problem}` };
  return { ...result, files: [...result.files, path], test: { path, added: !dryRun } };
}

/** The files are written by now, so a failure here must not hide that. */
async function recheckApplied(fixes: FixResult[], remembered: Remembered, steps: Steps): Promise<void> {
  const applied = new Map(fixes.filter(({ status }) => status === "applied").map((fix) => [fix.id, fix]));
  if (applied.size === 0) return;
  const recheck: Step<void> = async (workspace, findings) => {
    const rechecked = await recheckFixes(
      findings.filter(({ finding }) => applied.has(finding.id)),
      workspace,
    );
    for (const { finding, closure, needsRecheck } of rechecked) {
      const [status, verdict] = closure
        ? ["fixed", closure.reason]
        : needsRecheck
          ? ["applied", "It could not be rechecked, so it stays open until a review sees that it is fixed."]
          : ["still-open", "The recheck finds the bug still there."];
      const fix = applied.get(finding.id);
      if (fix) Object.assign(fix, { status, detail: `${fix.detail} ${verdict}`.trim() });
    }
    await remembered.save(await withFileHashes(rechecked, workspace.change, workspace.session));
  };
  await steps.run(recheck).catch((error: unknown) => {
    if (!(error instanceof ReticleError)) throw error;
    remembered.warnings.push({
      code: "recheck",
      message: `The fixes are written, but the recheck did not finish. ${error.message}`,
    });
  });
}

type Step<Result> = (workspace: Workspace, findings: Tracked[]) => Promise<Result>;

interface Steps {
  run<Result>(step: Step<Result>): Promise<Result>;
  usage(): Usage;
}

/** Each step sees the working tree afresh, and all share one cap. */
function openSteps(remembered: Remembered): Steps {
  let usage: Usage = NO_USAGE;
  let left: Partial<Settings> = {};
  const run: Steps["run"] = (step) =>
    remembered.onWorkingTree(async ({ findings, ...opened }) => {
      let connecting: Promise<ModelSession | string> | undefined;
      const connect = (): Promise<ModelSession | string> =>
        (connecting ??= opened.session.connect().then((models) => models ?? NO_MODEL, whyNoModel));
      const result = await step({ ...opened, connect }, findings);
      const models = await connecting;
      if (typeof models !== "object") return result;
      usage = addUsage(usage, models.usage());
      remembered.warnings.push(...models.warnings());
      const { maxCostUsd } = models.settings;
      if (maxCostUsd !== undefined) left = { maxCostUsd: Math.max(SPENT_USD, maxCostUsd - (usage.costUsd ?? 0)) };
      return result;
    }, left);
  return { run, usage: () => usage };
}

function whyNoModel(error: unknown): string {
  if (error instanceof ReticleError && error.code !== "interrupted") return error.message;
  throw error;
}
