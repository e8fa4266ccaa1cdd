import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";

const CODE = /\.(?:[ch]|go|py|rs|java|rb|m?js|tsx?)$/;

export function git(cwd, args, input) {
  return execFileSync("git", args, { cwd, input, encoding: "utf8", maxBuffer: Infinity });
}

/** A repository of two commits: `files` TypeScript files, in each of which `changedFunctions` functions change. */
export function generateRepository(folder, { files, functions, changedFunctions }) {
  mkdirSync(folder, { recursive: true });
  git(folder, ["init", "--quiet", "--initial-branch=main"]);
  for (const version of [0, 1]) {
    const stream = [
      `commit refs/heads/main\ncommitter Bench <bench@example.com> ${version} +0000\ndata 7\nStep ${version}\n`,
    ];
    if (version > 0) stream.push("from refs/heads/main^0\n");
    for (let file = 0; file < files; file++) {
      const code = Array.from({ length: functions }, (_, index) =>
        sampleFunction(file, index, index < changedFunctions ? version : 0),
      ).join("");
      stream.push(`M 100644 inline packages/p${file % 40}/src/module${file}.ts\ndata ${code.length}\n${code}\n`);
    }
    git(folder, ["fast-import", "--quiet"], stream.join(""));
  }
  return folder;
}

function sampleFunction(file, index, version) {
  return `export function total${file}x${index}(orders: Order[], rate: number): number {
  const open = orders.filter((order) => order.state === "open" && order.size > ${index + version});
  const sum = open.reduce((result, order) => result + order.price * order.size, ${version});
  return Math.round(sum * rate) + ${file};
}

`;
}

/** Of the last thousand commits that change mostly code, the newest of those nearest to `count` files. */
export function commitOfAbout(count, folder) {
  const log = git(folder, ["log", "--no-merges", "--min-parents=1", "-1000", "--format=%x00%h", "--name-only"]);
  const [[head, ...paths]] = log
    .split("\0")
    .slice(1)
    .map((entry) => entry.trim().split(/\n+/))
    .filter(([, ...changed]) => changed.filter((path) => CODE.test(path)).length > changed.length / 2)
    .sort((a, b) => Math.abs(a.length - 1 - count) - Math.abs(b.length - 1 - count));
  return { head, files: paths.length };
}
