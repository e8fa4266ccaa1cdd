import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/entry/service/config.ts";
import { FORGE_KINDS } from "../../src/entry/service/job.ts";
import { createLog } from "../../src/entry/service/log.ts";
import { createWebhookRoutes } from "../../src/entry/service/webhook/receive.ts";
import { commented, delivery, hexSignature, pushed, SECRET } from "../support/service/deliveries.ts";

const at = (forge, repository = "acme/widgets", number: unknown = 7) => ({ forge, repository, number });

function open({ secret = SECRET, add = undefined as any, repositories = ["**", "!acme/private"] } = {}) {
  const queued: any[] = [];
  const logged: string[] = [];
  const file = { repositories: Object.fromEntries(FORGE_KINDS.map((forge) => [forge, repositories])) };
  const app = createWebhookRoutes({
    secrets: new Map(FORGE_KINDS.map((forge) => [forge, secret])),
    config: parseConfig("service.yaml", JSON.stringify(file)),
    inbox: { add: add ?? (async (address, trigger) => void queued.push({ address, trigger })) },
    log: createLog({ write: (line) => logged.push(line) }),
    onAnswer() {},
  });
  const send = async ({ path, ...request }) => (await app.request(path, request)).status;
  return { queued, logged, send };
}

async function triggerOf(request) {
  const { send, queued } = open();
  expect(await send(request)).toBe(queued.length > 0 ? 202 : 200);
  return queued[0]?.trigger.kind;
}

describe.each(FORGE_KINDS)("%s", (forge) => {
  test("queues the pull request, and nothing else that the payload says", async () => {
    const { send, queued } = open();
    const request = pushed(at(forge));
    const payload = { ...JSON.parse(request.body), apiUrl: "https://forge.invalid", token: "theirs" };
    expect(await send(delivery(forge, "pull_request", payload))).toBe(202);
    expect(queued).toEqual([{ address: at(forge), trigger: { kind: "push" } }]);
  });

  test("refuses another secret, no signature, and another forge's", async () => {
    const { send, queued } = open();
    const request = pushed(at(forge));
    const other = pushed(at(forge === "gitlab" ? "github" : "gitlab"));
    const forgeries = [
      delivery(forge, "pull_request", request.body, `${SECRET}!`),
      delivery(forge, "pull_request", request.body, ""),
      { ...request, headers: {} },
      { ...other, path: request.path },
    ];
    for (const forgery of forgeries) expect(await send(forgery)).toBe(401);
    expect(queued).toEqual([]);
  });

  test.each([
    "acme",
    "acme/..",
    "./widgets",
    "acme/../other",
    "/acme/widgets",
    "acme//widgets",
    "acme/widgets?x=1",
    "acme/widgets#",
    "acme/%2e%2e",
    "acme/{widgets}",
    "acme/a b",
    "acme\\widgets/x",
    "acme/widgets\n",
    "me@forge.invalid/widgets",
    `acme/${"w".repeat(256)}`,
  ])("refuses the repository %j", async (repository) => {
    expect(await open().send(pushed(at(forge, repository)))).toBe(400);
  });

  test.each([0, -1, 1.5, 1e300, "7", "7/../8", null])("refuses the number %j", async (number) => {
    expect(await open().send(pushed(at(forge, "acme/widgets", number)))).toBe(400);
  });

  test.each(["..", "a/b", "a?b", ""])("refuses the login %j", async (login) => {
    expect(await open().send(commented(at(forge), login, "/reticle review"))).toBe(400);
  });

  test("takes subgroups only from GitLab", async () => {
    expect(await open().send(pushed(at(forge, "acme/tools/.widgets")))).toBe(forge === "gitlab" ? 202 : 400);
  });

  test.each([
    ["/reticle review", "request"],
    ["Thanks.\n/reticle dismiss 0123abcd", "dismissal"],
    ["Try `/reticle review`", undefined],
    ["<!-- reticle:summary -->\n/reticle review", undefined],
  ])("the comment %j is %s", async (body, kind) => {
    expect(await triggerOf(commented(at(forge), "maintainer", body))).toBe(kind);
  });

  test("passes over a repository that is not allowed", async () => {
    const { send, queued } = open();
    expect([await send(pushed(at(forge, "ACME/Private"))), queued]).toEqual([200, []]);
  });

  test.each(["", "null", "[]", "payload=%7B%7D", '{"hushhush'])(
    "refuses the body %j and logs none of it",
    async (body) => {
      const { send, logged } = open();
      expect(await send(delivery(forge, "pull_request", body))).toBe(400);
      expect(logged.join()).not.toContain("hushhush");
    },
  );
});

const hubEvent = (forge, fields, name = "pull_request") =>
  delivery(forge, name, { repository: { full_name: "acme/widgets" }, pull_request: { number: 7 }, ...fields });
const gitLabEvent = (attributes, fields = {}) =>
  delivery("gitlab", "Merge Request Hook", {
    object_kind: "merge_request",
    project: { path_with_namespace: "acme/widgets" },
    object_attributes: { iid: 7, ...attributes },
    ...fields,
  });
const COMMAND = { comment: { body: "/reticle review", user: { login: "helper[bot]" } } };
const NOTE = { object_kind: "note", user: { username: "maintainer" }, merge_request: { iid: 7 } };
const reviewed = (content) =>
  hubEvent(
    "gitea",
    { action: "reviewed", sender: { login: "maintainer" }, review: { content } },
    "pull_request_comment",
  );
