import { expect, test } from "vitest";
import { talkingModel, WEEK_BASE } from "../pull-request/week.ts";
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
