import { basename } from "node:path";
import { DEFAULT_SETTINGS } from "../../../settings/settings.ts";
import type { Repository } from "../../../adapters/git/run.ts";
import { triage } from "../../../review/triage/triage.ts";
import { openCase, withSource, type BenchCase, type CaseSource, type Commits } from "../case.ts";
import { draw, shuffled } from "../chance.ts";
import { plantIn } from "../plant/plant.ts";
import { caseIdOf, readHistory } from "./history.ts";
import { openScratch, type Scratch } from "./scratch.ts";

const RECENT_COMMITS = 500;
const CONTROL_SHARE = 0.25;

/** Recent commits, most of them with one planted defect. */
export async function openSeeded(repository: Repository, seed: string): Promise<CaseSource> {
  const commits = await readHistory(repository, RECENT_COMMITS);
  const scratch = await openScratch(repository);
  const repo = basename(repository.cwd);
  return {
    description: `Defects planted in commits of ${repo}, with the seed ${seed}.`,
    offers: shuffled(commits, seed, ({ id }) => id).map((commit) => {
      const { id: head, parent: base } = commit;
      const id = caseIdOf(commit);
      return { id, open: () => seedCase({ id, repo }, { repository, base, head }, scratch, `${seed} ${head}`) };
    }),
    whenEmpty:
      "No recent commit adds code in which a defect can be planted. Fetch more history, or use --source manifest.",
    close: () => scratch.remove(),
  };
}

async function seedCase(
  names: Pick<BenchCase, "id" | "repo">,
  commits: Commits,
  scratch: Scratch,
  seed: string,
): Promise<BenchCase | undefined> {
  const original = await openCase({ ...names, bugs: [] }, commits);
  const planted = await withSource(original, async (source) => {
    const { kept } = await triage(original.change.files, DEFAULT_SETTINGS, source);
    return plantIn(kept, source, seed);
  });
  if (!planted) return undefined;

  const { bug, sound, faulty } = planted;
  const tree = await scratch.replaceFile(commits.head, bug.path, { from: sound, to: faulty });
  if (tree === undefined) return undefined;
  const seeded = await openCase(
    { ...names, bugs: [bug] },
    { ...commits, planted: { repository: scratch.repository, tree } },
  );
  // The defect may undo the commit's own edit, and then the diff does not show it.
  const added = seeded.change.files.find(({ path }) => path === bug.path)?.addedRanges ?? [];
  if (!added.some(([first, last]) => first <= bug.endLine && last >= bug.startLine)) return undefined;
  // Drawn last, so that controls too are commits that could be planted, and the two groups differ in nothing else.
  return draw(seed, "control") < CONTROL_SHARE ? original : seeded;
}
