// Makes the commit that workflows use: HEAD with the Action's bundle added, under the tag vVERSION.
// No branch, index or working file changes, so main never holds a bundle. Nothing is pushed.
//   node scripts/release.mjs
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle, ROOT } from "./bundle.mjs";

const BUNDLE_FOLDER = "dist/action";

const git = (args, { cwd = ROOT, env = {} } = {}) =>
  execFileSync("git", args, { cwd, env: { ...process.env, ...env }, encoding: "utf8" }).trim();

function refuse(message) {
  console.error(message);
  process.exit(1);
}

const tag = `v${JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version}`;
if (git(["tag", "--list", tag]))
  refuse(`The tag ${tag} exists, and tags never move. Raise the version in package.json.`);
if (git(["status", "--porcelain"])) refuse("The bundle would hold changes that are not committed. Commit them first.");

const scratch = mkdtempSync(join(tmpdir(), "reticle-release-"));
try {
  const tree = join(scratch, "tree");
  await bundle({ entryPoints: { main: "src/entry/action/main.ts" }, outdir: join(tree, BUNDLE_FOLDER) });

  const env = {
    GIT_DIR: git(["rev-parse", "--absolute-git-dir"]),
    GIT_WORK_TREE: tree,
    GIT_INDEX_FILE: join(scratch, "index"),
  };
  const apart = (...args) => git(args, { cwd: tree, env });
  apart("read-tree", "HEAD");
  apart("add", "--force", BUNDLE_FOLDER);
  const commit = git(["commit-tree", apart("write-tree"), "-p", "HEAD", "-m", `Release ${tag}`]);
  git(["tag", "--annotate", "--message", `reticle ${tag}`, tag, commit]);
  console.log(`Tagged ${commit.slice(0, 7)} as ${tag}. Publish it with: git push origin ${tag}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
