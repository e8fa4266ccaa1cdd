import * as z from "zod";
import { COMMENT_EVENTS, newCommentIn, PullEvent, pullRequestNumberIn } from "../../../adapters/forge/events.ts";
import { isOurWriting } from "../../../adapters/forge/gitea/history.ts";
import type { ForgeKind } from "../../../ports/forge.ts";
import { triggerOfComment, type Trigger } from "../../../pull-request/trigger.ts";
import { ADDRESS, TRIGGER, type Address, type QueuedTrigger } from "../job.ts";

const changes = z.record(z.string(), z.unknown()).nullish();

// Only which pull request, and why: the rest is asked of the forge when the review starts. Gitea's follow GitHub's.
const HUB_EVENT = PullEvent.extend({
  action: z.string(),
  repository: z.object({ full_name: z.string() }),
  sender: z.object({ login: z.string() }).nullish(),
  review: z.object({ content: z.string().nullish() }).nullish(),
  changes,
});

const GITLAB_EVENT = z.object({
  project: z.object({ id: z.number().nullish(), path_with_namespace: z.string() }),
  user: z.object({ username: z.string() }).nullish(),
  merge_request: z.object({ iid: z.number(), target_project_id: z.number().nullish() }).nullish(),
  object_attributes: z.object({
    id: z.number().nullish(),
    iid: z.number().nullish(),
    type: z.string().nullish(),
    status: z.string().nullish(),
    source: z.string().nullish(),
    action: z.string().nullish(),
    oldrev: z.string().nullish(),
    note: z.string().nullish(),
    system: z.boolean().nullish(),
  }),
  changes,
});

const GITEA_REVIEW_EVENTS = ["pull_request_comment", "pull_request_approved", "pull_request_rejected"];

/** Labels count because a `skip` label may have gone. A head that has been reviewed costs nothing a second time. */
const REVIEW_ACTIONS = {
  github: ["opened", "reopened", "synchronize", "ready_for_review", "unlabeled"],
  gitea: ["opened", "reopened", "synchronized", "label_updated", "label_cleared"],
  gitlab: ["open", "reopen"],
};

/** On Gitea, a draft is a title that opens with `WIP:`. */
const REVIEW_CHANGES = {
  github: ["base"],
  gitea: ["ref", "title"],
  gitlab: ["target_branch", "draft", "work_in_progress", "title", "labels"],
};

interface ForgeEvent {
  repository: string;
  number: number | null | undefined;
  trigger: Trigger | QueuedTrigger | undefined;
}

/** Undefined for an event that asks for nothing. Throws a `ZodError` for one that is not what its forge sends. */
export function readEvent(
  forge: ForgeKind,
  headers: Headers,
  payload: unknown,
): { address: Address; trigger: QueuedTrigger } | undefined {
  const event = forge === "gitlab" ? readGitLabEvent(payload) : readHubEvent(forge, headers, payload);
  if (!event?.trigger) return undefined;
  const { repository, number, trigger } = event;
  return { address: ADDRESS.parse({ forge, repository, number }), trigger: TRIGGER.parse(trigger) };
}

function readHubEvent(forge: "github" | "gitea", headers: Headers, payload: unknown): ForgeEvent | undefined {
  const name = headers.get(`x-${forge}-event`) ?? headers.get("x-forgejo-event") ?? "";
  if (!["pull_request", ...COMMENT_EVENTS, ...GITEA_REVIEW_EVENTS].includes(name)) return undefined;
  const event = HUB_EVENT.parse(payload);
  const { action, sender, review } = event;
  const place = { repository: event.repository.full_name, number: pullRequestNumberIn(event) };

  if (action === "reviewed") {
    if (!sender || isOurWriting(review?.content ?? "")) return undefined;
    return { ...place, trigger: { kind: "line-comments", by: sender.login } };
  }
  if (name !== "pull_request") {
    const comment = place.number === undefined ? undefined : newCommentIn(event);
    return comment && { ...place, trigger: triggerOfComment(comment) };
  }
  if (action === "closed") return event.pull_request?.merged ? { ...place, trigger: { kind: "merged" } } : undefined;
  const isNews = REVIEW_ACTIONS[forge].includes(action) || (action === "edited" && changesReview(forge, event.changes));
  return isNews ? { ...place, trigger: { kind: "push" } } : undefined;
}

function readGitLabEvent(payload: unknown): ForgeEvent | undefined {
  const kind = z.object({ object_kind: z.unknown().optional() }).parse(payload).object_kind;
  if (kind !== "merge_request" && kind !== "note" && kind !== "pipeline") return undefined;
  const { project, user, merge_request: mergeRequest, object_attributes: what, changes } = GITLAB_EVENT.parse(payload);
  const repository = project.path_with_namespace;

  if (kind === "note") {
    if (!mergeRequest || !user || what.system || (what.action ?? "create") !== "create") return undefined;
    const inThread = what.type === "DiffNote";
    const trigger = triggerOfComment({
      id: what.id?.toString(),
      author: user.username,
      body: what.note ?? "",
      inThread,
    });
    return { repository, number: mergeRequest.iid, trigger };
  }
  if (kind === "pipeline") {
    // A new pipeline lacks our status, and would pass without the gate.
    const isNew = what.status === "pending" && what.source === "merge_request_event";
    // A fork's pipeline names a merge request of another project.
    return isNew && mergeRequest && mergeRequest.target_project_id === project.id
      ? { repository, number: mergeRequest.iid, trigger: { kind: "push" } }
      : undefined;
  }
  if (what.action === "merge") return { repository, number: what.iid, trigger: { kind: "merged" } };
  // Resolving a thread, as we do ourselves, is an update too.
  const isUpdate = what.action === "update" && (Boolean(what.oldrev) || changesReview("gitlab", changes));
  const isNews = isUpdate || REVIEW_ACTIONS.gitlab.includes(what.action ?? "");
  return isNews ? { repository, number: what.iid, trigger: { kind: "push" } } : undefined;
}

function changesReview(forge: ForgeKind, changed: z.infer<typeof changes>): boolean {
  return REVIEW_CHANGES[forge].some((field) => changed?.[field]);
}
