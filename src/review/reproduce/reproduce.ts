import { posix } from "node:path";
import { folderDistance, moduleNameOf, shareLanguage } from "../../code/context/paths.ts";
import { redactText } from "../../code/secrets/redact.ts";
import { unlessForgeFails } from "../../core/error.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import { MAX_TEST_LENGTH, type Finding, type Reproduction, type TestFile } from "../../core/finding.ts";
import { clip } from "../../core/text.ts";
import type { Sandbox } from "../../ports/sandbox.ts";
import { placeSuggestion, questionAbout, writeFix, type Fix, type ReadBytes } from "../fix/edits.ts";
import type { ModelSession } from "../model-session.ts";
import { askWithLookups } from "../verify/ask-with-lookups.ts";
import { printsAnyway, runTest, searchesSource, testSections, type TestResult } from "./run-test.ts";
import { testFilesFor } from "./runners.ts";
import { reproduceTask } from "./task.ts";

const MAX_TRIES = 3;
const MAX_NEIGHBOUR_BYTES = 5000;
const MAX_NOTE_LENGTH = 300;

/** `shown` is the output that the model needs for another try. */
type Attempt = Reproduction & { shown?: string };

/** Has the model write a test for one finding, and runs it. A test that settles nothing goes back with its output. */
export async function reproduce(finding: Finding, sandbox: Sandbox, models: ModelSession): Promise<Reproduction> {
  const { profiles, settings } = models;
  const command = await redactText(settings.reproduce?.command ?? "");
  const neighbour = await neighbouringTest(finding, command, models).catch(unlessForgeFails);
  const tried: Attempt[] = [];

  for (;;) {
    const question = questionAbout(finding, models, (maxBytes) => [
      section("The command that will run your test", "command", command),
      section("A test of this project", "test", fitBytes(neighbour ?? "", Math.min(MAX_NEIGHBOUR_BYTES, maxBytes / 8))),
      ...tried.map((attempt, index) => feedbackOn(attempt, index + 1, maxBytes / tried.length)),
    ]);
    const reply = await askWithLookups(reproduceTask(profiles, settings), question, models);
    const { shown: _shown, ...last } = tried.at(-1) ?? inconclusive(null, "");
    if (!reply.ok) return { ...last, cause: `${last.cause} ${clip(reply.message, MAX_NOTE_LENGTH)}`.trim() };
    const { test: written, symptom, explanation } = reply.value;
    if (!written)
      return { ...last, cause: last.cause || `The model wrote no test. ${clip(explanation, MAX_NOTE_LENGTH)}`.trim() };

    // Masked first, so that the test that is shown and stored is the one that ran.
    const test = { path: posix.normalize(await redactText(written.path)), content: await redactText(written.content) };
    const attempt = await tryTest(
      finding,
      { test, symptom: (await redactText(symptom)).slice(0, MAX_NOTE_LENGTH) },
      sandbox,
      models,
    );
    const { shown: _output, ...reproduction } = attempt;
    if (attempt.status !== "inconclusive" || tried.push(attempt) === MAX_TRIES) return reproduction;
  }
}

function inconclusive(test: TestFile | null, cause: string, run?: TestResult): Attempt {
  return { status: "inconclusive", test, output: run?.excerpt ?? "", cause, shown: run?.output };
}

function feedbackOn({ test, symptom, cause, shown = "" }: Attempt, number: number, maxBytes: number): string {
  return joinSections([
    test ? testSections(`Your test, try ${number} of ${MAX_TRIES}`, test, shown, maxBytes) : "",
    section("Why it settled nothing", "problem", `${cause}\nYour symptom: ${symptom}`),
  ]);
}

async function tryTest(
  finding: Finding,
  { test, symptom }: { test: TestFile; symptom: string },
  sandbox: Sandbox,
  models: ModelSession,
): Promise<Attempt> {
  const unsettled = (cause: string, run?: TestResult): Attempt => ({ ...inconclusive(test, cause, run), symptom });
  if (test.content.length > MAX_TEST_LENGTH) return unsettled(`The test is longer than ${MAX_TEST_LENGTH} characters.`);
  const sources = [finding, ...finding.evidence, ...models.change.files].map(({ path }) => path);
  if (searchesSource(test, sources)) return unsettled("The test searches the source text, and does not run the code.");

  const trial = { test, symptom, signal: models.signal };
  const head = await runTest(sandbox, trial);
  if (head.result === "unclear") return unsettled(head.cause, head);
  if (head.result === "passes") return { status: "not-reproduced", test, symptom, output: head.excerpt };

  const read: ReadBytes = (path) => sandbox.read(path, "head");
  const runWith = async (fix: Fix | undefined): Promise<TestResult | undefined> =>
    fix?.ok ? runTest(sandbox, { ...trial, fix: fix.files }) : undefined;
  const base = await runTest(sandbox, { ...trial, side: "base" });
  const suggested = await runWith(await placeSuggestion(finding, read));
  const suggestionPasses = suggested && suggested.result === "passes";
  const reproduction: Reproduction = { status: "reproduced", test, symptom, output: head.excerpt, suggestionPasses };
  const proven = (control: Reproduction["control"], run: TestResult | undefined): Attempt =>
    printsAnyway(run, symptom, test)
      ? unsettled("The symptom is printed even when the test passes.", head)
      : { ...reproduction, control };
  if (base.result === "passes") return proven("base", base);
  if (suggestionPasses) return proven("suggestion", suggested);

  const problem = suggested ? "The suggested replacement does not make the test pass." : "";
  const fixed = await runWith(await writeFix({ ...finding, reproduction }, { problem }, read, models));
  if (fixed?.result === "passes") return proven("fix", fixed);
  const cause = "The test fails with the symptom, but passes neither before the change nor with a fix.";
  return { ...unsettled(cause, head), suggestionPasses, shown: (fixed ?? suggested ?? base).output };
}

/** The test that best shows how this code is tested: one named after it, one that the change touches, or the nearest. */
async function neighbouringTest({ path }: Finding, command: string, models: ModelSession): Promise<string | undefined> {
  const { codebase, change } = models;
  const changed = new Set(change.files.map((file) => file.path));
  const name = moduleNameOf(path).replace(/^_+/, "");
  const distance = (test: string): number =>
    folderDistance(path, test) +
    (test.includes(name) ? 0 : 100) +
    (changed.has(test) ? 0 : 50) +
    (shareLanguage(path, test) ? 0 : 200);
  const tests = testFilesFor(command, await codebase.list("RIGHT"));
  const [nearest] = tests.sort((a, b) => distance(a) - distance(b) || a.length - b.length);
  return nearest && `${nearest}\n${(await codebase.read(nearest, "RIGHT")) ?? ""}`;
}
