import { realpath } from "node:fs/promises";
import { posix, relative, sep } from "node:path";
import { Option } from "commander";
import { ReticleError } from "../../../core/error.ts";
import type { Learning } from "../../../settings/settings.ts";
import { plural } from "../../../core/text.ts";
import { inertTerminal, oneLine } from "../../../report/inert.ts";
import { declareCommand, type Context, type Subcommand } from "../command.ts";

interface LearnFlags {
  path?: string;
  list?: true;
  forget?: true;
  fromForge?: true;
}

export const learn: Subcommand<LearnFlags> = {
  declare: () =>
    declareCommand("learn", "Suppress findings that contain a phrase", [
      ['reticle learn "missing timeout"', "Never report this again"],
      ['reticle learn "hard-coded password" --path "test/**"', "Only in some files"],
      ['reticle learn --forget "missing timeout"', "Report it again"],
      ["reticle learn --from-forge", "Learn from what was dismissed on merged pull requests"],
    ])
      .argument("[phrase...]", "matched, in any case, against a finding's title, message and rule")
      .option("--path <glob>", "only for files that match")
      .option("--forget", "remove the phrase")
      .addOption(new Option("--list", "print what has been learned").conflicts(["path", "forget", "fromForge"]))
      .addOption(new Option("--from-forge", "add the findings that your team dismissed").conflicts(["path", "forget"])),

  async run(flags, words, context) {
    if ((flags.list || flags.fromForge) && words.length > 0) {
      throw new ReticleError(
        "usage",
        `${flags.list ? "--list" : "--from-forge"} takes no phrase. Leave one of them out.`,
      );
    }
    const lines = await perform(flags, words.join(" ").trim(), context);
    context.stdout.write(lines.map((line) => `${inertTerminal(oneLine(line))}\n`).join(""));
    return 0;
  },
};

/** Resolves to the lines to print. */
async function perform(flags: LearnFlags, phrase: string, context: Context): Promise<string[]> {
  const { addLearnings, forgetLearnings, listLearnings } = await import("../learnings-store.ts");
  const project = await (await import("../../run/settings.ts")).openProject(context);

  if (flags.list) {
    const learnings = await listLearnings(project);
    return learnings.length > 0 ? learnings.map(describe) : ["Nothing has been learned yet."];
  }
  if (flags.fromForge) {
    const { readForgeLearnings } = await import("../../run/forge-learnings.ts");
    const found = await readForgeLearnings(context);
    const added = await addLearnings(project, found);
    const total = `Found ${plural(found.length, "dismissed finding")} on merged pull requests, ${added.length} of them new.`;
    return [...added.map((learning) => `Learned ${describe(learning)}`), total];
  }

  const learning = await checkedLearning(phrase, flags.path && (await fromRoot(flags.path, project.root, context.cwd)));
  if (flags.forget) {
    const forgotten = await forgetLearnings(project, learning);
    if (forgotten.length > 0) return forgotten.map((entry) => `Forgot ${describe(entry)}`);
    throw new ReticleError("usage", `${describe(learning)} has not been learned. See \`reticle learn --list\`.`);
  }
  const added = await addLearnings(project, [learning]);
  return added.length > 0
    ? [`Learned ${describe(learning)}. Commit .reticle/learnings.json to share it.`]
    : [`${describe(learning)} was already learned.`];
}

/** Globs start at the root, but `./` and `../` can only mean the folder in which the user stands. */
async function fromRoot(glob: string, root: string, cwd: string): Promise<string> {
  if (!/^\.\.?(\/|$)/.test(glob)) return glob;
  const { globForPath } = await import("../../../core/glob.ts");
  const folder = relative(await realpath(root), await realpath(cwd)).replaceAll(sep, "/");
  const joined = posix.join(globForPath(folder).slice(1), glob);
  if (/^\.\.(\/|$)/.test(joined))
    throw new ReticleError("usage", `--path ${glob} is outside the repository. Name a path within it.`);
  return /^\.\/?$/.test(joined) ? "**" : `/${joined}`;
}

async function checkedLearning(phrase: string, path: string | undefined): Promise<Learning> {
  if (phrase === "") {
    throw new ReticleError(
      "usage",
      'A blank phrase would match every finding. Give one: reticle learn "missing timeout"',
    );
  }
  const problem = path !== undefined && (await import("../../../settings/glob-problem.ts")).globProblem(path);
  if (problem) throw new ReticleError("usage", `--path ${problem}.`);
  return { phrase, path };
}

function describe({ phrase, path, rule, source }: Learning): string {
  return [`"${phrase}"`, path && `in ${path}`, rule && `for ${rule}`, source && `(${source})`]
    .filter(Boolean)
    .join(" ");
}
