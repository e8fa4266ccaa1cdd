import { resolve } from "node:path";
import type { FileDiff } from "../../core/change.ts";
import type { Warning } from "../../core/warning.ts";
import { parseDiffDocument } from "../../code/diff/parse.ts";
import { BlobReader } from "./blobs.ts";
import { openCheckout } from "./checkout.ts";
import { checkChosen, fromRoot, isChosen, namePaths } from "./chosen-paths.ts";
import { openDiffSource } from "./diff-source.ts";
import type { OpenedChange } from "./git-change.ts";
import { ifGitFails } from "./repository.ts";
import type { Repository } from "./run.ts";
import type { Snapshot } from "./snapshots.ts";
import { readFromDisk } from "./source-text.ts";
import { takeInventory, workingTreeSnapshot } from "./working-tree.ts";

/** Works outside a repository, and without git. */
export async function openDiffFile(
  here: Repository,
  diff: string | Uint8Array,
  paths: string[],
): Promise<OpenedChange> {
  const { files: allFiles, commitMessages, notShown } = parseDiffDocument(diff);
  const checkout = await openCheckout(here).catch(ifGitFails(undefined));
  const root = checkout?.repository.cwd ?? resolve(here.cwd);
  const chosen = fromRoot(paths, { cwd: here.cwd, root, prefix: checkout?.prefix ?? "" });
  const files = allFiles.filter((file) => isChosen(file.path, chosen) || isChosen(file.oldPath, chosen));

  const blobs = new BlobReader(checkout?.repository ?? here);
  const tree = checkout
    ? workingTreeSnapshot(checkout.repository, blobs, await takeInventory(checkout.repository))
    : folderSnapshot(root, allFiles);
  try {
    const { source: reader, mismatched } = await openDiffSource(allFiles, tree);
    const source = { ...reader, close: () => blobs.close() };
    const warnings = [...(await checkChosen(chosen, files, source)), ...warningsAbout(mismatched, notShown)];
    return {
      change: { base: null, head: null, label: "the given diff", commitMessages, files, warnings },
      source,
      root,
    };
  } catch (error) {
    await blobs.close();
    throw error;
  }
}

/** Outside a repository nothing says which files are private, so only those whose lines the diff shows are read. */
function folderSnapshot(root: string, files: FileDiff[]): Snapshot {
  const showsCode = ({ hunks }: FileDiff): boolean => hunks.some(({ body }) => /^[ +].*\S/m.test(body));
  const shown = new Set(files.filter(showsCode).map(({ path }) => path));
  return {
    read: (path) => Promise.resolve(shown.has(path) ? readFromDisk(root, path) : undefined),
    list: () => Promise.resolve([]),
    search: () => Promise.resolve({ matches: [], complete: false }),
  };
}

function warningsAbout(mismatched: string[], notShown: string[]): Warning[] {
  const warnings: Warning[] = [];
  if (mismatched.length > 0) {
    warnings.push({
      code: "diff-mismatch",
      message: `The working tree does not match the diff for ${namePaths(mismatched)}, so no context was taken from there. Apply the diff first for a better review.`,
    });
  }
  if (notShown.length > 0) {
    warnings.push({
      code: "not-in-diff",
      message: `The diff mentions ${namePaths(notShown)} without showing the change. Make it with \`diff -ruN\` or \`git diff --submodule=short\`.`,
    });
  }
  return warnings;
}
