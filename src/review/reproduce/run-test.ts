import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { EditedFile } from "../../code/edits.ts";
import { redactText } from "../../code/secrets/redact.ts";
import { languageOf } from "../../code/syntax/languages.ts";
import { messageOf } from "../../core/error.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { TestFile } from "../../core/finding.ts";
import { clip, splitLines } from "../../core/text.ts";
import type { Sandbox, TestRun } from "../../ports/sandbox.ts";

const EXCERPT = { linesBefore: 5, lines: 16, lineLength: 200 };
const MAX_SHOWN_OUTPUT_BYTES = 6000;
const MAX_SHOWN_TEST_BYTES = 8000;

/** The texts are masked. `unclear` is a run that says nothing about the finding. */
export type TestResult = { output: string; excerpt: string } & (
  { result: "passes" | "shows-symptom" } | { result: "unclear"; cause: string }
);

export interface Trial extends Partial<Pick<TestRun, "side" | "signal">> {
  test: TestFile;
  symptom?: string;
  /** Laid over the copy first. */
  fix?: EditedFile[];
}

/** Runs a model's test, and says what the run shows. Never rejects. */
export async function runTest(sandbox: Sandbox, trial: Trial): Promise<TestResult> {
  const { test, symptom = "", side = "head", fix = [], signal } = trial;
  const unclear = (cause: string, output = ""): TestResult => ({
    result: "unclear",
    cause,
    output,
    excerpt: excerpt(splitLines(output), Infinity),
  });
  try {
    const existing = await sandbox.read(test.path, side);
    if ((existing && existing.toString() !== test.content) || fix.some(({ path }) => path === test.path)) {
      return unclear(`${test.path} is taken by a file of the project, so the test needs another name.`);
    }
    const files = [...fix.map(({ path, after }) => ({ path, content: after })), test];
    const ran = await sandbox.run({ side, file: test.path, files, signal });
    const output = await redactText(stripVTControlCharacters(ran.output));
    if (ran.status === "could-not-run") return unclear(await redactText(ran.cause), output);
    if (ran.status === "passed") return { result: "passes", output, excerpt: excerpt(splitLines(output), Infinity) };
    const line = findSymptom(output, symptom, test);
    if (line === undefined) return unclear("The test failed without the expected symptom.", output);
    return { result: "shows-symptom", output, excerpt: excerpt(splitLines(output), line) };
  } catch (error) {
    return unclear(messageOf(error));
  }
}

function excerpt(lines: string[], around: number): string {
  const first = Math.max(0, Math.min(around - EXCERPT.linesBefore, lines.length - EXCERPT.lines));
  const shown = lines.slice(first, first + EXCERPT.lines);
  return shown.map((line) => clip(line.trimEnd(), EXCERPT.lineLength)).join("\n");
}

const squeezed = (text: string): string => text.trim().replace(/\s+/g, " ");
/** What a runner puts round a line of source that it quotes. */
const FRAME = /^>? ?(?:\d+ ?\| ?)?|…$/g;
/** A test's name, and the prints that a runner hides unless the test fails. The control gives other prints away. */
const ALWAYS_PRINTED =
  /\b(?:(?:test|it|describe|suite|Run|print|e?println!|Println|Logf?)\(\s*f?(["'`])(.+?)\1|(?:def|fn|func|class) (\w+))/g;

/** The line of the output where the symptom starts. What only repeats the test's own text does not count. */
export function findSymptom(output: string, symptom: string, test: TestFile): number | undefined {
  const wanted = squeezed(symptom);
  const source = splitLines(test.content)
    .map(squeezed)
    .filter((line) => line.includes(wanted));
  const printed = [...test.content.matchAll(ALWAYS_PRINTED)].map((match) => squeezed(match[2] ?? match[3] ?? ""));
  const echoes = [...source, ...printed, test.path].filter((text) => text.includes(wanted));
  const lines = splitLines(output).map((line) => {
    const bare = squeezed(line).replace(FRAME, "");
    if (source.some((quoted) => quoted.startsWith(bare))) return "";
    return echoes.reduce((rest, echo) => rest.replaceAll(echo, "\0"), squeezed(line));
  });
  const text = lines.map((line) => (line === "" ? "" : `${line} `));
  const at = wanted === "" ? -1 : text.join("").indexOf(wanted);
  let end = 0;
  return at === -1 ? undefined : text.findIndex((line) => (end += line.length) > at);
}

/** Whether a run that passed printed the symptom too, which is then none. */
export function printsAnyway(control: TestResult | undefined, symptom: string, test: TestFile): boolean {
  return control?.result === "passes" && findSymptom(control.output.replace(UNSTEADY, ""), symptom, test) !== undefined;
}

const READS_TEXT = /\b(?:[rR]eadFile\w*|read_(?:text|bytes|to_string)|f?open|include_str!|ParseFile)\(|\b(?:grep|cat) /;
const RUNS_IT =
  /\b(?:(?:import|require)(?!\.)|from|mock|spawn\w*|fork|execPath|executable|include)\b|^\s*(?:\/\/|#|\*)/;
const IMPORTS = /\b(?:from |require\(|import\()["']\./;
const INTROSPECTS = /\bgetsource(?:lines)?\(|\?raw["']|\b(?:open|Path)\([\w.]+\.__file__\)\.read/;

/** Whether a test looks at the text of these source files, which proves nothing about what they do. */
export function searchesSource({ content }: TestFile, paths: string[]): boolean {
  const names = paths.filter((path) => languageOf(path)).map((path) => posix.basename(path));
  const namesSource = (line: string): boolean =>
    names.some((name) => line.split(/[^\w.-]+/).includes(name)) && (READS_TEXT.test(line) || !RUNS_IT.test(line));
  const imported = splitLines(content)
    .filter((line) => IMPORTS.test(line))
    .flatMap((line) => line.match(/\w+/g) ?? []);
  const printsFunction = (name: string): boolean =>
    new RegExp(`\\b${name}(?:\\.\\w+)?\\.toString\\(\\)|\\bString\\(${name}\\)`).test(content);
  return (
    INTROSPECTS.test(content) ||
    imported.some(printsFunction) ||
    (READS_TEXT.test(content) && splitLines(content).some(namesSource))
  );
}

/** Times and addresses, which differ from run to run. With them no request would ever repeat, or be found in a cache. */
const UNSTEADY = /(?<=duration_ms:? )[\d.]+|\b\d[\d.]* ?m?s\b|\b\d\d:\d\d:\d\d\b|\b0x[\da-f]{8,}|(?<=\(node:)\d+/g;

/** For a prompt. */
export function testSections(heading: string, test: TestFile, output: string, maxBytes: number): string {
  const steady = output.replace(UNSTEADY, "…");
  // Some runners put the failure first, and others last.
  const half = Math.ceil(Math.min(MAX_SHOWN_OUTPUT_BYTES, maxBytes / 8) / 2);
  return joinSections([
    section(heading, "test", fitBytes(`${test.path}\n${test.content}`, Math.min(MAX_SHOWN_TEST_BYTES, maxBytes / 6))),
    section("Its output", "output", `${fitBytes(steady.slice(0, -half), half)}${steady.slice(-half)}`),
  ]);
}
