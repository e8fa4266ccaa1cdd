import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { openCheckout } from "../../adapters/git/checkout.ts";
import { runGit, type Repository } from "../../adapters/git/run.ts";
import { contains } from "../../adapters/inside.ts";
import { ReticleError } from "../../core/error.ts";
import { EXIT } from "../../core/outcome.ts";
import { splitLines } from "../../core/text.ts";
import { fileProblem } from "./files.ts";

const MARKER = "# Added by `reticle init --hook`.";
const KEPT_SUFFIX = ".before-reticle";
const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** Has git review each commit first, and says what it did. */
export async function setUpHook(here: Repository): Promise<string[]> {
  const { repository } = await openCheckout(here);
  const { folder, isShared } = await findHooks(repository);
  const file = join(folder, "pre-commit");
  if (isShared) await runGit(repository, ["config", "--local", "reticle.hook", "true"]);
  try {
    const done = install(file, reviewScript(isShared));
    return [`${done} It stops a commit only if the gate fails, so set failOnSeverity in the settings.`];
  } catch (cause) {
    if (cause instanceof ReticleError) throw cause;
    throw new ReticleError("usage", `Cannot write ${file}: ${fileProblem(cause)}. Check core.hooksPath.`, { cause });
  }
}

async function findHooks(repository: Repository): Promise<{ folder: string; isShared: boolean }> {
  const gitFolder = (await runGit(repository, ["rev-parse", "--path-format=absolute", "--git-common-dir"])).trim();
  const listing = ["config", "--type=path", "--show-scope", "--get-all", "core.hooksPath"];
  // The last value is our own, with which every run of git switches hooks off.
  const [scope, path] =
    splitLines(await runGit(repository, listing))
      .at(-2)
      ?.split("\t") ?? [];
  if (!path) return { folder: join(gitFolder, "hooks"), isShared: false };
  // husky writes its `_` folder anew on each install, and runs the hooks of the folder above.
  const folder = resolve(repository.cwd, path.replace(/(?<=\.husky)\/_\/?$/, ""));
  return { folder, isShared: scope !== "local" && !contains(repository.cwd, folder) };
}

/** An editor's git may have no PATH to speak of, so the script also knows where this copy of reticle is. */
function reviewScript(isShared: boolean): string {
  const [node = "", cli = ""] = process.argv.map(quote);
  const onlyHere = `\n  git config --local reticle.hook >/dev/null || return 0 # Other repositories share this hook.`;
  return `${MARKER}
reticle_review() {${isShared ? onlyHere : ""}
  if command -v reticle >/dev/null; then reticle review --staged
  elif [ -f ${cli} ]; then ${node} ${cli} review --staged
  else return 127; fi
}
reticle_review </dev/null || case $? in
  ${EXIT.gateFailed}) echo "reticle: The gate failed. Fix or dismiss the findings, or commit with --no-verify." >&2; exit 1 ;;
  *) echo "reticle: Warning: the review did not finish, so this commit goes ahead without it." >&2 ;;
esac
`;
}

function install(file: string, script: string): string {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  const text = fs.existsSync(file) ? fs.readFileSync(file, "latin1") : "";
  if (text.includes(MARKER)) return `${file} already runs reticle.`;

  const shebang = /^#!.*\n?/.exec(text)?.[0] ?? "";
  const isShell = shebang === "" ? !text.includes("\0") : /\b(?:ba|da|z)?sh\b.*\n/.test(shebang);
  // Without a shebang it is husky's, which need not be executable. Any other such hook was switched off.
  if (stats?.isFile() && isShell && (stats.mode & 0o100 || !shebang)) {
    // At the top, because the rest may end in `exec` or `exit`.
    fs.writeFileSync(
      file,
      `${shebang}${Buffer.from(script).toString("latin1")}\n${text.slice(shebang.length)}`,
      "latin1",
    );
    return `Added a review of the staged change to ${file}.`;
  }

  const kept = file + KEPT_SUFFIX;
  if (stats && fs.existsSync(kept))
    throw new ReticleError("usage", `${kept} is in the way. Move it, and run this again.`);
  fs.mkdirSync(join(file, ".."), { recursive: true });
  if (stats) fs.renameSync(file, kept);
  const callKept = `[ ! -x "$0${KEPT_SUFFIX}" ] || exec "$0${KEPT_SUFFIX}" "$@"\n`;
  fs.writeFileSync(file, `#!/bin/sh\n${script}${stats ? callKept : ""}`, { mode: 0o755 });
  return `Wrote ${file}, which reviews the staged change${stats ? ` and then runs your hook, now ${kept}` : ""}.`;
}
