import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { findSettingsFile, isLupeFile } from "../../../settings/files.ts";
import { ReticleError } from "../../../core/error.ts";
import { declareCommand, type Subcommand } from "../command.ts";
import { codeOf, fileProblem, makeFolderInside } from "../files.ts";

const SETTINGS_PATH = ".reticle.yaml";
const WORKFLOW_PATH = ".github/workflows/reticle.yml";

const SETTINGS_TEXT = `# Settings for reticle. \`reticle check\` lists every key, with its value.
# API keys never go here: they come from the environment.

# The most that one review may cost, in US dollars.
maxCostUsd: 2

# Exit 1 when a finding is this serious, or worse.
# failOnSeverity: high

# Leave files out. Lockfiles, generated and vendored code already are.
# pathFilters:
#   - "!docs/**"
`;

export const init: Subcommand<{ workflow?: true }> = {
  declare: () =>
    declareCommand("init", "Write a short settings file with a cost cap; overwrites nothing", [
      ["reticle init", `Write ${SETTINGS_PATH}`],
      ["reticle init --workflow", "Also review every pull request on GitHub"],
    ]).option("--workflow", `also write ${WORKFLOW_PATH}`),

  async run({ workflow }, _operands, context) {
    const { findSettingsRoot, workingTreeReader } = await import("../../run/settings.ts");
    const root = await findSettingsRoot(context);
    const wrote: string[] = [];
    const kept: string[] = [];

    const existing = (await findSettingsFile(workingTreeReader(root)))?.name;
    if (existing && isLupeFile(existing))
      kept.push(`${existing} works as it is, and a ${SETTINGS_PATH} would hide it.`);
    else if (!existing && (await create(root, SETTINGS_PATH, SETTINGS_TEXT)))
      wrote.push(`Wrote ${SETTINGS_PATH}. Next, try \`reticle plan\`.`);
    else kept.push(`${existing ?? SETTINGS_PATH} already exists.`);

    if (workflow) {
      const { WORKFLOW_TEXT } = await import("../../action/workflow.ts");
      if (!(await create(root, WORKFLOW_PATH, WORKFLOW_TEXT))) kept.push(`${WORKFLOW_PATH} already exists.`);
      else wrote.push(`Wrote ${WORKFLOW_PATH}. Add the key that it names to the repository's Actions secrets.`);
    }

    if (wrote.length === 0)
      throw new ReticleError("usage", `${kept.join(" ")} Nothing was written; edit what is there.`);
    context.stdout.write(`${[...kept, ...wrote].join("\n")}\n`);
    return 0;
  },
};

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
