import * as z from "zod";
import type { ForgeKind } from "../../../ports/forge.ts";
import { triggerOfComment, type Trigger } from "../../../pull-request/trigger.ts";
import { ADDRESS, TRIGGER, type Address, type QueuedTrigger } from "../job.ts";

const changes = z.record(z.string(), z.unknown()).nullish();

// Only which pull request, and why: the rest is asked of the forge when the review starts. Gitea's follow GitHub's.
const HUB_EVENT = z.object({
  action: z.string(),
  repository: z.object({ full_name: z.string() }),
  pull_request: z.object({ number: z.number(), merged: z.boolean().nullish() }).nullish(),
  issue: z.object({ number: z.number(), pull_request: z.unknown().optional() }).nullish(),
  comment: z.object({ body: z.string().nullish(), user: z.object({ login: z.string() }).nullish() }).nullish(),
  changes,
});

const GITLAB_EVENT = z.object({
  project: z.object({ path_with_namespace: z.string() }),
  user: z.object({ username: z.string() }).nullish(),
  merge_request: z.object({ iid: z.number() }).nullish(),
  object_attributes: z.object({
    iid: z.number().nullish(),
    action: z.string().nullish(),
    oldrev: z.string().nullish(),
    note: z.string().nullish(),
    system: z.boolean().nullish(),
  }),
  changes,
});

const COMMENT_EVENTS = ["issue_comment", "pull_request_review_comment"];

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

interface FindingAtCommit {
  repository: string;
  number: number | null | undefined;
  trigger: Trigger | undefined;
}

/** Undefined for an event that asks for nothing. Throws a `ZodError` for one that is not what its forge sends. */
export function readEvent(
  forge: ForgeKind,
  headers: Headers,
  payload: unknown,
): { address: Address; trigger: QueuedTrigger } | undefined {
  const sighting = forge === "gitlab" ? readGitLabEvent(payload) : readHubEvent(forge, headers, payload);
  if (!sighting?.trigger) return undefined;
  const { repository, number, trigger } = sighting;
  return { address: ADDRESS.parse({ forge, repository, number }), trigger: TRIGGER.parse(trigger) };
}

function readHubEvent(forge: "github" | "gitea", headers: Headers, payload: unknown): FindingAtCommit | undefined {
  const name = headers.get(`x-${forge}-event`) ?? headers.get("x-forgejo-event") ?? "";
  if (name !== "pull_request" && !COMMENT_EVENTS.includes(name)) return undefined;
  const { action, repository, pull_request: pullRequest, issue, comment, changes } = HUB_EVENT.parse(payload);
  const number = pullRequest?.number ?? (issue?.pull_request ? issue.number : undefined);
  const sighting = (trigger: Trigger | undefined): FindingAtCommit => ({
    repository: repository.full_name,
    number,
    trigger,
  });

  if (name !== "pull_request") {
    // An edit may be someone else's, while the comment keeps its author's name.
    if (action !== "created" || number === undefined || !comment?.user) return undefined;
    return sighting(triggerOfComment({ body: comment.body ?? "", author: comment.user.login }));
  }
  if (action === "closed") return pullRequest?.merged ? sighting({ kind: "merged" }) : undefined;
  const isNews = REVIEW_ACTIONS[forge].includes(action) || (action === "edited" && changesReview(forge, changes));
  return isNews ? sighting({ kind: "push" }) : undefined;
}

function readGitLabEvent(payload: unknown): FindingAtCommit | undefined {
  const kind = z.object({ object_kind: z.unknown().optional() }).parse(payload).object_kind;
  if (kind !== "merge_request" && kind !== "note") return undefined;
  const { project, user, merge_request: mergeRequest, object_attributes: what, changes } = GITLAB_EVENT.parse(payload);
  const repository = project.path_with_namespace;

  if (kind === "note") {
    if (!mergeRequest || !user || what.system || (what.action ?? "create") !== "create") return undefined;
    const trigger = triggerOfComment({ body: what.note ?? "", author: user.username });
    return { repository, number: mergeRequest.iid, trigger };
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
