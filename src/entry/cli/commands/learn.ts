import { realpath } from "node:fs/promises";
import { posix, relative, sep } from "node:path";
import { Option } from "commander";
import { ReticleError } from "../../../core/error.ts";
import { describeLearning, isFact } from "../../../settings/learnings.ts";
import type { Learning } from "../../../settings/settings.ts";
import { plural } from "../../../core/text.ts";
import { inertTerminal, oneLine } from "../../../report/inert.ts";
import { declareCommand, type Context, type Subcommand } from "../command.ts";

const ID_LENGTH = 12;

interface LearnFlags {
  path?: string;
  fact?: true;
  list?: true;
  forget?: true;
  fromForge?: true;
}

export const learn: Subcommand<LearnFlags> = {
  declare: () =>
    declareCommand("learn", "Teach a fact about the codebase, or a phrase to suppress", [
      ['reticle learn --fact "Our gateway enforces a timeout on every request"', "Hide what this fact covers"],
      ['reticle learn "missing timeout"', "Never report this again"],
      ['reticle learn "hard-coded password" --path "test/**"', "Only in some files"],
      ['reticle learn --forget "missing timeout"', "Report it again"],
      ["reticle learn --from-forge", "Learn from what was dismissed on merged pull requests"],
    ])
      .argument("[phrase...]", "matched, in any case, against a finding's title, message and rule")
      .addOption(
        new Option("--fact", "the words are a fact for the model to weigh, not a phrase to match").conflicts([
          "list",
          "fromForge",
        ]),
      )
      .option("--path <glob>", "only for files that match")
      .option("--forget", "remove the phrase or fact")
      .addOption(new Option("--list", "print what has been learned").conflicts(["path", "forget", "fromForge"]))
      .addOption(
        new Option("--from-forge", "add the findings that your team dismissed, and its reasons").conflicts([
          "path",
          "forget",
        ]),
      ),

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
    const found = await readForgeLearnings(context, ({ message }) =>
      context.stderr.write(`${inertTerminal(`Warning: ${message}`)}\n`),
    );
    const added = await addLearnings(project, found);
    const count = (facts: boolean, noun: string): string => {
      const [all, fresh] = [found, added].map((list) => list.filter((each) => isFact(each) === facts).length);
      return `Found ${plural(all ?? 0, noun)} on merged pull requests, ${fresh} of them new.`;
    };
    const totals = [count(false, "dismissed finding"), ...(found.some(isFact) ? [count(true, "reason")] : [])];
    return [...added.map((learning) => `Learned ${describe(learning)}`), ...totals];
  }

  const path = flags.path && (await fromRoot(flags.path, project.root, context.cwd));
  await assertUsable(phrase, path);
  const learning: Learning = flags.fact ? { fact: phrase, path } : { phrase, path };
  if (flags.forget) {
    const forgotten = await forgetLearnings(project, phrase, path);
    if (forgotten.length > 0) return forgotten.map((entry) => `Forgot ${describe(entry)}`);
    throw new ReticleError("usage", `${describe(learning)} has not been learned. See \`reticle learn --list\`.`);
  }
  await assertNoId(phrase, context);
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

async function assertUsable(phrase: string, path: string | undefined): Promise<void> {
  if (phrase === "") {
    throw new ReticleError(
      "usage",
      'A blank phrase would match every finding. Give one: reticle learn "missing timeout"',
    );
  }
  const problem = path !== undefined && (await import("../../../settings/glob-problem.ts")).globProblem(path);
  if (problem) throw new ReticleError("usage", `--path ${problem}.`);
}

/** An id is in no finding's words, so as a phrase it would hide nothing, and seem to have worked. */
async function assertNoId(words: string, context: Context): Promise<void> {
  const [, word] = /^\W?([0-9a-f]{4,12})\W?(?: |$)/.exec(words.toLowerCase()) ?? [];
  if (word === undefined) return;
  const { openRemembered } = await import("../../run/remembered.ts");
  const known = await openRemembered(context).then(
    ({ findings }) => findings.find(({ finding }) => finding.id.startsWith(word))?.finding,
    // Outside a repository nothing is remembered.
    () => undefined,
  );
  if (!known && word.length < ID_LENGTH) return;
  throw new ReticleError(
    "usage",
    `${word} is a finding's id${known ? ` ("${known.title}")` : ""}, so nothing was learned. ` +
      `Close that finding with \`reticle dismiss ${word} REASON\`, or teach the reason with \`reticle learn --fact REASON\`.`,
  );
}

function describe(learning: Learning): string {
  return `${isFact(learning) ? "fact " : ""}${describeLearning(learning)}`;
}
