import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { applyEdits, modify, parse as parseJson, type ParseError } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { messageOf, ReticleError } from "../../core/error.ts";
import { isObject } from "../../core/json.ts";
import type { Project } from "../run/settings.ts";
import { fileProblem, makeFolderInside } from "./files.ts";

const skill = (reticle: string): string => `---
name: reticle
description: Review the current code change for bugs with reticle, fix what it confirms, and check the fixes. Use when asked for a code review, and after writing code, before you commit or report that it is done.
---

# Review with reticle

reticle runs the review and remembers its findings. You are its model, so it needs no key. Use its MCP tools if you have
them, else the commands, from the repository's root.

1. **Start.** Run \`${reticle} review --provider agent\`, or call the tool \`review\`. That covers all the work on this
   branch, committed or not.
2. **Answer.** Exit code 4, or the status \`tasks\`, is no error: it lists tasks for you. Read each request file whole, and
   write the JSON that it asks for to its reply file, or pass it to the tool \`answer\`. Give each \`verify\` and \`recheck\`
   task to a subagent with a fresh context if you can, and tell it only the request's path. If you cannot, judge the
   claim as a stranger's, and try to disprove it. Change no file in the repository while tasks wait: that voids them.
3. **Repeat** the same command or call, and answer again, until you get a report. It takes up to five rounds. On the
   status \`running\`, just call again. An incomplete report is not a clean one: its warnings say what to do.
4. **Fix** each finding of medium severity or worse. Edit the code yourself, or run \`${reticle} fix ID --provider agent\`
   (tool \`fix\`), which gives you tasks in the same way. Run the tests that cover the code.
   If a finding is wrong or the behaviour is intended, run \`${reticle} dismiss ID "REASON" --agent\` (tool
   \`dismiss\`). Never dismiss one just to finish.
5. **Recheck.** Go back to step 1. A finding counts as fixed only when a review says so. \`${reticle} findings\` (tool
   \`findings\`) lists what is still open.

Stop when a complete review leaves nothing of medium severity or worse open, or after three reviews. Tell the user what
was fixed, what you dismissed and why, and what is still open.
`;

interface Server {
  command: string;
  args: string[];
}

/** Adds the skill and the MCP server for Claude Code, Codex and Cursor, and says what it did. */
export async function setUpAgents({ root, read }: Project): Promise<string[]> {
  const isDependency = existsSync(join(root, "node_modules/.bin/reticle"));
  const [command, ...args] = isDependency ? (["npx", "--no", "reticle"] as const) : (["reticle"] as const);
  const server = (...more: string[]): Server => ({ command, args: [...args, "mcp", ...more] });
  const addSkill = (text: string): string => text || skill([command, ...args].join(" "));
  const additions: Record<string, (text: string) => string> = {
    ".claude/skills/reticle/SKILL.md": addSkill,
    ".agents/skills/reticle/SKILL.md": addSkill,
    ".mcp.json": (text) => addToJson(text, server()),
    // Cursor may start a server in the home folder.
    ".cursor/mcp.json": (text) => addToJson(text, server("--cwd", "${workspaceFolder}")),
    ".codex/config.toml": (text) => addToToml(text, server()),
  };

  // Every file is read before any is written, so that a broken one leaves nothing half done.
  const files: { path: string; text: string; isNew: boolean }[] = [];
  for (const [path, add] of Object.entries(additions)) {
    const before = (await read(path)) ?? "";
    try {
      const text = add(before);
      files.push({ path, text, isNew: text !== before });
    } catch (cause) {
      const problem = messageOf(cause).split("\n")[0];
      throw new ReticleError("usage", `Cannot add to ${path}: ${problem}. Mend it and run this again.`, { cause });
    }
  }
  for (const { path, text } of files.filter(({ isNew }) => isNew)) {
    await makeFolderInside(root, dirname(path));
    await writeFile(join(root, path), text).catch((cause: unknown) => {
      throw new ReticleError("usage", `Cannot write ${path}: ${fileProblem(cause)}.`, { cause });
    });
  }
  return [
    ...files.map(({ path, isNew }) => (isNew ? `Wrote ${path}.` : `${path} is already set up.`)),
    "Restart your agent, allow the reticle server, and ask for a review.",
  ];
}

function addToJson(text: string, server: Server): string {
  const errors: ParseError[] = [];
  const json: unknown = parseJson(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const servers = isObject(json) ? (json.mcpServers ?? {}) : undefined;
  if (errors.length > 0 || !isObject(servers)) throw new Error("it is not a JSON object with mcpServers");
  if ("reticle" in servers) return text;
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const whole = text.trim() === "" ? "{}\n" : text;
  return applyEdits(
    whole,
    modify(whole, ["mcpServers", "reticle"], { type: "stdio", ...server }, { formattingOptions }),
  );
}

/** Appends, since writing the parsed file again would lose its comments. */
function addToToml(text: string, { command, args }: Server): string {
  const servers = parseToml(text).mcp_servers;
  if (isObject(servers) && "reticle" in servers) return text;
  const table = `${text && "\n"}[mcp_servers.reticle]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\n`;
  const added = text + (text.includes("\r\n") ? table.replaceAll("\n", "\r\n") : table);
  parseToml(added);
  return added;
}
