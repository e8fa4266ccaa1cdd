import { posix } from "node:path";
import { loadGuidelines, type Guidelines } from "../../code/context/guidelines.ts";
import { showPath } from "../../code/diff/render.ts";
import type { Change, FileDiff } from "../../core/change.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { Unread } from "../../core/report.ts";
import { plural } from "../../core/text.ts";
import { byteLength } from "../../core/tokens.ts";
import type { Source } from "../../ports/source.ts";
import { finderRole, type Settings } from "../../settings/settings.ts";
import { totalBytes, type Pass } from "../plan/pass.ts";
import { fileRules, intentSection, issuesSection, languageNotice, teamRules } from "../prompt/instructions.ts";
import { fitOutput, needsBriefPrompts, promptRoomBytes } from "../prompt/token-limits.ts";
import { thinkingTokens, type ExpectedCalls, type Task, type TaskModels } from "../task.ts";
import { ADVISORY_INVITATION, BRIEF_FIND_SYSTEM, FIND_SYSTEM } from "./prompt.ts";
import type { FinderReply } from "./reply.ts";

const FULL = {
  system: FIND_SYSTEM,
  // Thinking counts as output, and a reply that is cut off is wasted.
  output: { wanted: 32_000, floor: 4000 },
  intentBytes: 3500,
  guidelineBytes: 16_000,
  overviewBytes: 3000,
};
const BRIEF: typeof FULL = {
  system: BRIEF_FIND_SYSTEM,
  output: { wanted: 1500, floor: 600 },
  intentBytes: 500,
  guidelineBytes: 1000,
  overviewBytes: 400,
};

/** The diff may fill this much of the free bytes; the rest is kept for context. */
const DIFF_SHARE = 0.85;
/** Headings, fences and the notes between rounds. */
const FRAME_BYTES = 600;
// Studies of review models agree that the enclosing function helps and that whole files hurt.
const CONTEXT = { baseBytes: 16_000, perDiffByte: 0.5, maxBytes: 60_000 };
const BRIEF_CONTEXT: typeof CONTEXT = { baseBytes: 2500, perDiffByte: 0.33, maxBytes: 60_000 };

const TYPICAL = { firstCandidateDiffBytes: 2000, outputTokens: 500, tokensACandidate: 600, lookupBytes: 12_000 };

/** All that the finder is told besides the code, and how much code fits beside it. */
export interface FinderTask extends Task<FinderReply> {
  guidelines: Guidelines;
  /** The same for every pass. The overview lists the whole change, for passes that see only part of it. */
  shared(options: { overview: boolean }): string;
  /** Instructions and guidelines that apply to these files only. */
  forFiles(files: FileDiff[]): string;
  maxDiffBytes: number;
  /** What is left of the window beside this much code. */
  spareBytes(codeBytes: number): number;
  contextBytes(diffBytes: number): number;
  /** How often it may ask for code before it answers. */
  lookupRounds: number;
  expect(pass: Pass): ExpectedCalls[];
}

interface Input {
  change: Change;
  /** The files to review, most relevant first. */
  files: FileDiff[];
  unread: Map<string, Unread>;
  source: Source;
  settings: Settings;
  profiles: TaskModels;
}

export async function finderTask(input: Input): Promise<FinderTask> {
  const { files, source, settings, profiles } = input;
  const role = finderRole(settings);
  const model = profiles[role];
  const brief = needsBriefPrompts(model);
  const sizes = brief ? BRIEF : FULL;
  const guidelines = await loadGuidelines(source, pathsOf(files), sizes.guidelineBytes);
  const shared = sharedText(input, guidelines, sizes);
  const forFiles = (some: FileDiff[]): string => fileRules(pathsOf(some), settings, guidelines);

  const output = fitOutput(model, sizes.output);
  const textBytes = byteLength(shared({ overview: true })) + byteLength(forFiles(files));
  const freeBytes = promptRoomBytes(model, output) - byteLength(sizes.system) - textBytes - FRAME_BYTES;
  const spareBytes = (codeBytes: number): number => Math.max(0, freeBytes - codeBytes);
  const { baseBytes, perDiffByte, maxBytes } = brief ? BRIEF_CONTEXT : CONTEXT;
  const lookupRounds = brief && !settings.thorough ? 0 : (model.maxLookupRounds ?? 2);
  const task: FinderTask = {
    role,
    model,
    system: sizes.system,
    output,
    format: async () => (await import("./reply.ts")).finderFormat({ brief, mayLookUp: lookupRounds > 0 }),
    stopsEarly: true,
    guidelines,
    shared,
    forFiles,
    maxDiffBytes: Math.floor(freeBytes * DIFF_SHARE),
    spareBytes,
    contextBytes: (bytes) => Math.floor(Math.min(maxBytes, baseBytes + bytes * perDiffByte, spareBytes(bytes) / 2)),
    lookupRounds,
    expect: (pass) => expectCalls(task, pass, textBytes, input),
  };
  return task;
}