const pipeline = (status, target_project_id = 1) =>
  gitLabEvent(
    { status, source: "merge_request_event" },
    {
      object_kind: "pipeline",
      project: { id: 1, path_with_namespace: "acme/widgets" },
      merge_request: { iid: 7, target_project_id },
    },
  );

test.each([
  hubEvent("github", { action: "created", comment: { ...COMMAND.comment, id: 5e9 } }, "pull_request_review_comment"),
  gitLabEvent({ id: 5e9, type: "DiffNote", note: "/reticle review" }, NOTE),
])("a reply in a thread is queued with its id ($path)", async (request) => {
  const { send, queued } = open();
  await send(request);
  expect(queued).toMatchObject([{ trigger: { kind: "request", commentId: "5000000000" } }]);
});

test.each([
  ["Gitea's review", reviewed(""), "line-comments"],
  ["our own review on Gitea", reviewed("<!-- reticle:review -->\nOne."), undefined],
  ["GitLab's new pipeline", pipeline("pending"), "push"],
  ["GitLab's pipeline that our status failed", pipeline("failed"), undefined],
  ["GitLab's pipeline in a fork", pipeline("pending", 2), undefined],
  ["opened", hubEvent("github", { action: "opened" }), "push"],
  ["out of draft", hubEvent("github", { action: "ready_for_review" }), "push"],
  ["retargeted", hubEvent("github", { action: "edited", changes: { base: {} } }), "push"],
  ["retitled", hubEvent("github", { action: "edited", changes: { title: {} } }), undefined],
  ["merged", hubEvent("github", { action: "closed", pull_request: { number: 7, merged: true } }), "merged"],
  ["closed", hubEvent("github", { action: "closed" }), undefined],
  ["a ping", delivery("github", "ping", { zen: "Hello" }), undefined],
  ["a reply", hubEvent("github", { action: "created", ...COMMAND }, "pull_request_review_comment"), "request"],
  ["an edited reply", hubEvent("github", { action: "edited", ...COMMAND }, "pull_request_review_comment"), undefined],
  [
    "a comment on an issue",
    hubEvent("gitea", { action: "created", pull_request: null, issue: { number: 7 }, ...COMMAND }, "issue_comment"),
    undefined,
  ],
  ["Gitea's WIP removed", hubEvent("gitea", { action: "edited", changes: { title: { from: "WIP: x" } } }), "push"],
  ["Gitea's description", hubEvent("gitea", { action: "edited", changes: { body: {}, title: null } }), undefined],
  ["GitLab's open", gitLabEvent({ action: "open" }), "push"],
  ["GitLab's merge", gitLabEvent({ action: "merge" }), "merged"],
  ["GitLab's ready", gitLabEvent({ action: "update" }, { changes: { draft: { current: false } } }), "push"],
  ["GitLab's resolved thread", gitLabEvent({ action: "update" }, { changes: { updated_at: {} } }), undefined],
  ["GitLab's edited note", gitLabEvent({ action: "update", note: "/reticle review" }, NOTE), undefined],
  ["GitLab's system note", gitLabEvent({ system: true, note: "/reticle review" }, NOTE), undefined],
  ["GitLab's push to a branch", delivery("gitlab", "Push Hook", { object_kind: "push" }), undefined],
])("%s", async (_, request, kind) => {
  expect(await triggerOf(request)).toBe(kind);
});

test("checks GitHub's published example, and every byte of the body", async () => {
  const { send } = open({ secret: "It's a Secret to Everybody" });
  const headers = { "x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" };
  const request = { path: "/webhooks/github", method: "POST", headers };
  expect(await send({ ...request, body: "Hello, World!" })).toBe(400);
  expect(await send({ ...request, body: "Hello, World!\n" })).toBe(401);
});

test("takes Forgejo's headers", async () => {
  const request = pushed(at("gitea"));
  const headers = { "x-forgejo-event": "pull_request", "x-forgejo-signature": hexSignature(request.body) };
  expect(await open().send({ ...request, headers })).toBe(202);
});

test("with GitLab's signing token, only a signature will do", async () => {
  const key = Buffer.alloc(32, 7);
  const secret = `whsec_${key.toString("base64")}`;
  const { send } = open({ secret });
  const request = pushed(at("gitlab"));
  const signature = createHmac("sha256", key).update(`one.1700000000.${request.body}`).digest("base64");
  const headers = {
    "webhook-id": "one",
    "webhook-timestamp": "1700000000",
    "webhook-signature": `v1,old v1,${signature}`,
  };
  expect(await send({ ...request, headers })).toBe(202);
  expect(await send({ ...request, headers: { ...headers, "webhook-id": "two" } })).toBe(401);
  expect(await send({ ...request, headers: { "x-gitlab-token": secret } })).toBe(401);
});

test("stops reading a body that has no end, and reads none that is announced too large", async () => {
  const { send } = open();
  const request = pushed(at("github"));
  const body = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(2 ** 20)) });
  expect(await send({ ...request, body, duplex: "half" })).toBe(413);
  expect(await send({ ...request, headers: { ...request.headers, "content-length": String(6 * 2 ** 20) } })).toBe(413);
});

test("what cannot be queued is not accepted", async () => {
  const { send } = open({ add: () => Promise.reject(new Error("Connection is closed")) });
  expect(await send(pushed(at("github")))).toBe(503);
});
