import { readFile } from "node:fs/promises";
import * as z from "zod";
import { COMMENT_EVENTS, newCommentIn, PullEvent, pullRequestNumberIn } from "../../adapters/forge/events.ts";
import { ReticleError } from "../../core/error.ts";
import type { Environment } from "../../settings/settings.ts";
import { triggerOfComment, type Trigger } from "../../pull-request/trigger.ts";

// Only which pull request, and why: the rest is asked of the forge, since a rerun's payload is out of date.
const PAYLOAD = PullEvent.extend({
  repository: z.object({ default_branch: z.string().nullish() }).nullish(),
  merge_group: z.object({ head_sha: z.string().optional() }).nullish(),
});
type Payload = z.infer<typeof PAYLOAD>;

export type WorkflowEvent =
  | { kind: "pull-request"; number: number; trigger: Trigger }
  | { kind: "merge-queue"; head: string | undefined }
  | { kind: "nothing"; reason: string };

export async function readWorkflowEvent(env: Environment): Promise<WorkflowEvent> {
  const name = env.GITHUB_EVENT_NAME ?? "";
  const payload = await readPayload(env.GITHUB_EVENT_PATH);
  if (name === "merge_group") return { kind: "merge-queue", head: payload.merge_group?.head_sha };
  if (COMMENT_EVENTS.includes(name)) return readCommentEvent(payload);

  const { action, pull_request: pullRequest } = payload;
  if (!pullRequest) {
    const cure = "Run reticle on pull_request, as the workflow from `reticle init` does.";
    throw new ReticleError("usage", `The ${name} event names no pull request. ${cure}`);
  }
  if (action === "closed" && !pullRequest.merged) return { kind: "nothing", reason: "The pull request was closed." };
  const kind = action === "closed" ? "merged" : action === "ready_for_review" ? "ready" : "push";
  return { kind: "pull-request", number: pullRequest.number, trigger: { kind } };
}

function readCommentEvent(payload: Payload): WorkflowEvent {
  const number = pullRequestNumberIn(payload);
  if (number === undefined) return { kind: "nothing", reason: "The comment is not on a pull request." };
  const comment = newCommentIn(payload);
  if (!comment) return { kind: "nothing", reason: "Only a new comment can give a command." };
  const trigger = triggerOfComment(comment);
  if (trigger) return { kind: "pull-request", number, trigger };
  return { kind: "nothing", reason: "No line of the comment starts with /reticle." };
}

/** For a forge that does not name it. */
export async function readDefaultBranch(env: Environment): Promise<string | undefined> {
  return (await readPayload(env.GITHUB_EVENT_PATH)).repository?.default_branch || undefined;
}

async function readPayload(path: string | undefined): Promise<Payload> {
  try {
    return PAYLOAD.parse(JSON.parse(await readFile(path ?? "", "utf8")));
  } catch (cause) {
    const message = "GITHUB_EVENT_PATH holds no event that can be read. Outside a workflow, use `reticle review --pr`.";
    throw new ReticleError("usage", message, { cause });
  }
}
