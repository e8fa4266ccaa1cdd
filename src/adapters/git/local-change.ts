import type { Change, ChangeOptions } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Source } from "../../ports/source.ts";
import { asTextSource } from "../../code/diff/as-text.ts";
import { openDiffFile } from "./diff-file.ts";
import { openGitChange } from "./git-change.ts";
import type { Repository } from "./run.ts";

/** Reads the change that the options choose. The caller closes `source`. */
export async function openLocalChange(
  options: ChangeOptions & Repository,
): Promise<{ change: Change; source: Source; root: string }> {
  refuseContradictions(options);
  const { cwd, env, signal, diff, paths = [], title = "", description = "" } = options;
  const here = { cwd, env, signal };
  const opened = await (diff === undefined ? openGitChange(here, options) : openDiffFile(here, diff, paths));
  const source = asTextSource(opened.source, opened.change.files);
  return { ...opened, source, change: { ...opened.change, since: null, title, description } };
}

function refuseContradictions({ base, head, uncommitted, staged, diff }: ChangeOptions): void {
  const ways = Object.entries({
    [base === undefined ? "--head" : "--base"]: base !== undefined || head !== undefined,
    "--uncommitted": uncommitted,
    "--staged": staged,
    "--diff": diff !== undefined,
  }).flatMap(([flag, given]) => (given ? [flag] : []));
  if (ways.length > 1) {
    throw new ReticleError("usage", `${ways.join(" and ")} choose different changes. Use only one of them.`);
  }
}