/** On real commits, four times the diff gives about twice the candidates. */
export function candidatesIn(pass: Pass): number {
  return Math.sqrt(totalBytes(pass.pieces) / TYPICAL.firstCandidateDiffBytes);
}

/** The first call, and those that follow its lookups or take a second look, which find the pass in the cache. */
function expectCalls(task: FinderTask, pass: Pass, textBytes: number, { profiles, settings }: Input): ExpectedCalls[] {
  const diffBytes = totalBytes(pass.pieces);
  // Most functions are short, so a small change leaves most of its allowance unused.
  const inputBytes = textBytes + diffBytes + Math.min(task.contextBytes(diffBytes), 2 * diffBytes);
  const outputTokens = TYPICAL.outputTokens + thinkingTokens(profiles, settings);
  const candidates = candidatesIn(pass);
  const later = (task.lookupRounds > 0 ? Math.min(1, candidates) : 0) + Number(settings.thorough);
  return [
    { task, count: 1, inputBytes, outputTokens: outputTokens + candidates * TYPICAL.tokensACandidate },
    { task, count: later, inputBytes: inputBytes + TYPICAL.lookupBytes, cachedBytes: inputBytes, outputTokens },
  ];
}

function sharedText(
  { change, files, unread, settings }: Input,
  guidelines: Guidelines,
  { intentBytes, overviewBytes }: typeof FULL,
): FinderTask["shared"] {
  const standing = joinSections([
    settings.profile === "assertive" ? ADVISORY_INVITATION : "",
    languageNotice(settings),
    teamRules(settings, guidelines),
    intentSection(change, intentBytes),
    issuesSection(change, 2 * intentBytes),
    section(
      "A maintainer asks you to look hardest at this; report other defects too",
      "focus",
      fitBytes(change.focus ?? "", intentBytes),
    ),
    section("Also changed, and not shown", "files", fitBytes(listCollapsed(unread), overviewBytes / 3)),
  ]);
  const whole = section("The whole change, of which you read a part", "files", listFiles(files, overviewBytes));
  return ({ overview }) => (overview ? joinSections([standing, whole]) : standing);
}

function pathsOf(files: FileDiff[]): string[] {
  return files.map((file) => file.path);
}

/** That a lockfile or generated code changed too is worth a line. What the user filtered out is not mentioned. */
function listCollapsed(unread: Map<string, Unread>): string {
  return [...unread]
    .filter(([, { reason }]) => reason !== "filtered" && reason !== "secret-file")
    .map(([path, { reason }]) => `${showPath(path)} (${reason})`)
    .join("\n");
}

/** File by file if that fits, else folder by folder, so that its cost to each pass is bounded. */
function listFiles(files: FileDiff[], maxBytes: number): string {
  const byFile = files.map((file) => `${showPath(file.path)} +${file.additions} -${file.deletions}`).join("\n");
  if (byteLength(byFile) <= maxBytes) return byFile;

  const counts = new Map<string, number>();
  for (const folder of files.map((file) => posix.dirname(file.path))) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const byFolder = [...counts].map(([folder, count]) => `${showPath(folder)}/ (${plural(count, "file")})`);
  return fitBytes(byFolder.join("\n"), maxBytes);
}
