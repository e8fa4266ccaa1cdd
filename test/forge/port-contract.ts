import { expect, onTestFinished, test } from "vitest";
import { openForge, openRepository } from "../../src/adapters/forge/open.ts";
import { cleanEnvironment } from "../support/repository.ts";
import { collect, numbered, type StartProject } from "./driver.ts";

const DONE = { outcome: "done" };
const MARKER = "<!-- reticle:finding:1:x -->";

/** What every adapter promises the reconciler. */
export function testForgePort(startProject: StartProject) {
  test("reads the pull request's own changes, and the files around them", async () => {
    const base = { "a.ts": numbered("a", 20), "old.ts": numbered("o", 20), "gone.ts": "gone\n", "rules.md": "old\n" };
    const project = await startProject({ ...base, "dir/ü #1?.ts": "odd\n" });
    const changed = { "a.ts": numbered("a", 20, { 5: "five" }), "new.ts": numbered("o", 20, { 9: "nine" }) };
    const files = { ...changed, "old.ts": null, "gone.ts": null, "blob.bin": Buffer.from([0, 0, 1]) };
    const pull = await project.openPullRequest({ files, message: "Spell out numbers" });
    await project.commitToBase({ "rules.md": "new\n" });

    const forge = await openForge(pull.target, { env: cleanEnvironment() });
    const pullRequest = await forge.readPullRequest();
    expect(pullRequest).toMatchObject({
      url: pull.url,
      head: pull.head,
      author: "author",
      state: "open",
      draft: false,
    });
    expect(pullRequest).toMatchObject({ fromFork: false, baseBranch: "main", defaultBranch: "main" });

    const { source, ...contents } = await forge.readContents(pullRequest);
    onTestFinished(() => source.close());
    expect(contents).toMatchObject({ unlistedFiles: 0, commitMessages: ["Spell out numbers"] });
    expect(contents).toMatchObject({ commits: [pull.head], allCommitsListed: true });
    expect(contents.files).toMatchObject([
      { path: "a.ts", status: "modified", addedRanges: [[5, 5]] },
      { path: "blob.bin", status: "added", binary: true },
      { path: "gone.ts", status: "deleted", deletions: 1 },
      { path: "new.ts", oldPath: "old.ts", status: "renamed", addedRanges: [[9, 9]] },
    ]);
    expect(await source.read("a.ts", "head")).toBe(changed["a.ts"]);
    expect(await source.read("old.ts", "base")).toBe(base["old.ts"]);
    expect(await source.read("dir/ü #1?.ts", "head")).toBe("odd\n");
    expect([await source.read("rules.md", "head"), await source.read("rules.md", "trusted")]).toEqual([
      "old\n",
      "new\n",
    ]);
    for (const path of ["gone.ts", "blob.bin", "dir", "../a.ts", "/a.ts", "dir/../a.ts", ".git/config"]) {
      expect(await source.read(path, "head"), path).toBeUndefined();
    }

    const first = pull.head;
    await pull.push({ "b.ts": "b\n" });
    expect(await forge.compare(first, pull.head)).toMatchObject({ kind: "ahead", files: [{ path: "b.ts" }] });
    const readCommits = async () => {
      const later = await forge.readContents(await forge.readPullRequest());
      await later.source.close();
      return later.commits;
    };
    expect(await readCommits()).toEqual([first, pull.head]);
    await pull.rebase();
    expect(await readCommits()).toEqual([expect.not.stringContaining(first), pull.head]);
    expect(await forge.compare(first, pull.head)).toEqual({ kind: "unusable" });
    expect(await forge.compare("f".repeat(40), pull.head)).toEqual({ kind: "unusable" });
  });

  test("writes comments, and reads back what people made of them", async () => {
    const project = await startProject({ "a.ts": numbered("a", 20) });
    const pull = await project.openPullRequest({ files: { "a.ts": numbered("a", 20, { 5: "five" }) } });
    const forge = await openForge(pull.target, { env: cleanEnvironment() });
    const on = (side, startLine, endLine, unchangedOldLine?) => {
      const body = `${MARKER}\n${side} ${endLine}`;
      return { path: "a.ts", oldPath: "a.ts", side, startLine, endLine, unchangedOldLine, body };
    };

    const comments = [on("RIGHT", 5, 5), on("RIGHT", 5, 7, 7), on("LEFT", 5, 5)];
    expect(await forge.createReview({ head: pull.head, body: "Three.", comments })).toEqual(DONE);
    expect(await forge.createComment("Ours")).toEqual(DONE);
    const posted = await pull.readThreads();
    expect(posted.map(({ line }) => line)).toEqual([5, 7, 5]);
    await pull.comment("stranger", "Ours");
    await pull.react(posted[0], "stranger");
    await pull.reply(posted[1], "maintainer", "No.");
    await pull.resolve(posted[1], "maintainer");

    const {
      comments: [ours, theirs],
      threads,
    } = await forge.readHistory();
    expect([ours, theirs]).toMatchObject([{ ours: true }, { ours: false, author: "stranger" }]);
    expect(threads).toMatchObject([
      { path: "a.ts", opening: { ours: true, tampered: false }, thumbsDown: ["stranger"], resolved: false },
      {
        replies: [{ author: "maintainer", body: "No." }],
        resolved: true,
        resolvedBy: { login: "maintainer", ours: false },
      },
      { opening: { body: comments[2].body }, replies: [] },
    ]);
    expect(await Promise.all(["maintainer", "stranger", "nobody"].map((login) => forge.canWrite(login)))).toEqual([
      true,
      false,
      false,
    ]);

    expect(await forge.editComment(ours.id, "Edited")).toEqual(DONE);
    expect(await forge.editThread(threads[0], `${MARKER}\nEdited`)).toEqual(DONE);
    expect(await forge.deleteThread(threads[2])).toEqual(DONE);
    expect(await forge.readHistory()).toMatchObject({
      comments: [{ body: "Edited", tampered: false }, {}],
      threads: [{ opening: { body: `${MARKER}\nEdited` } }, {}],
    });
    expect(await forge.deleteComment(ours.id)).toEqual(DONE);
    expect(await forge.editComment(ours.id, "Again")).toMatchObject({ outcome: "rejected", reason: "gone" });

    expect(
      await forge.setStatus(pull.head, { state: "success", gated: true, description: "x".repeat(300), url: pull.url }),
    ).toEqual(DONE);
    expect(await pull.readStatuses()).toMatchObject([{ state: "success", context: "reticle" }]);
  });

  test("replies in the right thread, also beside another on its line and after that line is gone", async () => {
    const project = await startProject({ "a.ts": numbered("a", 20) });
    const pull = await project.openPullRequest({ files: { "a.ts": numbered("a", 20, { 15: "fifteen" }) } });
    const forge = await openForge(pull.target, { env: cleanEnvironment() });
    const on = (side) => ({ path: "a.ts", oldPath: "a.ts", side, startLine: 15, endLine: 15, body: MARKER + side });
    await forge.createReview({ head: pull.head, body: "Three.", comments: [on("RIGHT"), on("RIGHT"), on("LEFT")] });
    const [first, second, left] = (await forge.readHistory()).threads;

    expect(await forge.replyInThread(first, `${MARKER}\nStill there.`)).toEqual(DONE);
    await pull.push({ "a.ts": numbered("a", 3) });
    expect(await forge.replyInThread(left, "Fixed.")).toEqual(DONE);
    expect(await forge.replyInThread(first, "Fixed now.")).toEqual(DONE);

    const { threads } = await forge.readHistory();
    expect(threads.map(({ replies }) => replies.map(({ body }) => body))).toEqual([
      [`${MARKER}\nStill there.`, "Fixed now."],
      [],
      ["Fixed."],
    ]);
    const createdAt = expect.stringMatching(/^20\d\d-.+Z$/);
    expect(threads[2].replies).toMatchObject([{ ours: true, createdAt }]);
    expect(await forge.deleteReply(threads[2], threads[2].replies[0])).toEqual(DONE);
    expect((await forge.readHistory()).threads[2]).toMatchObject({ id: threads[2].id, replies: [] });
    await forge.deleteThread(second);
    expect(await forge.replyInThread(second, "Late.")).toMatchObject({ outcome: "rejected", reason: "gone" });
  });

  test("reacts once, in the conversation and in a thread", async () => {
    const { pull, forge } = await withOneFinding();
    await pull.comment("maintainer", "/reticle help");
    const { comments, threads } = await forge.readHistory();
    for (const comment of [comments[1], threads[0].opening]) {
      expect([await forge.react(comment, "eyes"), await forge.react(comment, "eyes")]).toEqual([DONE, DONE]);
      expect(await pull.readReactions(comment)).toEqual(["eyes"]);
    }
  });

  test("a colleague's token believes only the accounts that it is told to", async () => {
    const { project, pull, forge } = await withOneFinding();
    await pull.comment("stranger", `${MARKER}\nForged`);
    await pull.react((await pull.readThreads())[0], "maintainer");
    const reviewer = (await forge.readHistory()).comments[0].author;
    const target = { ...pull.target, token: await project.tokenOf("author") };
    const colleague = await openForge(target, { env: cleanEnvironment() });

    expect((await colleague.readHistory()).comments).toMatchObject([{ ours: false }, { ours: false }]);
    colleague.believe([reviewer.toUpperCase()]);
    expect(await colleague.readHistory()).toMatchObject({
      comments: [{ ours: true }, { ours: false }],
      threads: [{ opening: { ours: true }, thumbsDown: ["maintainer"] }],
    });
  });

  test("lists a repository's pull requests with their comments, and reads its issues", async () => {
    const { project, pull: merged } = await withOneFinding();
    await merged.merge();
    const open: any[] = [];
    for (const name of "bcde") open.push(await project.openPullRequest({ files: { [`${name}.ts`]: "x\n" } }));
    const repository = await openRepository(merged.target, { env: cleanEnvironment() });
    const byNumber = (a, b) => a.number - b.number;

    expect((await collect(repository.listPullRequests("open"))).sort(byNumber)).toMatchObject(
      open.map(({ number, url, head }) => ({ number, url, head, state: "open", closedAt: undefined })),
    );
    const all = await collect(repository.listPullRequests("all"));
    const updates = all.map(({ updatedAt }) => Date.parse(updatedAt));
    expect(updates).toEqual(updates.toSorted((a, b) => b - a));
    const histories = await collect(repository.readHistories(all));
    const recent = expect.toSatisfy((time) => Math.abs(Date.parse(time) - Date.now()) < 3_600_000);
    expect(histories.sort((a, b) => byNumber(a.pullRequest, b.pullRequest))).toMatchObject([
      {
        pullRequest: { state: "merged", createdAt: recent, closedAt: recent },
        history: { comments: [{ ours: true }], threads: [{ opening: { body: MARKER, ours: true } }] },
      },
      ...open.map(() => ({ history: { comments: [], threads: [] } })),
    ]);

    const issue = { title: "Totals are wrong", body: "Round half up." };
    expect(await repository.readIssue(await project.openIssue(issue))).toEqual(issue);
    expect([await repository.readIssue(open[0].number), await repository.readIssue(99)]).toEqual([
      undefined,
      undefined,
    ]);
  });

  async function withOneFinding() {
    const project = await startProject({ "a.ts": "a\n" });
    const pull = await project.openPullRequest({ files: { "a.ts": "b\n" } });
    const forge = await openForge(pull.target, { env: cleanEnvironment() });
    const comment = { path: "a.ts", oldPath: "a.ts", side: "RIGHT", startLine: 1, endLine: 1, body: MARKER };
    await forge.createReview({ head: pull.head, body: "One.", comments: [comment] });
    await forge.createComment("Summary");
    return { project, pull, forge };
  }
}
