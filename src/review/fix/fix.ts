import pMap from "p-map";
import { linesHolding, placeEdits, type Edit, type EditedFile } from "../../code/edits.ts";
import { holdsMask } from "../../code/secrets/mask.ts";
import { ReticleError } from "../../core/error.ts";
import type { Finding } from "../../core/finding.ts";
import { TasksWaiting } from "../../core/outcome.ts";
import type { FileReader } from "../../findings/follow-lines.ts";
import { isOpen, type Tracked } from "../../findings/memory.ts";
import { checkChange } from "../checks/check-change.ts";
import type { ModelSession } from "../model-session.ts";
import { recheckByTest } from "../reproduce/reproduce-all.ts";
import { runTest, type TestResult } from "../reproduce/run-test.ts";
import { decideScope } from "../scope.ts";
import type { ChangeUnderReview, Session } from "../session.ts";
import { recheck } from "../verify/recheck.ts";
import { placeSuggestion, writeFix, type ReadBytes } from "./edits.ts";

const MAX_MODEL_TRIES = 2;
const FIXES_AT_ONCE = 4;

/** The working tree, as a step of `fix` sees it. */
export interface Workspace {
  change: ChangeUnderReview;
  session: Session;
  reader: FileReader;
  /** Called only for what needs a model. A text says why there is none. */
  connect(): Promise<ModelSession | string>;
}

/** No edits means that the finding only needs a recheck. */
export type Choice = { edits: Edit[]; source: string } | { problem: string };

/** Chooses a fix for each finding, and writes nothing. */
export async function chooseFixes(findings: Finding[], read: ReadBytes, workspace: Workspace): Promise<Choice[]> {
  await workspace.session.sandbox();
  let done = 0;
  const choose = async (finding: Finding): Promise<Choice> => {
    workspace.session.onProgress?.({ kind: "step", step: "fix", done, total: findings.length });
    return chooseFix(finding, read, workspace)
      .catch(unlessWaiting)
      .finally(() => done++);
  };
  return pMap(findings, choose, { concurrency: workspace.session.settings.reviewConcurrency ?? FIXES_AT_ONCE });
}

/** Lets the other findings ask in the same round. Closing the session then ends the run, before anything is written. */
function unlessWaiting(error: unknown): Choice {
  if (error instanceof TasksWaiting) return { problem: error.message };
  throw error;
}

/** The suggestion, or else the model's edits. Where the finding's test can run, only a fix that makes it pass will do. */
async function chooseFix(finding: Finding, read: ReadBytes, workspace: Workspace): Promise<Choice> {
  const settled = await withoutEdits(finding, workspace.reader);
  if (settled) return settled;
  const test = await testOf(finding, workspace.session);
  const before = await test?.([]);
  if (before?.result === "passes") return { edits: [], source: "Nothing needed changing." };
  const problemWith = async (files: EditedFile[]): Promise<TestResult | undefined> => {
    const run = before?.result === "shows-symptom" ? await test?.(files) : undefined;
    return run?.result === "passes" ? undefined : run;
  };

  let [problem, output] = ["It has no suggestion.", ""];
  const suggested = await placeSuggestion(finding, read);
  if (suggested?.ok) {
    const failed = await problemWith(suggested.files);
    const isKnownToFail = before?.result !== "shows-symptom" && finding.reproduction?.suggestionPasses === false;
    if (!failed && !isKnownToFail) return { edits: suggested.edits, source: "Applied the suggestion." };
    [problem, output] = ["Its suggestion does not make the test pass.", failed?.output ?? ""];
  } else if (suggested) {
    if (suggested.reason === "applied") return ALREADY_THERE;
    if (suggested.reason !== "ambiguous") return { problem: suggested.message };
    problem = suggested.message;
  }

  const models = await workspace.connect();
  if (typeof models === "string") return { problem: `${problem} ${models}` };
  let last: Edit[] = [];
  for (let tries = 0; tries < MAX_MODEL_TRIES; tries++) {
    const fix = await writeFix(finding, { problem, output, edits: last }, read, models);
    const failed = fix.ok ? await problemWith(fix.files) : undefined;
    if (fix.ok && !failed) return { edits: fix.edits, source: "Applied edits that the model wrote." };
    [problem, output, last] = [
      fix.ok ? "The model's edits do not make the test pass." : fix.message,
      failed?.output ?? "",
      fix.edits,
    ];
    if (last.length === 0) break;
  }
  return { problem };
}

