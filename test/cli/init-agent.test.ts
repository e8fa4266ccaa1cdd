import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { parseCommandLine } from "../../src/entry/cli/program.ts";
import { runCommand } from "../support/command.ts";
import { createRepository, scratchFolder } from "../support/repository.ts";

const CONFLICT = ["<<<<<<< ours", "a();", "=======", "b();", ">>>>>>> theirs", ""].join("\n");

function project(files = {}, env?) {
  const repository = createRepository({ ".reticle.yaml": "failOnSeverity: high\n", ...files }, undefined, env);
  const { root: cwd, write, git } = repository;
  return {
    ...repository,
    init: (flag) => runCommand(["init", flag], { cwd, env: repository.env }),
    read: (path) => readFileSync(join(cwd, path), "utf8"),
    tryCommit: (text) => {
      write({ "a.js": text });
      git("add", "a.js");
      return spawnSync("git", ["commit", "-m", "Change"], { cwd, env: repository.env, encoding: "utf8" });
    },
  };
}

describe("init --agent", () => {
  test("keeps what is there, and changes nothing the second time", async () => {
    const { init, read, commit, git } = project({
      ".mcp.json": '\ufeff{\r\n\t// Ours.\r\n\t"mcpServers": { "db": { "command": "db" }, }\r\n}\r\n',
      ".codex/config.toml": '# Ours.\n[mcp_servers.db]\ncommand = "db"',
      ".agents/skills/reticle/SKILL.md": "Edited.\n",
    });
    expect((await init("--agent")).exitCode).toBe(0);
    const servers = { db: { command: "db" }, reticle: { command: "reticle", args: ["mcp"] } };
    expect(parseJson(read(".mcp.json")).mcpServers).toMatchObject(servers);
    expect(parseToml(read(".codex/config.toml")).mcp_servers).toEqual(servers);
    expect(read(".mcp.json") + read(".codex/config.toml")).toMatch(/\/\/ Ours.*# Ours/s);
    expect(read(".agents/skills/reticle/SKILL.md")).toBe("Edited.\n");

    const commands = [...read(".claude/skills/reticle/SKILL.md").matchAll(/`reticle (.+?)`/g)].map(([, line]) =>
      line.split(" "),
    );
    expect(commands.length).toBeGreaterThan(3);
    for (const args of [...commands, JSON.parse(read(".cursor/mcp.json")).mcpServers.reticle.args])
      parseCommandLine(args);
    commit();
    expect([(await init("--agent")).exitCode, git("status", "--porcelain")]).toEqual([0, ""]);
  });

  test.each([
    [".mcp.json", '{"mcpServers": '],
    [".cursor/mcp.json", "[]"],
    [".codex/config.toml", 'mcp_servers = { db = { command = "db" } }\n'],
    [".cursor/mcp.json", { linkTo: "../../elsewhere.json" }],
  ])("writes nothing if it cannot add to %s", async (path, content) => {
    const { init, git } = project({ [path]: content });
    const { exitCode } = await init("--agent");
    expect([exitCode, git("status", "--porcelain")]).toEqual([2, ""]);
  });
});

describe("init --hook", () => {
  test("blocks a failed gate, and warns of a missing key or broken settings", async () => {
    const { init, tryCommit, write } = project();
    await init("--hook");
    expect(tryCommit(CONFLICT)).toMatchObject({ status: 1, stderr: expect.stringContaining("The gate failed") });
    const warned = { status: 0, stderr: expect.stringContaining("goes ahead") };
    expect(tryCommit("a();\n")).toMatchObject(warned);
    write({ ".reticle.yaml": "provider: [" });
    expect(tryCommit("b();\n")).toMatchObject(warned);
  });

  test.each([
    ["a shell script", "#!/bin/sh -e\necho ours >&2\nexit 1\n"],
    ["another program", '#!/usr/bin/env node\nconsole.error("ours");\nprocess.exit(1);\n'],
  ])("keeps %s in core.hooksPath, however often it runs", async (_, hook) => {
    const { init, tryCommit, git, root } = project({ "my hooks/pre-commit": hook });
    chmodSync(join(root, "my hooks/pre-commit"), 0o755);
    git("config", "core.hooksPath", "my hooks");
    await init("--hook");
    expect((await init("--hook")).stdout).toContain("already runs reticle");
    expect(tryCommit("a();\n")).toMatchObject({ status: 1, stderr: expect.stringMatching(/goes ahead.*\nours\n$/) });
    expect(existsSync(join(root, ".git/hooks/pre-commit"))).toBe(false);
  });

  test("in a folder that all repositories share, it reviews only this one", async () => {
    const ours = project();
    const other = project({}, ours.env);
    ours.git("config", "--global", "core.hooksPath", scratchFolder());
    await ours.init("--hook");
    expect([ours.tryCommit(CONFLICT).status, other.tryCommit(CONFLICT).status]).toEqual([1, 0]);
  });
});
