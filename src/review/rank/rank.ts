import { joinSections, section } from "../../core/fence.ts";
import type { Finding } from "../../core/finding.ts";
import { clip } from "../../core/text.ts";
import type { Warning } from "../../core/warning.ts";
import { isOpen, mostImportantFirst, type Tracked } from "../../findings/memory.ts";
import { asHidden, outlivesDismissals, type Policy } from "../../findings/policy.ts";
import { capFor, mayBeMinor } from "../../findings/select.ts";
import { FACTS_FOR_RANKING, showFacts } from "../facts.ts";
import type { ModelSession } from "../model-session.ts";
import { intentSection } from "../prompt/instructions.ts";
import { rankTask } from "./task.ts";

const MAX_RANKED = 100;
const MAX_MESSAGE_LENGTH = 700;
const MAX_INTENT_BYTES = 1000;

/**
 * One call compares the open findings. Only those without a likelihood or a comment take one from it, so no finding's
 * place flickers from one run to the next. A call that fails leaves the order by severity.
 */
export async function rank(
  tracked: Tracked[],
  summary: string,
  policy: Policy,
  models: ModelSession | undefined,
): Promise<{ tracked: Tracked[]; warnings: Warning[] }> {
  const { settings } = policy;
  const task = models && rankTask(models.profiles, settings);
  if (!task) return { tracked, warnings: [] };

  const standing = tracked.filter((each) => isOpen(each) && !asHidden(each.finding, policy));
  const unranked = standing.filter(
    ({ finding, placement }) => finding.origin === "model" && finding.likelihood === null && placement !== "posted",
  );
  const isCrowded = standing.length > Math.max(1, capFor(models.change.files, settings));
  const canChange = ({ finding }: Tracked): boolean => isCrowded || (settings.minLikelihood > 0 && mayBeMinor(finding));
  if (!unranked.some(canChange)) return { tracked, warnings: [] };

  const compared = [...new Set([...mostImportantFirst(unranked), ...mostImportantFirst(standing)])].filter(
    ({ origin }) => origin === "model",
  );
  const user = joinSections([
    intentSection(models.change, MAX_INTENT_BYTES),
    section("What the change does", "summary", summary),
    section("The findings", "findings", compared.slice(0, MAX_RANKED).map(describe).join("\n\n")),
  ]);
  // What no fact may demote takes its likelihood from a call that was shown none.
  const facts = (await showFacts(policy.learnings, mostImportantFirst(unranked))).section;
  const requestFor = ({ finding }: Tracked): string =>
    facts === "" || outlivesDismissals(finding) ? user : `${user}\n\n${facts}\n${FACTS_FOR_RANKING}`;
  const requests = [...new Set(unranked.map(requestFor))];
  const replies = await models.each("rank", requests, (text) => models.ask(task, { user: text }));
  const failed = replies.find((reply) => !reply.ok);
  if (failed) {
    const message = `The findings could not be ranked, so they are in order of severity. ${failed.message}`;
    return { tracked, warnings: [{ code: "unranked", message }] };
  }
  const ranked = (each: Tracked): Tracked => {
    const reply = replies[requests.indexOf(requestFor(each))];
    const likelihood = reply?.ok ? reply.value.get(each.finding.id) : undefined;
    return { ...each, finding: { ...each.finding, likelihood: likelihood ?? null } };
  };
  return { tracked: tracked.map((each) => (unranked.includes(each) ? ranked(each) : each)), warnings: [] };
}

function describe({ id, title, message, path, startLine, severity, category, proof, symptoms = [] }: Finding): string {
  return [
    `id ${id}: ${title}`,
    `${path}:${startLine}, ${severity}, ${category}${proof === "confirmed" ? "" : `, ${proof}`}`,
    clip(message, MAX_MESSAGE_LENGTH),
    ...symptoms.map((other) => `Also: ${other.title}`),
  ].join("\n");
}
