import { resolve } from "node:path";
import type { FileDiff } from "../../core/change.ts";
import type { Warning } from "../../core/warning.ts";
import { textOf } from "../../core/text.ts";
import { asText } from "../../code/diff/as-text.ts";
import { type DiffDocument, parseDiffDocument } from "../../code/diff/parse.ts";
import { BlobReader } from "./blobs.ts";
import { openCheckout } from "./checkout.ts";
import { checkChosen, fromRoot, isChosen, namePaths } from "./chosen-paths.ts";
import { openDiffSource } from "./diff-source.ts";
import type { OpenedChange } from "./git-change.ts";
import { ifGitFails } from "./repository.ts";
import { type Repository, runGit } from "./run.ts";
import type { Snapshot } from "./snapshots.ts";
import { readFromDisk } from "./source-text.ts";
import { takeInventory, workingTreeSnapshot } from "./working-tree.ts";

const EMPTY_WARNING: Warning = {
  code: "empty-diff",
  message: "The given diff is empty, so nothing was reviewed. If you expected changes, check the command that made it.",
};
/** A shorter id could be a guess at some other file's content. */
const MIN_BLOB_ID_LENGTH = 7;

/** Works outside a repository, and without git. */
export async function openDiffFile(
  here: Repository,
  diff: string | Uint8Array,
  paths: string[],
): Promise<OpenedChange> {
  const { files: allFiles, commitMessages, notShown, binaryBlobs } = parseDiffDocument(diff);
  const checkout = await openCheckout(here).catch(ifGitFails(undefined));
  const root = checkout?.repository.cwd ?? resolve(here.cwd);
  const chosen = fromRoot(paths, { cwd: here.cwd, root, prefix: checkout?.prefix ?? "" });
  const listed = allFiles.filter((file) => isChosen(file.path, chosen) || isChosen(file.oldPath, chosen));

  const blobs = new BlobReader(checkout?.repository ?? here);
  const tree = checkout
    ? workingTreeSnapshot(checkout.repository, blobs, await takeInventory(checkout.repository))
    : folderSnapshot(root, allFiles);
  try {
    const { decoded, unknown } = await decodeBinaries(binaryBlobs, tree, checkout?.repository, blobs);
    const { source: reader, mismatched } = await openDiffSource(allFiles, tree, decoded);
    const source = { ...reader, close: () => blobs.close() };
    const files = (await asText(listed, source)).map((file): FileDiff =>
      unknown.includes(file.path) ? { ...file, binary: false, unavailable: "unreadable" } : file,
    );
    const warnings = [
      ...(await checkChosen(chosen, files, source)),
      ...warningsAbout([...mismatched, ...unknown], notShown),
      ...(allFiles.length + notShown.length === 0 ? [EMPTY_WARNING] : []),
    ];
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

/** A diff shows no lines of UTF-16 text, but names its blobs. `unknown`: text files that are not the diff's new side. */
async function decodeBinaries(
  binaries: DiffDocument["binaryBlobs"],
  tree: Snapshot,
  repository: Repository | undefined,
  blobs: BlobReader,
): Promise<{ decoded: Parameters<typeof openDiffSource>[2]; unknown: string[] }> {
  const decoded: Parameters<typeof openDiffSource>[2] = new Map();
  const unknown: string[] = [];
  for (const [path, { oldBlob = "", newBlob }] of binaries) {
    const after = await tree.read(path);
    if (after === undefined || !repository) continue;
    const id = await runGit(repository, ["hash-object", "--", path]).catch(ifGitFails(""));
    const before = oldBlob.length < MIN_BLOB_ID_LENGTH ? undefined : textOf(await blobs.read(oldBlob));
    if (newBlob !== undefined && id.startsWith(newBlob)) decoded.set(path, { before, after });
    else unknown.push(path);
  }
  return { decoded, unknown };
}

/** Outside a repository nothing says which files are private, so only those whose lines the diff shows are read. */
function folderSnapshot(root: string, files: FileDiff[]): Snapshot {
  const showsCode = ({ hunks }: FileDiff): boolean => hunks.some(({ body }) => /^[ +].*\S/m.test(body));
  const shown = new Set(files.filter(showsCode).map(({ path }) => path));
  return {
    read: (path) => Promise.resolve(shown.has(path) ? readFromDisk(root, path) : undefined),
    list: () => Promise.resolve([]),
    links: { read: () => Promise.resolve(undefined), list: () => Promise.resolve([]) },
    search: () => Promise.resolve({ matches: [], complete: false }),
    listUtf16: () => Promise.resolve([]),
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
