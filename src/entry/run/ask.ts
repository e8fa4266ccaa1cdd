import { ReticleError } from "../../core/error.ts";
import { hashFilesOf } from "../../findings/follow.ts";
import { isOpen, withdraw } from "../../findings/memory.ts";
import type { Failure } from "../../ports/model.ts";
import { answer, type Answer } from "../../review/answer/answer.ts";
import type { CommonOptions, InProcess, ModelOptions } from "./options.ts";
import { gitUser, openRemembered } from "./remembered.ts";

/** `reticle ask`: puts a question about one of this branch's findings, and remembers a withdrawal. */
export async function askAboutFinding(
  { id: word, question, warn }: { id: string; question: string; warn: (message: string) => void },
  options: InProcess<CommonOptions & ModelOptions>,
): Promise<Answer | Failure> {
  const remembered = await openRemembered(options);
  try {
    const { id } = remembered.find(word).finding;
    return await remembered.onWorkingTree(async ({ session, reader, findings }) => {
      const models = await session.connect();
      if (!models)
        throw new ReticleError("credentials", "A question needs a model. `reticle check` shows how to set one.");
      const about = findings.find(({ finding }) => finding.id === id);
      const open = findings.filter(isOpen).map(({ finding }) => finding);
      const result = await answer(
        { by: await gitUser(options), text: question, earlier: [], about, findings: open },
        models,
      );
      if (about && result.ok && result.closure) {
        const withdrawn = withdraw(about, result.closure, result.evidence);
        await remembered.save([{ ...withdrawn, filesHash: await hashFilesOf(withdrawn.finding, reader) }]);
      }
      return result;
    });
  } finally {
    for (const { message } of remembered.warnings) warn(message);
  }
}
