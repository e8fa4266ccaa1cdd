import { outlivesDismissals } from "../findings/policy.ts";
import type { Forge } from "../ports/forge.ts";
import { globForPath } from "../core/glob.ts";
import type { Learning } from "../settings/settings.ts";
import { shortHash } from "../core/text.ts";
import { objectionsOn, weightiest, type CanWrite } from "./dismissals.ts";
import { decodeThreadState, readMark } from "./marker.ts";

/** Each costs a request, and anyone can give a thumbs-down. */
const MAX_PERMISSION_CHECKS = 20;

/** What writers rejected on merged pull requests. Resolving a thread teaches nothing: it may only mean "later". */
export async function readLearnings(forge: Pick<Forge, "readMergedThreads">, canWrite: CanWrite): Promise<Learning[]> {
  const asked = new Set<string>();
  const canWriteWithinBound: CanWrite = async (login) =>
    (asked.has(login) || asked.size < MAX_PERMISSION_CHECKS) && asked.add(login).has(login) && canWrite(login);

  const learnings = new Map<string, Learning>();
  for (const thread of await forge.readMergedThreads()) {
    const { ours, tampered, body } = thread.opening;
    const finding = ours && !tampered ? decodeThreadState(body)?.finding : undefined;
    if (!finding || outlivesDismissals(finding) || finding.title.trim() === "") continue;
    const { id, path, ruleId, title } = finding;
    const key = shortHash(path, ruleId, title);
    if (learnings.has(key)) continue;

    const objections = objectionsOn(thread, id, [id]).filter(({ way }) => way !== "resolution");
    if (readMark(thread.opening) === "dismissed" || (await weightiest(objections, canWriteWithinBound))) {
      learnings.set(key, { phrase: title, path: globForPath(path), rule: ruleId, source: thread.pullRequestUrl });
    }
  }
  return [...learnings.values()];
}
