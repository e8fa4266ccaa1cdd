import { createHmac } from "node:crypto";

export const SECRET = "the secret of the webhook";

export const hexSignature = (body, secret = SECRET) => createHmac("sha256", secret).update(body).digest("hex");

/** The request that a forge makes for an event. A payload that is text is sent as it is. */
export function delivery(forge, event, payload, secret = SECRET) {
  const body = typeof payload === "string" ? payload : JSON.stringify(payload);
  const headers = {
    github: { "x-github-event": event, "x-hub-signature-256": `sha256=${hexSignature(body, secret)}` },
    gitea: { "x-gitea-event": event, "x-gitea-signature": hexSignature(body, secret) },
    gitlab: { "x-gitlab-event": event, "x-gitlab-token": secret },
  }[forge];
  return {
    path: `/webhooks/${forge}`,
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body,
  };
}

/** For a pull request of any forge, given by its target. */
export function pushed({ forge, repository, number }) {
  if (forge === "gitlab") {
    return delivery(forge, "Merge Request Hook", {
      object_kind: "merge_request",
      project: { path_with_namespace: repository },
      object_attributes: { iid: number, action: "update", oldrev: "1".repeat(40) },
    });
  }
  const action = forge === "github" ? "synchronize" : "synchronized";
  return delivery(forge, "pull_request", { action, repository: { full_name: repository }, pull_request: { number } });
}

export function commented({ forge, repository, number }, login, body) {
  if (forge === "gitlab") {
    return delivery(forge, "Note Hook", {
      object_kind: "note",
      user: { username: login },
      project: { path_with_namespace: repository },
      merge_request: { iid: number },
      object_attributes: { note: body, noteable_type: "MergeRequest" },
    });
  }
  return delivery(forge, "issue_comment", {
    action: "created",
    repository: { full_name: repository },
    issue: { number, pull_request: {} },
    comment: { body, user: { login } },
  });
}

/** Resolves to the status. */
export async function deliver(url, { path, ...request }) {
  const response = await fetch(url + path, request);
  await response.arrayBuffer();
  return response.status;
}
