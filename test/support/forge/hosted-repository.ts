import { execFileSync } from "node:child_process";
import { cleanEnvironment, createRepository, scratchFolder } from "../repository.ts";
import { createObjectStore, type TreeEntry } from "./objects.ts";

/** Fixtures that are alike have the same commit ids, so tests share the answers to questions that write nothing. */
const sharedAnswers = new Map<string, Buffer | undefined>();
const SHARED_QUESTIONS = ["diff", "log", "merge-base"];

/**
 * The real git repository behind a forge. `branches` is the truth about its refs, so that a fake's whole state is plain
 * data; what git says about commits is remembered, because it cannot change.
 */
export function createHostedRepository(files, root = scratchFolder(), env = cleanEnvironment()) {
  const git = (...args) => execFileSync("git", args, { cwd: root, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  const store = createObjectStore(root);
  const branches: Record<string, string> = {};
  const trees = new Map<string, TreeEntry[]>();
  const ownAnswers = new Map<string, Buffer | undefined>();

  /** Undefined if git fails. Only for questions about commit ids. */
  const ask = (...args) => {
    const key = args.join("\0");
    const answers = SHARED_QUESTIONS.includes(args[0]) ? sharedAnswers : ownAnswers;
    if (answers.has(key)) return answers.get(key);
    try {
      answers.set(key, execFileSync("git", args, { cwd: root, env, maxBuffer: Infinity, stdio: "pipe" }));
    } catch {
      answers.set(key, undefined);
    }
    return answers.get(key);
  };
  const askText = (...args) => ask(...args)?.toString() ?? "";

  const mergeBase = (one, other) => askText("merge-base", one, other).trim();
  const tree = (sha) => trees.get(sha) ?? splitTree(askText("ls-tree", "-r", "-z", sha));

  const commit = (branch, entries, parents, message) => {
    const id = store.commit(entries, parents, message);
    trees.set(id, entries);
    store.setBranch(branch, id);
    return (branches[branch] = id);
  };
  commit("main", store.edit([], files), [], "Start");

  const move = (branch, ...command) => {
    git("checkout", "--quiet", "--force", "--detach", branches[branch]);
    git(...command);
    branches[branch] = git("rev-parse", "HEAD");
    store.setBranch(branch, branches[branch]);
    return branches[branch];
  };

  return {
    root,
    git,
    branches,
    mergeBase,
    /** A null content deletes the file. A new branch starts at `from`. */
    commit(branch, contents = {}, message = "Change", from = "main") {
      const parent = branches[branch] ?? branches[from];
      return commit(branch, store.edit(tree(parent), contents), [parent], message);
    },
    merge: (branch, other) => move(branch, "merge", "--quiet", "--no-ff", "--no-edit", branches[other]),
    rebase: (branch, onto) => move(branch, "rebase", "--quiet", "--force-rebase", branches[onto]),
    /** Replaces the branch's commits by one, with `contents` changed as well. */
    squash(branch, onto, contents = {}) {
      const head = branches[branch];
      return commit(branch, store.edit(tree(head), contents), [mergeBase(branches[onto], head)], "Rewrite");
    },
    /** What CI checks out: the head merged into the base, on no branch. Undefined if they conflict. */
    testMerge(base, head) {
      const merged = askText("merge-tree", "--write-tree", base, head).trim();
      return merged ? askText("commit-tree", merged, "-p", base, "-p", head, "-m", "Test merge").trim() : undefined;
    },

    /** A branch's name or a commit's id to that id. */
    resolve(ref) {
      if (Object.hasOwn(branches, ref)) return branches[ref];
      if (trees.has(ref)) return ref;
      return /^[0-9a-f]{40}$/.test(ref) && askText("cat-file", "-t", ref) === "commit\n" ? ref : undefined;
    },
    /** Oldest first. */
    commits: (from, to) =>
      askText("log", "--reverse", "-z", "--format=%H %P%n%B", `${from}..${to}`)
        .split("\0")
        .filter(Boolean)
        .map((entry) => {
          const [ids, ...message] = entry.split("\n");
          const [sha, ...parents] = ids.split(" ");
          return { sha, parents, message: message.join("\n").trim() };
        }),
    tree,
    blob: (id) => store.read(id) ?? ask("cat-file", "blob", id)!,
    diffText: (from, to) => askText("diff", "-M", from, to),
    diff: (from, to) => splitDiff(askText("diff", "-M", "--raw", "--patch", "--no-abbrev", "-z", from, to)),

    /** A clone with every branch, or with `only` that commit at depth 1, as CI makes it. */
    clone(only?) {
      const clone = createRepository();
      const wanted = only ? ["--depth=1", root, only] : [root, "+refs/heads/*:refs/remotes/origin/*"];
      clone.git("fetch", "--quiet", "--no-auto-gc", ...wanted);
      clone.git("checkout", "--quiet", "--detach", only ?? branches.main);
      return clone;
    },
  };
}

function splitTree(output): TreeEntry[] {
  return [...output.matchAll(/(\d+) (\w+) (\w+)\t([^\0]+)/g)].map(([, mode, type, sha, path]) => ({
    mode,
    type,
    sha,
    path,
  }));
}

function splitDiff(output) {
  const [raw, text = ""] = output.split("\0\0");
  const sections = text.split(/^diff --git .*\n/m).slice(1);
  const entries = raw.matchAll(/:(\d+) (\d+) \w+ (\w+) (?:(R)\d+\0([^\0]+)|(\w))\0([^\0]+)/g);
  return [...entries].map(([, oldMode, newMode, sha, renamed, oldPath, letter, path], index) => {
    const start = sections[index].search(/^@@ /m);
    const patch = start === -1 ? "" : sections[index].slice(start);
    const count = (marker) => patch.split("\n").filter((line) => line[0] === marker).length;
    const binary = start === -1 && sections[index].includes("Binary files ");
    const header = { path, oldPath: oldPath ?? path, letter: renamed ?? letter, oldMode, newMode, sha };
    return { ...header, binary, patch, additions: count("+"), deletions: count("-") };
  });
}

/** Every line of a patch, with its hunk and its number on each side that has it. */
export function linesInPatch(patch) {
  const lines: { hunk: number; old?: number; new?: number }[] = [];
  let [hunk, oldLine, newLine] = [0, 0, 0];
  for (const line of patch.split("\n")) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (header) [hunk, oldLine, newLine] = [hunk + 1, Number(header[1]), Number(header[2])];
    else if (line[0] === " ") lines.push({ hunk, old: oldLine++, new: newLine++ });
    else if (line[0] === "-") lines.push({ hunk, old: oldLine++ });
    else if (line[0] === "+") lines.push({ hunk, new: newLine++ });
  }
  return lines;
}
