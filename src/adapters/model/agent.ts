import * as fs from "node:fs";
import { join } from "node:path";
import { messageOf, ReticleError } from "../../core/error.ts";
import { joinSections } from "../../core/fence.ts";
import type { AgentTask } from "../../core/report.ts";
import { decodeText, shortHash } from "../../core/text.ts";
import { NO_USAGE } from "../../core/usage.ts";
import { VERSION } from "../../core/version.ts";
import type { Model, ModelProfiles, ModelRequest, Models, Reply } from "../../ports/model.ts";
import { readMasked } from "./ask.ts";
import { userMessage } from "./endpoint.ts";

/** Among the project's files, because an agent's sandbox lets it write neither to `.git` nor to the home folder. */
const FOLDER = ".reticle-tasks";
const TASK_FILE = /^\w+-([\da-f]{6})[\da-f]{12}\.(?:md|json|kept)$/;
const MAX_AGE_MS = 24 * 60 * 60 * 1000;

interface Options {
  /** The project's folder, and the caller's, which may be the only one that it can write to. */
  root: string;
  cwd?: string;
  /** False asks again what a finished run was told. The replies of a run that is under way still count. */
  cache: boolean;
}

/** The caller is the model: a request is a file for it to read, and the reply a file that it writes. */
export function openAgent(profiles: ModelProfiles, { root, cwd = root, cache }: Options): Models {
  const { folder, salt } = openFolder(isWritable(root) ? root : cwd);
  const asked: AgentTask[] = [];
  let version: string | undefined;
  let isFinished = true;
  const versionOf = (head: string): string => shortHash(salt, head).slice(0, 6);

  async function ask<T>(request: ModelRequest<T>): Promise<Reply<T>> {
    const { name: kind, jsonSchema } = request.format;
    // An agent reads more than the prompt, so its reply holds only for this version of the change.
    version = versionOf(request.head ?? "");
    const hash = shortHash(salt, JSON.stringify(jsonSchema), request.system, userMessage(request));
    const path = join(folder, `${kind}-${version}${hash}`);
    const task: AgentTask = { kind, request: `${path}.md`, reply: `${path}.json` };
    asked.push(task);
    if (!cache && !fs.existsSync(task.request)) fs.rmSync(task.reply, { force: true });

    const answer = fs.existsSync(task.reply) ? await readAnswer(task.reply, request) : {};
    if ("value" in answer) return { ok: true, value: answer.value, usage: NO_USAGE };
    isFinished = false;
    const waiting = { ...task, ...answer };
    fs.writeFileSync(task.request, describeTask(waiting, request));
    return { ok: false, cause: "unavailable", message: "The caller has yet to answer.", waiting, usage: NO_USAGE };
  }

  const model: Model = {
    ask: (request) =>
      ask(request).catch((error: unknown) => {
        isFinished = false;
        return { ok: false, cause: "unavailable", message: unusable(folder, error).message, usage: NO_USAGE };
      }),
  };
  return {
    profiles,
    review: model,
    verify: model,
    triage: model,
    deep: model,
    embedder: undefined,
    memoFor: (head) => (key, make) =>
      keptAt(
        join(folder, `context-${versionOf(head)}${shortHash(salt, head, VERSION, JSON.stringify(key))}.kept`),
        make,
      ),
    usage: () => ({ ...NO_USAGE }),
    warnings: () => [],
    keyWanted: () => false,
    close: () => removeOld(folder, asked, isFinished ? version : undefined).catch(() => {}),
  };
}

/** Every round asks again for the context of all the tasks so far. */
async function keptAt<Value>(path: string, make: () => Value | Promise<Value>): Promise<Value> {
  try {
    return (JSON.parse(fs.readFileSync(path, "utf8")) as { value: Value }).value;
  } catch {
    const value = await make();
    await fs.promises.writeFile(path, JSON.stringify({ value })).catch(() => {});
    return value;
  }
}

function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The salt is when this machine made the folder. A clone cannot know it, so it cannot bring replies of its own. */
function openFolder(parent: string): { folder: string; salt: string } {
  const folder = join(parent, FOLDER);
  const ignore = join(folder, ".gitignore");
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (fs.lstatSync(folder).isSymbolicLink()) throw new Error("it is a symlink");
    if (!fs.lstatSync(ignore, { throwIfNoEntry: false })) fs.writeFileSync(ignore, "*\n");
    const stats = fs.lstatSync(ignore, { bigint: true });
    if (!stats.isFile() || fs.readFileSync(ignore, "utf8").trim() !== "*") throw new Error("reticle did not make it");
    return { folder, salt: shortHash(fs.realpathSync(folder), String(stats.ctimeNs)) };
  } catch (cause) {
    throw unusable(folder, cause);
  }
}

function unusable(folder: string, cause: unknown): ReticleError {
  const cure = "Remove it, or run reticle in a folder that it can write to.";
  return new ReticleError("storage", `Cannot keep tasks in ${folder}: ${messageOf(cause)}. ${cure}`, { cause });
}

async function readAnswer<T>(file: string, request: ModelRequest<T>): Promise<{ value: T } | { problem?: string }> {
  const reply = await readMasked(decodeText(fs.readFileSync(file)), request);
  if (!reply.ok) return { problem: reply.complaint };
  const problem = request.format.flaw?.(reply.value);
  if (problem !== undefined) return { problem };
  const masked = reply.answers.map((json) => JSON.stringify(json)).join("\n");
  if (masked.includes("[REDACTED")) fs.writeFileSync(file, masked);
  return { value: reply.value };
}

function describeTask({ kind, reply, problem }: AgentTask, request: ModelRequest<unknown>): string {
  return joinSections([
    `# A task from reticle: ${kind}`,
    problem ? `**Your last reply could not be read.** ${problem} Replace it with a whole one.` : "",
    `Follow the instructions below, and write your reply, one JSON object and no prose, to this file (or pass it to the MCP tool \`answer\`):\n\n${reply}`,
    "You may read the repository yourself, which is quicker than asking for `lookups`. Quote code exactly: quotes are checked. Change no other file, or this task is void. When every task has its reply, repeat the reticle command or tool call that gave you the tasks.",
    `Today's date is ${new Date().toISOString().slice(0, "YYYY-MM-DD".length)}.`,
    `# Instructions\n\n${request.system}`,
    `# Material\n\n${userMessage(request)}`,
    `# The JSON Schema of your reply\n\nA field that the instructions do not ask for may be left out.\n\n\`\`\`json\n${JSON.stringify(request.format.jsonSchema)}\n\`\`\`\n`,
  ]);
}

/** A finished run keeps only the replies about its version, so that running it again asks nothing. */
async function removeOld(folder: string, asked: AgentTask[], finishedVersion: string | undefined): Promise<void> {
  const inUse = new Set(asked.flatMap(({ request, reply }) => [request, reply]));
  for (const name of await fs.promises.readdir(folder)) {
    const [path, version] = [join(folder, name), TASK_FILE.exec(name)?.[1]];
    if (version === undefined) continue;
    const isSpent = inUse.has(path) ? name.endsWith(".md") : version !== finishedVersion || name.endsWith(".kept");
    const isOld = !inUse.has(path) && Date.now() - fs.lstatSync(path).mtimeMs > MAX_AGE_MS;
    if (isOld || (finishedVersion !== undefined && isSpent)) fs.rmSync(path, { force: true });
  }
}