const ALREADY_THERE: Choice = { edits: [], source: "The suggestion was already applied." };

/** What the user has rewritten is theirs, whatever a model would make of it. */
async function withoutEdits(finding: Finding, reader: FileReader): Promise<Choice | undefined> {
  const { path, side, snippet, suggestion, origin, copy } = finding;
  if (origin === "check" && holdsMask(snippet)) return { problem: "Revoke the secret, and remove it by hand." };
  const text = (await reader.read(path, side)) ?? "";
  // A pull request stores only the start of a long quote.
  const copies = linesHolding(text, snippet.replace(/\n[^\n]*…$/, "")).length;
  if (copies >= (copy?.count ?? 1)) return undefined;
  if (suggestion && linesHolding(text, suggestion).length > 0) return ALREADY_THERE;
  return { problem: `Its lines in ${path} have changed since the review, so they were left alone. Review again.` };
}

async function testOf(
  { reproduction }: Finding,
  session: Session,
): Promise<((fix: EditedFile[]) => Promise<TestResult>) | undefined> {
  const sandbox = await session.sandbox();
  const { status, test, symptom } = reproduction ?? {};
  if (!sandbox || !test || status !== "reproduced") return undefined;
  return (fix) => runTest(sandbox, { test, symptom, fix, signal: session.signal });
}

/** Collects fixes that can be written together. Each is taken whole or not at all. */
export class EditSet {
  files: EditedFile[] = [];
  private edits: Edit[] = [];
  private readonly read: ReadBytes;

  constructor(read: ReadBytes) {
    this.read = read;
  }

  /** Resolves to the problem, if there is one. */
  async add(edits: Edit[]): Promise<string | undefined> {
    if (edits.length === 0) return undefined;
    const placed = await placeEdits([...this.edits, ...edits], this.read).catch((error: unknown) => {
      if (error instanceof ReticleError && error.code === "usage")
        return { ok: false as const, message: error.message };
      throw error;
    });
    if (!placed.ok) return placed.message;
    [this.files, this.edits] = [placed.files, [...this.edits, ...edits]];
    return undefined;
  }
}

/** By the test where it may run, by the built-in check that raised it, or by the model. Else `needsRecheck` stays. */
export async function recheckFixes(fixed: Tracked[], workspace: Workspace): Promise<Tracked[]> {
  const { change, session, reader } = workspace;
  const sandbox = await session.sandbox();
  const tested: Tracked[] = [];
  for (const each of fixed.map((tracked) => ({ ...tracked, needsRecheck: true }))) {
    tested.push((sandbox && (await recheckByTest(each, sandbox, reader, session.signal))) ?? each);
  }
  const isDue = (each: Tracked, origin: Finding["origin"]): boolean =>
    isOpen(each) && each.needsRecheck && each.finding.origin === origin;
  const { tracked } = tested.some((each) => isDue(each, "check"))
    ? await checkChange(change, await decideScope(change, undefined, session), tested, session)
    : { tracked: tested };

  const due = tracked.filter((each) => isDue(each, "model"));
  const models = due.length > 0 ? await workspace.connect() : "";
  // A calling agent answers by running the command again, and the fixes would no longer apply.
  if (typeof models === "string" || models.profiles.provider === "agent") return tracked;
  const rechecked = await models.each("verify", due, (each) => recheck(each, reader, models));
  return tracked.map((each) => rechecked[due.indexOf(each)] ?? each);
}
