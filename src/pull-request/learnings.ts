import type { Finding } from "../core/finding.ts";
import type { Forge } from "../ports/forge.ts";
import { globForPath } from "../core/glob.ts";
import type { Learning } from "../settings/settings.ts";
import { shortHash } from "../core/text.ts";
import { anyCanWrite, objectorsOn, type CanWrite } from "./dismissals.ts";
import { decodeThreadState } from "./marker.ts";
import { readMark } from "./thread-mark.ts";

/** Each costs a request, and anyone can give a thumbs-down. */
const MAX_PERMISSION_CHECKS = 20;
const LOOKS_LIKE_AN_ID = /^[0-9a-f]{12}$/;

/** What writers rejected on merged pull requests. Resolving a thread teaches nothing: it may only mean "later". */
export async function readLearnings(forge: Pick<Forge, "readMergedThreads">, canWrite: CanWrite): Promise<Learning[]> {
  const asked = new Set<string>();
  const canWriteWithinBound: CanWrite = async (login) =>
    (asked.has(login) || asked.size < MAX_PERMISSION_CHECKS) && asked.add(login).has(login) && canWrite(login);

  const lessons = new Map<string, Learning>();
  for (const thread of await forge.readMergedThreads()) {
    const { ours, tampered, body } = thread.opening;
    const finding = ours && !tampered ? decodeThreadState(body)?.finding : undefined;
    if (!finding || !mayTeach(finding)) continue;
    const { id, path, ruleId, title } = finding;
    const key = shortHash(path, ruleId, title);
    if (lessons.has(key)) continue;

    const objectors = objectorsOn(thread, (word) => word !== id && LOOKS_LIKE_AN_ID.test(word));
    if (readMark(body) === "dismissed" || (await anyCanWrite(objectors, canWriteWithinBound))) {
      lessons.set(key, { phrase: title, path: globForPath(path), rule: ruleId, source: thread.pullRequestUrl });
    }
  }
  return [...lessons.values()];
}

function mayTeach({ origin, category, severity, title }: Finding): boolean {
  return origin === "model" && category !== "security" && severity !== "critical" && title.trim() !== "";
}
