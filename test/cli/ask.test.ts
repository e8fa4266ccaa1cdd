import { writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { expect, test } from "vitest";
import { talkingModel, WEEK_BASE } from "../pull-request/week.ts";
import { replyTo } from "../support/agent.ts";
import { buggy } from "../support/bug-finder.ts";
import { runCommand } from "../support/command.ts";
import { Raw, startModelServer } from "../support/model-server.ts";
import { code } from "../support/pull-request.ts";
import { createRepository } from "../support/repository.ts";

test("ask answers a question, holds a finding against words, and withdraws it on the code", async () => {
  const repository = createRepository(WEEK_BASE);
  repository.write({ "a.ts": code("a", { 5: buggy("one") }) });
  const model = await startModelServer(talkingModel());
  const reticle = (...args) => runCommand([...args, ...model.flags], { cwd: repository.root });
  const [{ id }] = JSON.parse((await reticle("review", "--format", "json")).stdout).findings;
  const ask = (question) => reticle("ask", id.slice(0, 4), question);

  expect(await ask("Why?")).toMatchObject({ exitCode: 0, stdout: "A guest has no user.\n" });
  expect((await ask("Trust me on this.")).stdout).toMatch(/^The finding stands[^]*router.ts:1\n.*isId/);
  expect((await reticle("review")).exitCode).toBe(1);
  expect((await ask("The router checks it.")).stdout).toMatch(/^The finding is withdrawn[^]*rejects such ids/);
  repository.write({ "b.ts": "b();\n" });
  expect((await reticle("review")).exitCode).toBe(0);
  repository.write({ "router.ts": "next();\n" });
  expect((await reticle("review")).exitCode).toBe(1);

  model.handlers.answer = new Raw({ status: 401 });
  expect(await ask("And now?")).toMatchObject({
    exitCode: 3,
    stdout: "",
    stderr: expect.stringContaining("No answer"),
  });
  expect((await reticle("ask", "ffff", "Why?")).exitCode).toBe(2);
});

test("a calling agent answers an objection as tasks, and the withdrawal outlives an edit elsewhere in the file", async () => {
  const repository = createRepository(WEEK_BASE);
  repository.write({ "a.ts": code("a", { 5: buggy("one") }) });
  const withAgent = async (...args) => {
    const kinds: string[] = [];
    for (;;) {
      const result = await runCommand([...args, "--provider", "agent"], { cwd: repository.root });
      if (result.exitCode !== 4 || kinds.length > 5) return { ...result, kinds };
      const paths = result.stdout
        .match(/\S+\.reticle-tasks\S+|\.reticle-tasks\S+/g)!
        .map((path) => resolve(repository.root, path));
      const [request, reply] = [/\.md$/, /\.json$/].map((end) => paths.find((path) => end.test(path))!);
      kinds.push(/find|verify|recheck|answer/.exec(basename(request))![0]);
      writeFileSync(reply, JSON.stringify(replyTo({ kind: kinds.at(-1), request }, talkingModel())));
    }
  };
  await withAgent("review");
  const [{ id }] = JSON.parse(
    (await runCommand(["findings", "--format", "json"], { cwd: repository.root })).stdout,
  ).findings;

  expect(await withAgent("ask", id, "The router checks it.")).toMatchObject({
    kinds: ["answer", "verify", "verify"],
    stdout: expect.stringMatching(/^The finding is withdrawn/),
  });
  repository.write({ "a.ts": code("a", { 5: buggy("one"), 25: "other();" }) });
  expect((await withAgent("review")).exitCode).toBe(0);
});
