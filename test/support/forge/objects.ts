import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";

export interface TreeEntry {
  mode: string;
  type: string;
  sha: string;
  path: string;
}

/**
 * Starts a repository, and writes commits straight into its object store. Git takes four processes for each, and the tests make
 * hundreds. It is still git that reads, compares, merges and clones them.
 */
export function createObjectStore(root) {
  const objects = new Map<string, Buffer>();
  let commits = 0;

  const writeFile = (path, content) => {
    const file = join(root, ".git", path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  };

  writeFile("HEAD", "ref: refs/heads/main\n");

  const write = (type, content) => {
    const body = Buffer.from(content);
    const object = Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]);
    const id = createHash("sha1").update(object).digest("hex");
    try {
      if (!objects.has(id)) writeFile(`objects/${id.slice(0, 2)}/${id.slice(2)}`, deflateSync(object));
    } catch (error) {
      // Git has written it already, and its files are read-only.
      if (!["EACCES", "EPERM"].includes(error.code)) throw error;
    }
    objects.set(id, body);
    return id;
  };

  /** Sorted by whole path, the entries are in git's order at every depth. */
  const writeTree = (entries: TreeEntry[], folder = "") => {
    const names = new Set(entries.map(({ path }) => /^[^/]+\/?/.exec(path.slice(folder.length))![0]));
    const rows = [...names].flatMap((name) => {
      const path = folder + name;
      const inside = entries.filter((entry) => entry.path.startsWith(path));
      const { mode, sha } = name.endsWith("/") ? { mode: "40000", sha: writeTree(inside, path) } : inside[0];
      return [Buffer.from(`${mode} ${name.replace("/", "")}\0`), Buffer.from(sha, "hex")];
    });
    return write("tree", Buffer.concat(rows));
  };

  return {
    read: (id) => objects.get(id),
    setBranch: (branch, id) => writeFile(`refs/heads/${branch}`, `${id}\n`),

    /** `tree` with `contents` changed. Null deletes a file, and `{ linkTo }` makes a symlink. */
    edit(tree: TreeEntry[], contents): TreeEntry[] {
      const changed = Object.entries<any>(contents).flatMap(([path, content]) => {
        const mode = content?.linkTo ? "120000" : "100644";
        return content === null ? [] : [{ mode, type: "blob", sha: write("blob", content.linkTo ?? content), path }];
      });
      const entries = [...tree.filter(({ path }) => !Object.hasOwn(contents, path)), ...changed];
      return entries.sort((a, b) => Buffer.compare(Buffer.from(a.path), Buffer.from(b.path)));
    },

    commit(tree: TreeEntry[], parents: string[], message) {
      const signature = `Test <test@example.com> ${1_700_000_000 + commits++} +0000`;
      const header = [`tree ${writeTree(tree)}`, ...parents.map((parent) => `parent ${parent}`)];
      return write("commit", [...header, `author ${signature}`, `committer ${signature}`, "", message, ""].join("\n"));
    },
  };
}
