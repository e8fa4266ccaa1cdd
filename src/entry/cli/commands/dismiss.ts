import { ReticleError } from "../../../core/error.ts";
import { EXIT } from "../../../core/outcome.ts";
import { inertTerminal, oneLine } from "../../../report/inert.ts";
import { declareCommand, type Subcommand } from "../command.ts";

export const dismiss: Subcommand<{ undo?: true; agent?: true }> = {
  declare: () =>
    declareCommand("dismiss", "Dismiss a remembered finding on this branch", [
      [
        'reticle dismiss 3f9a "the caller checks this"',
        "It no longer counts, and reports say who dismissed it and why",
      ],
      ["reticle dismiss 3f9a --undo", "It counts again"],
    ])
      .argument("<id>", "from a review or `reticle findings`; its first four characters will do")
      .argument("[reason...]", "why it needs no fix")
      .option("--agent", "record it as a coding agent's decision, not yours")
      .option("--undo", "take the dismissal back"),

  async run({ undo, agent }, [id = "", ...words], { cwd, env, signal, stdout, stderr }) {
    if (undo && words.length > 0) throw new ReticleError("usage", "--undo takes one id and no reason.");
    const { AGENT, dismissFinding, openRemembered, undoDismissal } = await import("../../run/remembered.ts");
    const { shortId } = await import("../../../report/wording.ts");
    const remembered = await openRemembered({ cwd, env, signal });
    try {
      const { finding, closure } = undo
        ? await undoDismissal(remembered, id)
        : await dismissFinding(remembered, { id, reason: words.join(" "), by: agent && AGENT }, { cwd, env, signal });
      const what = `${shortId(finding)} "${finding.title}"`;
      const line = closure ? `Dismissed ${what}, by ${closure.by}: ${closure.reason}` : `${what} is open again.`;
      stdout.write(`${inertTerminal(oneLine(line))}\n`);
      return EXIT.passed;
    } finally {
      // A memory that was set aside explains why the id is unknown.
      for (const { message } of remembered.warnings) stderr.write(`${inertTerminal(`Warning: ${message}`)}\n`);
    }
  },
};
