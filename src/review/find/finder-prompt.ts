import { posix } from "node:path";
import { loadGuidelines } from "../../code/context/guidelines.ts";
import type { Change, FileDiff } from "../../core/change.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import { intentSection, standardsFor } from "../prompt/instructions.ts";
import type { ModelProfile } from "../../ports/model.ts";
import { showPath } from "../../code/diff/render.ts";
import type { Unread } from "../../core/report.ts";
import { fitOutput, needsBriefPrompts, promptRoomBytes, type OutputTokens } from "../prompt/token-limits.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Source } from "../../ports/source.ts";
import { plural } from "../../core/text.ts";
import { byteLength } from "../../core/tokens.ts";
import type { Warning } from "../../core/warning.ts";
import { BRIEF_FIND_SYSTEM } from "./brief-prompt.ts";
import { ADVISORY_INVITATION, FIND_SYSTEM } from "./prompt.ts";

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

/** All that the finder is told besides the code, and the room that this leaves for the code. */
export interface FinderPrompt {
  brief: boolean;
  system: string;
  output: OutputTokens;
  /** The same for every pass. The overview lists the whole change, for passes that see only part of it. */
  shared(options: { overview: boolean }): string;
  /** Instructions and guidelines that apply to these files only. */
  forFiles(files: FileDiff[]): string;
  /** An upper bound on all of the above in one request. */
  bytes: number;
  roomBytes: number;
  warnings: Warning[];
}

interface PromptInput {
  change: Change;
  /** The files to review, most relevant first. */
  files: FileDiff[];
  unread: Map<string, Unread>;
  source: Source;
  settings: Settings;
  model: ModelProfile;
}

export async function prepareFinderPrompt({
  change,
  files,
  unread,
  source,
  settings,
  model,
}: PromptInput): Promise<FinderPrompt> {
  const brief = needsBriefPrompts(model);
  const { system, output: idealOutput, intentBytes, guidelineBytes, overviewBytes } = brief ? BRIEF : FULL;
  const guidelines = await loadGuidelines(source, pathsOf(files), guidelineBytes);

  const standing = joinSections([
    settings.profile === "assertive" ? ADVISORY_INVITATION : "",
    section("The team's coding standards", "standards", settings.codingStandards ?? ""),
    section("The repository's guidelines", "guidelines", guidelines.general),
    intentSection(change, intentBytes),
    section("Also changed, and not shown", "files", fitBytes(listCollapsed(unread), overviewBytes / 3)),
  ]);
  const withOverview = joinSections([
    standing,
    section("The whole change, of which you read a part", "files", listFiles(files, overviewBytes)),
  ]);
  const forFiles = (some: FileDiff[]): string =>
    joinSections([
      section("The team's instructions for these files", "standards", standardsFor(pathsOf(some), settings)),
      section("The repository's guidelines for these files", "guidelines", guidelines.forPaths(pathsOf(some))),
    ]);

  const output = fitOutput(model, idealOutput);
  const bytes = byteLength(system) + byteLength(withOverview) + byteLength(forFiles(files));
  const shared = ({ overview }: { overview: boolean }): string => (overview ? withOverview : standing);
  const roomBytes = promptRoomBytes(model, output) - bytes;
  return { brief, system, output, shared, forFiles, bytes, roomBytes, warnings: guidelines.warnings };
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
