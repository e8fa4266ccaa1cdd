import { openForge } from "../../src/adapters/forge/open.ts";
import { expect, test } from "vitest";
import { reviewPullRequest } from "../../src/index.ts";
import { runStats } from "../../src/entry/run/stats.ts";
import { triggerOfComment } from "../../src/pull-request/trigger.ts";
import { talkingModel, WEEK_BASE, WEEK_CHANGE } from "../pull-request/week.ts";
import { CONFIRMED, found, REFUTED, startModelServer } from "../support/model-server.ts";
import { cleanEnvironment, scratchFolder } from "../support/repository.ts";
import { numbered, type StartProject } from "./driver.ts";

const BUGS = {
  user: { path: "user.ts", quote: "export const name = findUser(id).name;", title: "The user can be null" },
  cart: { path: "cart.ts", quote: "export const last = items[items.length];", title: "The index is past the end" },
  tax: { path: "tax.ts", quote: "export const rate = total / count;", title: "The count can be zero" },
};
const FIX = "export const name = findUser(id)?.name;";

/** The life of a pull request, as its author and its maintainer see it on any forge. */
export function testPullRequestLife(startProject: StartProject, { suggestionFence }: { suggestionFence: string }) {
  test("an objection and a question are each answered once, where they were made", async () => {
    const project = await startProject(WEEK_BASE);
    const pull = await project.openPullRequest({ files: WEEK_CHANGE });
    const settings: any = (await startModelServer(talkingModel())).settings;
    const env = cleanEnvironment(project.env);
    const review = () => reviewPullRequest({ pullRequest: pull.url, post: true, cwd: scratchFolder(), env, settings });
    await review();
    await pull.reply((await pull.readThreads())[0], "author", "@reticle The router validates this id.");
    await pull.comment("maintainer", "/reticle ask What does it change?");
    await review();

    expect(await review()).toMatchObject({ review: { findings: { length: 2 } } });
    const { comments, threads } = await (await openForge(pull.target, { env })).readHistory();
    const answers = (list) => list.filter(({ ours }) => ours).map(({ body }) => body);
    expect(answers(threads[0].replies)).toEqual([expect.stringContaining("Withdrawn")]);
    expect(answers(comments.slice(1))).toEqual([expect.stringContaining("A guest has no user.")]);
  });

  test("open, push, fix, merge from base, rebase, dismiss, rerun, merge", async () => {
    const project = await startProject({
      "user.ts": numbered("u", 20),
      "cart.ts": numbered("c", 20),
      "tax.ts": numbered("t", 20),
      ".reticle.yaml": "failOnSeverity: high\n",
    });
    const model = await startModelServer({
      find: ({ user }) =>
        found(
          ...Object.values(BUGS)
            .filter(({ quote }) => user.includes(quote))
            .map((bug) => ({ ...bug, message: "It throws.\n/close", suggestion: bug === BUGS.user ? FIX : null })),
        ),
      verify: CONFIRMED,
      recheck: ({ user }) => (user.includes(FIX) ? REFUTED : CONFIRMED),
    });
    const [cwd, env] = [scratchFolder(), cleanEnvironment(project.env)];
    const settings: any = { ...model.settings };
    const review = async ({ url }) => {
      model.calls.length = 0;
      return reviewPullRequest({ pullRequest: url, post: true, cwd, env, settings, cache: false });
    };
    const filesRead = () =>
      ["user.ts", "cart.ts", "tax.ts", "upstream.ts"].filter((path) =>
        model.callsOf("find").some(({ user }) => user.includes(path)),
      );
    const titles = ({ review: { findings } }) => findings.map(({ title }) => title).sort();

    const pull = await project.openPullRequest({ files: { "user.ts": numbered("u", 20, { 5: BUGS.user.quote }) } });
    const places = async () => (await pull.readThreads()).map(({ path, line }) => `${path}:${line}`);
    const gate = async () => (await pull.readStatuses()).at(-1)?.state;

    expect(await review(pull)).toMatchObject({ status: "complete", published: true, exitCode: 1 });
    expect(await places()).toEqual(["user.ts:5"]);
    expect((await pull.readThreads())[0].body).toContain(suggestionFence);
    expect(await gate()).toMatch(/^fail/);

    const opened = pull.head;
    await pull.push({
      "cart.ts": numbered("c", 20, { 9: BUGS.cart.quote }),
      "tax.ts": numbered("t", 20, { 12: BUGS.tax.quote }),
    });
    const pushed = await review(pull);
    expect(pushed.review.change.since).toBe(opened);
    expect(filesRead()).toEqual(["cart.ts", "tax.ts"]);
    expect(titles(pushed)).toHaveLength(3);
    expect((await places()).sort()).toEqual(["cart.ts:9", "tax.ts:12", "user.ts:5"]);

    await pull.push({ "user.ts": numbered("u", 20, { 5: FIX }) });
    const standing = [BUGS.tax.title, BUGS.cart.title];
    expect(titles(await review(pull))).toEqual(standing);

    await project.commitToBase({ "upstream.ts": "export const upstream = 1;\n" });
    await pull.mergeFromBase();
    expect(titles(await review(pull))).toEqual(standing);
    expect(filesRead()).toEqual([]);

    await project.commitToBase({ "cart.ts": `// Moves every line down.\n${numbered("c", 20)}` });
    await pull.rebase();
    const rebased = await review(pull);
    expect(filesRead()).toEqual(["user.ts", "cart.ts", "tax.ts"]);
    expect(rebased.review.findings.find(({ path }) => path === "cart.ts")).toMatchObject({
      startLine: 10,
      state: "standing",
    });
    expect(await places()).toHaveLength(3);

    const threadOn = async (file) => (await pull.readThreads()).find(({ path }) => path === file);
    await pull.react(await threadOn("cart.ts"), "stranger");
    expect(titles(await review(pull))).toEqual(standing);
    await pull.react(await threadOn("cart.ts"), "maintainer");
    await pull.resolve(await threadOn("tax.ts"), "maintainer");
    // Both fail the gate, so neither is enough, and each thread says so once.
    for (const _ of ["first", "rerun"]) expect(titles(await review(pull))).toEqual(standing);
    for (const file of ["cart.ts", "tax.ts"]) {
      expect(
        (await (await openForge(pull.target, { env })).readHistory()).threads.find(({ path }) => path === file)
          ?.replies,
      ).toHaveLength(1);
    }
    await pull.reply(await threadOn("cart.ts"), "maintainer", "/reticle dismiss It is never empty.");
    settings.failOnSeverity = "critical";
    expect(await review(pull)).toMatchObject({ review: { findings: [] }, exitCode: 0 });
    expect(await gate()).toBe("success");

    expect(await review(pull)).toMatchObject({ review: { findings: [] }, exitCode: 0 });
    expect(model.calls).toEqual([]);
    expect(await places()).toHaveLength(3);
    expect(await pull.readComments()).toHaveLength(1);

    for (const { body } of [...(await pull.readComments()), ...(await pull.readThreads())]) {
      expect(triggerOfComment({ body: `${body}\n\n/reticle review` }), "our comment starts a run").toBeUndefined();
    }

    await pull.merge();
    const merged = await reviewPullRequest({ pullRequest: pull.url, cwd, env, settings: model.settings, cache: false });
    expect(merged).toMatchObject({ status: "complete", published: false });

    const url = pull.url.replace(/(\/-)?\/\w+\/\d+$/, "");
    const { totals } = await runStats({ url, since: undefined, cwd, env, onProgress() {} });
    expect(totals).toMatchObject({ pullRequests: 1, posted: 3, fixed: 1, dismissed: 2, open: 0 });

    // A thumbs-down teaches; resolving a thread does not.
    const again = { "cart.ts": `${BUGS.cart.quote}\n`, "tax.ts": `${BUGS.tax.quote}\n` };
    const later = await review(await project.openPullRequest({ files: again }));
    expect(titles(later)).toEqual([BUGS.tax.title]);
    expect(later.review.dropped).toMatchObject([{ title: BUGS.cart.title, reason: "learned" }]);
  });
}
