import type { Forge, PullRequest } from "../ports/forge.ts";
import { clip } from "../core/text.ts";
import { inertPhrase } from "../report/inert.ts";
import { isSummary } from "./state.ts";
import { encodeCheckpoint, SUMMARY_OPENING } from "./marker.ts";
import { SUMMARY_HEADING } from "./summary.ts";
import { insist } from "./write.ts";

/** Every summary leaves this much room. Escaping can make a message five times as long. */
export const FAILURE_NOTICE_LENGTH = 3000;
const MAX_MESSAGE_LENGTH = 500;

const NOTICE_END = "<!-- reticle:end-of-failure -->";

/**
 * Says on the pull request that a review failed: an error status, and a notice atop the summary whose state stays as
 * it is. The next review that ends removes both. Resolves to whether either could be written, and never rejects.
 */
export async function showFailure(
  forge: Forge,
  pullRequest: PullRequest,
  message: string,
  gated?: boolean,
): Promise<boolean> {
  const { head, url } = pullRequest;
  const description = `The review failed: ${message}`;
  const status = await insist(() => forge.setStatus(head, { state: "error", gated, description, url }));
  const notice = `> **The review of ${head.slice(0, 7)} failed.** ${inertPhrase(clip(message, MAX_MESSAGE_LENGTH))}`;
  const noticeShown = await writeNotice(forge, notice).catch(() => false);
  return noticeShown || status.outcome === "done";
}

async function writeNotice(forge: Forge, notice: string): Promise<boolean> {
  const summary = (await forge.readHistory()).comments.find(isSummary);
  // Our edit would make another's pass for our own words.
  const body = withNotice(summary && !summary.tampered ? summary.body : encodeCheckpoint(undefined), notice);
  const write = await (summary ? insist(() => forge.editComment(summary.id, body)) : forge.createComment(body));
  return write.outcome === "done";
}

function withNotice(body: string, notice: string): string {
  const lines = body.split(/\r?\n/);
  const markers = lines.slice(0, lines[1]?.startsWith(SUMMARY_OPENING) ? 2 : 1);
  const rest = lines.slice(Math.max(markers.length, lines.indexOf(NOTICE_END) + 1));
  const earlier = rest.join("\n").replace(SUMMARY_HEADING, "").trim();
  const caption = earlier === "" ? [] : ["#### The last review that finished"];
  return [markers.join("\n"), SUMMARY_HEADING, notice, ...caption, NOTICE_END, earlier].join("\n\n").trimEnd();
}
