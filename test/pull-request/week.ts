import { expect } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { bugFinder, buggy, bugNamedIn } from "../support/bug-finder.ts";
import { CONFIRMED, REFUTED } from "../support/model-server.ts";
import { code } from "../support/pull-request.ts";

const GUARD = "if (!isId(request.id)) throw new BadRequest();";
export const WEEK_BASE = { "a.ts": code("a"), "router.ts": `${GUARD}\n`, ".reticle.yaml": "failOnSeverity: high\n" };
const PLANTED = { 5: buggy("wrong"), 12: buggy("real"), 19: buggy("accepted") };
export const WEEK_CHANGE = { "a.ts": code("a", PLANTED) };

/** A model that believes an objection only once it has looked the guard up. */
export function talkingModel() {
  const finder = bugFinder({ reword: false });
  const evidence = [{ path: "router.ts", startLine: 1, endLine: 1, quote: GUARD }];
  return {
    ...finder,
    answer: { answer: "A guest has no user." },
    verify(call) {
      if (!call.user.includes("## The message")) return finder.verify(call);
      if (!call.user.includes("router")) return { ...CONFIRMED, explanation: "Nothing checks for guests.", evidence };
      if (!call.user.includes(GUARD)) return { lookups: [{ kind: "read", query: "router.ts:1-1" }] };
      return { ...REFUTED, explanation: "The router rejects such ids.", evidence };
    },
  };
}

/**
 * A team's week on one pull request, which has been opened and reviewed. `team` acts, and resolves once reticle has
 * reacted: `comment(login, body)`, `reply(place, login, body)`, `push(files)`, `commitToBase(files)`, `statuses()`.
 */
export async function playWeek({ pull, model, env, team }) {
  const read = async () => (await openForge(pull.target, { env })).readHistory();
  const threadOf = async (name) => (await read()).threads.find(({ opening }) => bugNamedIn(opening.body) === name)!;
  const answersIn = async (name) => (await threadOf(name)).replies.filter(({ ours }) => ours).map(({ body }) => body);
  const reply = async (name, login, body) => {
    const line = Number(Object.keys(PLANTED).find((key) => PLANTED[key] === buggy(name)));
    await team.reply({ id: Number((await threadOf(name)).opening.id), path: "a.ts", line }, login, body);
  };
  const summary = async () => (await read()).comments[0].body;
  const lastComment = async () => (await read()).comments.at(-1)!.body;
  const states = async () => (await team.statuses()).map(({ state }) => state);

  expect(await states()).toEqual(["pending", "failure"]);
  for (const { opening } of (await read()).threads) expect(await summary()).toContain(`](${opening.url})`);

  await reply("real", "author", "/reticle ask Why is this a problem?");
  await reply("wrong", "author", "@reticle The router validates this id.");
  await reply("real", "author", "@reticle Trust me, guests never get here.");
  expect(await answersIn("wrong")).toEqual([expect.stringMatching(/Withdrawn[^]*rejects such ids[^]*router.ts:1/)]);
  expect(await answersIn("real")).toEqual([
    expect.stringContaining("A guest has no user."),
    expect.stringMatching(/stands[^]*Nothing checks for guests[^]*isId/),
  ]);
  expect((await threadOf("wrong")).opening.body).toContain("after an objection by author");

  const [id] = /\b[0-9a-f]{12}(?=`)/.exec((await threadOf("accepted")).opening.body)!;
  await team.comment("maintainer", `/reticle dismis ${id.slice(0, 5)} Staff only.`);
  expect(await lastComment()).toContain("Did you mean `/reticle dismiss`?");
  await team.comment("maintainer", `/reticle dismiss ${id.slice(0, 5)} Staff only.`);
  expect((await threadOf("accepted")).opening.body).toMatch(/Dismissed\*\* by maintainer: Staff only.\s+<details>/);
  expect(await summary()).toMatch(/1 finding: 1 high[^]*1 withdrawn, 1 dismissed/);

  await team.comment("author", "/reticle pause");
  const calls = model.calls.length;
  await team.push({ "a.ts": code("a", { ...PLANTED, 12: "report(user?.name);" }) });
  expect([await states(), model.calls.length]).toEqual([["error"], calls]);
  await team.comment("author", "/reticle resume");
  expect(await states()).toEqual(["error", "pending", "success"]);
  expect((await threadOf("real")).opening.body).toMatch(/Fixed\*\* as of \w+\.\s+<details>/);

  await team.commitToBase({ "AGENTS.md": "Every lock has a timeout.\n" });
  await team.comment("maintainer", "/reticle review the locking");
  expect(model.callsOf("find").at(-1).user).toMatch(/Every lock has a timeout[^]*the locking/);
  expect(await lastComment()).toContain("nothing new");

  const { comments, threads } = await read();
  expect(threads).toHaveLength(3);
  // The summary, and a reply to each of four commands.
  expect(comments.filter(({ ours }) => ours)).toHaveLength(5);
  expect(threads.flatMap(({ replies }) => replies).filter(({ ours }) => ours)).toHaveLength(3);
  expect((await states()).at(-1)).toBe("success");
}
