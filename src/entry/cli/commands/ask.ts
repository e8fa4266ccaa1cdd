import { ReticleError } from "../../../core/error.ts";
import { EXIT } from "../../../core/outcome.ts";
import { inertTerminal } from "../../../report/inert.ts";
import { declareCommand, type Subcommand } from "../command.ts";
import { downloadConsent, type DownloadFlags } from "../consent.ts";
import { openProgress } from "../progress.ts";
import { addSettingFlags, settingsFromFlags, type SettingFlags } from "../setting-flags.ts";

const OPENINGS = { holds: "The finding stands.", withdrawn: "The finding is withdrawn." };

export const ask: Subcommand<SettingFlags & DownloadFlags & { cache: boolean }> = {
  declare() {
    const command = declareCommand("ask", "Ask about a remembered finding, or object to it", [
      ['reticle ask 3f9a "which caller passes null?"', "An answer from the code"],
      ['reticle ask 3f9a "the router validates this id"', "The finding is withdrawn if the code bears that out"],
    ])
      .argument("<id>", "from a review or `reticle findings`; its first four characters will do")
      .argument("<question...>", "a question, or a reason why the finding is wrong");
    return addSettingFlags(command)
      .option("--no-cache", "ask the model again, even if its reply is cached")
      .option("--download", "allow the download of the embedded model");
  },

  async run(flags, [id = "", ...words], context) {
    const { cwd, env, signal, stdout, stderr } = context;
    const question = words.join(" ").trim();
    if (question === "") throw new ReticleError("usage", 'The question is empty. Try "why is this a problem?".');
    const { askAboutFinding } = await import("../../run/ask.ts");
    const { formatPlace } = await import("../../../report/wording.ts");
    const progress = openProgress(stderr, signal);
    const chosen = { config: flags.config, cache: flags.cache, settings: await settingsFromFlags(flags) };
    const options = { ...chosen, cwd, env, signal, download: downloadConsent(flags, context, progress) };
    const warn = (message: string): void => stderr.write(`${inertTerminal(`Warning: ${message}`)}\n`);
    const answer = await askAboutFinding({ id, question, warn }, { ...options, onProgress: progress.show }).finally(
      () => progress.hide(),
    );
    if (!answer.ok) {
      stderr.write(`${inertTerminal(`No answer: ${answer.message}`)}\n`);
      return EXIT.incomplete;
    }
    const evidence = answer.evidence.map((item) => `${formatPlace(item)}\n${item.snippet.replace(/^/gm, "    ")}`);
    const blocks = [answer.verdict && OPENINGS[answer.verdict], answer.text, ...evidence];
    stdout.write(`${inertTerminal(blocks.filter(Boolean).join("\n\n"))}\n`);
    return EXIT.passed;
  },
};
