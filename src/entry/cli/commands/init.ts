import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { findFirst, findSettingsFile, isLupeFile, type ReadFile } from "../../../settings/files.ts";
import { ReticleError } from "../../../core/error.ts";
import { VERSION } from "../../../core/version.ts";
import { inertTerminal } from "../../../report/inert.ts";
import { declareCommand, type Context, type Subcommand } from "../command.ts";
import { codeOf, fileProblem, makeFolderInside } from "../files.ts";

const SETTINGS_PATH = ".reticle.yaml";
const WORKFLOW_PATH = ".github/workflows/reticle.yml";

const SETTINGS_TEXT = `# Settings for reticle. \`reticle check\` lists every key, with its value.
# API keys never go here: they come from the environment.

# The most that one review may cost, in US dollars.
maxCostUsd: 2

# Exit 1 when a finding is this serious, or worse.
# failOnSeverity: high
`;
const REPRODUCE_TEXT = `
# How \`reticle review --reproduce\` runs one test file. Try it with \`reticle check --reproduce\`.
reproduce:
  command: `;
const FILTERS_HINT = `
# Leave files out. Lockfiles, generated and vendored code already are.
# pathFilters:
#   - "!docs/**"
`;

export const init: Subcommand<{ workflow?: true; agent?: true; hook?: true }> = {
  declare: () =>
    declareCommand("init", "Write a short settings file with a cost cap; overwrites nothing", [
      ["reticle init", `Write ${SETTINGS_PATH}`],
      ["reticle init --workflow", "Also review every pull request on GitHub"],
      ["reticle init --agent", "Let Claude Code, Codex and Cursor review their work, with no key"],
      ["reticle init --hook", "Review each commit before it is made"],
    ])
      .option("--workflow", `also write ${WORKFLOW_PATH}`)
      .option("--agent", "add a skill and the MCP server for coding agents")
      .option("--hook", "add a pre-commit hook, which blocks only for a failed gate"),

  async run({ workflow, agent, hook }, _operands, context) {
    const { openProject } = await import("../../run/settings.ts");
    const { root, read } = await openProject(context);
    const wrote: string[] = [];
    const kept: string[] = [];
    const finish = (): number => {
      context.stdout.write(inertTerminal(`${[...kept, ...wrote].join("\n")}\n`));
      return 0;
    };

    if (hook) wrote.push(...(await (await import("../init-hook.ts")).setUpHook(context)));
    if (agent) wrote.push(...(await (await import("../init-agent.ts")).setUpAgents({ root, read })));
    if ((agent || hook) && !workflow) return finish();

    const existing = (await findSettingsFile(read))?.name;
    if (existing && isLupeFile(existing)) {
      kept.push(`${existing} works as it is, and a ${SETTINGS_PATH} would hide it.`);
    } else {
      const first = existing
        ? undefined
        : await firstSettings(
            read,
            await (await import("../../run/sandbox.ts")).proposeCommand({ root, read }, context),
          );
      if (first && (await create(root, SETTINGS_PATH, first.yaml)))
        wrote.push(...first.notes, `Wrote ${SETTINGS_PATH}. Next, try \`reticle plan\`.`);
      else kept.push(`${existing ?? SETTINGS_PATH} already exists.`);
    }

    if (workflow) {
      const { text, step } = await firstWorkflow(context);
      if (!(await create(root, WORKFLOW_PATH, text))) kept.push(`${WORKFLOW_PATH} already exists.`);
      else wrote.push(`Wrote ${WORKFLOW_PATH}. Add the key that it names to the repository's Actions secrets.`, step);
    }

    if (wrote.length === 0)
      throw new ReticleError("usage", `${kept.join(" ")} Nothing was written; edit what is there.`);
    return finish();
  },
};

async function firstSettings(read: ReadFile, command: string | undefined): Promise<{ yaml: string; notes: string[] }> {
  const theirs = await findFirst(read, [".coderabbit.yaml", ".coderabbit.yml"]);
  const taken = theirs && (await import("../../../settings/coderabbit.ts")).fromCodeRabbit(theirs);
  const reproduce = command ? `${REPRODUCE_TEXT}${JSON.stringify(command)}\n` : "";
  return { yaml: SETTINGS_TEXT + reproduce + (taken?.yaml || FILTERS_HINT), notes: taken?.notes ?? [] };
}

/** The Action is taken from the GitHub repository whose clone this command was built in, if there is one. */
async function firstWorkflow({ env }: Context): Promise<{ text: string; step: string }> {
  const { WORKFLOW_TEXT, workflowUsing } = await import("../../action/workflow.ts");
  const { readOrigin } = await import("../../../adapters/git/remote.ts");
  const clone = fileURLToPath(new URL("..", import.meta.url));
  const isClone = [".git", "reticle.schema.json"].every((name) => existsSync(join(clone, name)));
  const origin = isClone ? await readOrigin({ cwd: clone, env }) : undefined;
  const repository = origin?.hostname === "github.com" && /^\/([\w.-]+\/[\w.-]+)$/.exec(origin.path)?.[1];
  const tag = `the tag v${VERSION}, which \`npm run release\` makes`;
  return repository
    ? { text: workflowUsing(repository), step: `It runs the Action of ${repository}. That needs ${tag}.` }
    : { text: WORKFLOW_TEXT, step: `In it, replace OWNER with the account whose copy of reticle has ${tag}.` };
}

/** False if something is there already, be it only a broken link. */
async function create(root: string, path: string, text: string): Promise<boolean> {
  await makeFolderInside(root, dirname(path));
  try {
    await writeFile(join(root, path), text, { flag: "wx" });
    return true;
  } catch (cause) {
    if (codeOf(cause) === "EEXIST") return false;
    throw new ReticleError("usage", `Cannot write ${path}: ${fileProblem(cause)}.`, { cause });
  }
}
