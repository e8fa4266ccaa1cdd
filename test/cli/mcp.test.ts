import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { replyTo } from "../support/agent.ts";
import { bugFinder, buggy, bugNamedIn } from "../support/bug-finder.ts";
import { builtCommand, runCommand } from "../support/command.ts";
import { startModelServer } from "../support/model-server.ts";
import { code } from "../support/pull-request.ts";
import { createRepository } from "../support/repository.ts";

const names = (findings) => findings.map(({ title }) => bugNamedIn(title)).sort();

async function setUp(...flags) {
  const repository = createRepository({ "a.ts": code("a"), "b.ts": code("b") });
  repository.write({ "a.ts": code("a", { 5: buggy("one") }), "b.ts": code("b", { 5: buggy("two") }) });
  const { root: cwd, env }: any = repository;
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [builtCommand(), "mcp", ...flags], cwd, env }),
  );
  onTestFinished(() => client.close());
  // The client checks each result against the schema that it was given here.
  const { tools } = await client.listTools();

  const call = async (name, input = {}): Promise<any> => {
    const { isError, content, structuredContent }: any = await client.callTool({ name, arguments: input });
    return isError ? { error: content[0].text } : structuredContent;
  };
  const finish = async (name, input = {}, handlers = {}) => {
    for (;;) {
      const result = await call(name, input);
      if (!["tasks", "running"].includes(result.status)) return result;
      for (const task of result.tasks ?? []) await call("answer", { id: task.id, reply: replyTo(task, handlers) });
    }
  };
  return { ...repository, tools, call, finish };
}

test("with no key the agent reviews, sees its fix confirmed, and dismisses in its own name", async () => {
  const { call, finish, write, root, env } = await setUp();
  const { tasks, findings } = await call("review");
  expect(findings).toBeUndefined();
  expect((await call("task", { id: tasks[0].id })).text).toBe(readFileSync(tasks[0].request, "utf8"));
  await call("answer", { id: tasks[0].id, reply: "Looks fine." });
  expect((await call("review")).tasks[0].problem).toContain("no JSON");

  const first = await finish("review");
  expect([first.status, first.models.provider, names(first.findings)]).toEqual(["complete", "agent", ["one", "two"]]);
  write({ "a.ts": code("a", { 5: "report();" }) });
  const second = await finish("review");
  expect([names(second.findings), names(second.closed), second.closed[0].status]).toEqual([["two"], ["one"], "fixed"]);

  const { id } = second.findings[0];
  expect((await call("dismiss", { id, reason: " " })).error).toContain("needs a reason");
  await call("dismiss", { id: id.slice(0, 7), reason: "It is intended." });
  expect((await call("findings")).findings).toEqual([]);
  const { stdout } = await runCommand(["review", "--provider", "none"], { cwd: root, env });
  expect(stdout).toContain("by an agent: It is intended.");
});

test("fix asks for all its edits at once, and the next review confirms them", async () => {
  const { call, finish, root } = await setUp();
  await finish("review");
  const fix = ({ user }) => {
    const [path, name] = user.includes("about one") ? ["a", "one"] : ["b", "two"];
    return { edits: [{ path: `${path}.ts`, quote: buggy(name), replacement: "report();" }] };
  };
  const { tasks } = await call("fix", { all: true });
  expect(tasks.map(({ kind }) => kind)).toEqual(["fix", "fix"]);
  const { fixes } = await finish("fix", { all: true }, { fix });
  expect(fixes.map(({ status }) => status)).toEqual(["applied", "applied"]);
  expect(readFileSync(join(root, "a.ts"), "utf8")).toBe(code("a", { 5: "report();" }));
  expect((await finish("review")).closed.map(({ status }) => status)).toEqual(["fixed", "fixed"]);
});

test("a slow model's review returns as running, goes on meanwhile, and is paid for once", async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const model = await startModelServer({
    ...bugFinder(),
    find: (request) => held.then(() => bugFinder().find(request)),
  });
  const { call, finish } = await setUp(...model.flags);
  expect((await call("review")).status).toBe("running");
  expect((await call("findings")).findings).toEqual([]);
  release();
  expect(names((await finish("review")).findings)).toEqual(["one", "two"]);
  expect(model.callsOf("find")).toHaveLength(1);
});

test("no argument names a folder, a setting or a file outside the tasks", async () => {
  const { tools, call, root } = await setUp();
  expect(tools.filter(({ outputSchema }) => !outputSchema)).toEqual([]);
  const refused: [string, object][] = [
    ["review", { cwd: ".." }],
    ["review", { settings: { provider: "none" } }],
    ["review", { reproduce: true }],
    ["review", { paths: [".."] }],
    ["review", { base: "--output=a.ts" }],
    ["fix", { all: true, reproduce: true }],
    ["task", { id: "../a.ts" }],
    ["answer", { id: join(root, "a.ts"), reply: "{}" }],
  ];
  for (const [name, input] of refused) expect(await call(name, input)).toHaveProperty("error");
  expect(readFileSync(join(root, "a.ts"), "utf8")).toContain(buggy("one"));
});

test("the server ends with its input", async () => {
  const { root, env } = createRepository({});
  expect(await runCommand(["mcp"], { cwd: root, env })).toEqual({ exitCode: 0, stdout: "", stderr: "" });
});
