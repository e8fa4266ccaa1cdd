import type { FileDiff } from "../../core/change.ts";
import type { Source } from "../../ports/source.ts";
import { splitLines } from "../../core/text.ts";
import { changedLines, isFixture, type Check, type Flaw } from "./check.ts";
import { hasConflictMarker } from "./conflict-marker.ts";
import { newJsonFault } from "./json-syntax.ts";

const DATA_FILE = /\.(?:(jsonc?)|ya?ml)$/i;
const BROKEN_ON_PURPOSE = /(?:^|[/_.-])(?:invalid|malformed|broken|corrupt(?:ed)?|bad|templates?|tmpl)(?:$|[/_.-])/i;

/** GitHub's `${{ … }}` is plain YAML; the others are filled in before any parser sees the file. */
const TEMPLATE_TAG = /(?<!\$)\{\{|\{%|<%|<\?|^\s*[#@](?:if|else|end)|:\s*(?:\$\{?\w|@\w[\w.]*@|%\w+%)/;
const MAX_PARSED_LENGTH = 1_000_000;

export const brokenDataFile: Check = {
  category: "correctness",
  rule: "broken-data-file",
  async run({ files, source }) {
    const flaws: Flaw[] = [];
    for (const file of files.filter(applies)) {
      const flaw = await findFlaw(file, source);
      if (flaw) flaws.push(flaw);
    }
    return flaws;
  },
};

function applies(file: FileDiff): boolean {
  const { path, oldPath = path, status, hunks } = file;
  const extension = DATA_FILE.exec(path)?.[0];
  if (extension === undefined || !oldPath.endsWith(extension) || hunks.length === 0) return false;
  if (status !== "modified" && status !== "renamed") return false;
  return !isFixture(path) && !BROKEN_ON_PURPOSE.test(path) && !hasConflictMarker(file);
}

async function findFlaw(file: FileDiff, source: Source): Promise<Flaw | undefined> {
  const { path, oldPath = path } = file;
  const after = withoutMark(await source.read(path, "head"));
  if (!after?.trim() || after.length > MAX_PARSED_LENGTH) return undefined;

  const readBefore = async (): Promise<string | undefined> => withoutMark(await source.read(oldPath, "base"));
  const format = DATA_FILE.exec(path)?.[1] ? "JSON" : "YAML";
  const newFault = format === "JSON" ? newJsonFault : (await import("./yaml-syntax.ts")).newYamlFault;
  const fault = await newFault({ path, after, readBefore });
  if (!fault || changedLines(file, "+").some(({ text }) => isTemplate(text))) return undefined;

  const line = after.slice(0, Math.min(fault.offset, after.trimEnd().length)).split("\n").length;
  return {
    path,
    startLine: line,
    endLine: line,
    snippet: splitLines(after)[line - 1] ?? "",
    severity: "high",
    title: `This file is no longer valid ${format}`,
    message: `It parsed before the change, and whatever loads it will now fail. The parser stops here: ${fault.problem}.`,
  };
}

function isTemplate(line: string): boolean {
  // A tag inside a string breaks no syntax, so it does not explain the fault.
  return TEMPLATE_TAG.test(line.replace(/"[^"]*"/g, '""'));
}

function withoutMark(text: string | undefined): string | undefined {
  return text?.replace(/^\ufeff/, "");
}
