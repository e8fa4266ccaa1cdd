import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import type { Readable } from "node:stream";
import { McpServer, type CallToolResult } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import { openLocalChange } from "../../adapters/git/local-change.ts";
import { describeCredentials } from "../../adapters/model/profiles.ts";
import { ReticleError } from "../../core/error.ts";
import type { AgentTask } from "../../core/report.ts";
import { shortHash } from "../../core/text.ts";
import { VERSION } from "../../core/version.ts";
import { runFix } from "../run/fix.ts";
import { runReview } from "../run/local.ts";
import type { CommonOptions, InProcess, ReviewOptions } from "../run/options.ts";
import { AGENT, dismissFinding, listFindings, openRemembered } from "../run/remembered.ts";
import { loadLocalSettings } from "../run/settings.ts";
import { createJobs, type Jobs } from "./jobs.ts";
import { describeFindings, describeFixes, describeReview, FindingsResult, FixResult, ReviewResult } from "./results.ts";

/** Fixed when the server starts. A tool's arguments choose a change or a finding, and never a folder or a setting. */
type Options = InProcess<CommonOptions>;

const findingId = z.string().describe("A finding's id, which may be shortened");
const taskId = z.string().describe("A task's id");

/** Serves until the client closes its end, or the signal fires. */
export async function serveMcp(options: Options & { signal: AbortSignal }, stdin: Readable): Promise<void> {
  const jobs = createJobs();
  const handle = serveStdio(() => {
    const server = new McpServer({ name: "reticle", version: VERSION });
    addReview(server, options, jobs);
    addFix(server, options, jobs);
    addTasks(server, jobs);
    addFindings(server, options);
    return server;
  });
  await once(stdin, "end", { signal: options.signal }).catch(() => {});
  await handle.close();
}

function addReview(server: McpServer, options: Options, jobs: Jobs): void {
  const description =
    "Review the work on this branch, committed or not, for bugs, and recheck earlier findings. On the status `running`, " +
    "call again with the same arguments. On `tasks`, you are the model: answer them, change no file, and call again.";
  const inputSchema = z.strictObject({
    base: z.string().min(1).optional().describe("Start at the merge base with this ref, not with the default branch"),
    uncommitted: z.boolean().optional().describe("Only what is not committed yet"),
    staged: z.boolean().optional().describe("Only what the next commit would hold"),
    paths: z.array(z.string()).optional().describe("Only these files and folders"),
  });
  server.registerTool("review", { description, inputSchema, outputSchema: ReviewResult }, async (change) => {
    const work = async (): Promise<z.infer<typeof ReviewResult>> =>
      describeReview(await runReview({ ...(await withModel(options)), ...change, remember: true }));
    return asResult(await jobs.poll(keyOfChange({ ...options, ...change }), work));
  });
}

/** Of the code too, so that a review which nobody collected is not given for a later version. */
async function keyOfChange(options: InProcess<ReviewOptions>): Promise<string> {
  const { change, source } = await openLocalChange(options);
  await source.close();
  return shortHash(JSON.stringify([change, options.paths]));
}

function addFix(server: McpServer, options: Options, jobs: Jobs): void {
  const description =
    "Apply the fixes of findings to the working tree. One that is only `applied` stays open until the next `review`. It commits nothing and runs no code. " +
    "On the status `running` or `tasks`, go on as with `review`.";
  const inputSchema = z.strictObject({
    ids: z.array(findingId).optional(),
    all: z.boolean().optional().describe("Every open finding, in place of ids"),
    dryRun: z.boolean().optional().describe("Only return the patch"),
  });
  server.registerTool("fix", { description, inputSchema, outputSchema: FixResult }, async (choice) => {
    const work = async (): Promise<z.infer<typeof FixResult>> =>
      describeFixes((await runFix({ ...(await withModel(options)), ...choice })).report);
    return asResult(await jobs.poll(JSON.stringify(choice), work));
  });
}

/** Where no key or setting names a model, the agent is one. */
async function withModel(options: Options): Promise<Options> {
  const { provider } = describeCredentials((await loadLocalSettings(options)).settings, options.env);
  return provider === "auto" ? { ...options, settings: { ...options.settings, provider: "agent" } } : options;
}

function addTasks(server: McpServer, { tasks }: Jobs): void {
  const taskOf = (id: string): AgentTask => {
    const task = tasks.get(id);
    if (task) return task;
    throw new ReticleError("usage", "There is no such task. Call `review` or `fix` again for the tasks that wait.");
  };
  server.registerTool(
    "task",
    {
      description: "Read a task's request, if you cannot read its file.",
      inputSchema: z.strictObject({ id: taskId }),
      outputSchema: z.object({ text: z.string() }),
      annotations: { readOnlyHint: true },
    },
    async ({ id }) => {
      const text = await readFile(taskOf(id).request, "utf8");
      return { content: [{ type: "text", text }], structuredContent: { text } };
    },
  );
  const reply = z.union([z.looseObject({}), z.string()]).describe("The JSON object that the request asks for");
  server.registerTool(
    "answer",
    {
      description: "Answer a task. When all are answered, call the tool that gave them again, with the same arguments.",
      inputSchema: z.strictObject({ id: taskId, reply }),
      outputSchema: z.object({ message: z.string() }),
      annotations: { destructiveHint: false, openWorldHint: false },
    },
    async ({ id, reply: given }) => {
      await writeFile(taskOf(id).reply, typeof given === "string" ? given : JSON.stringify(given));
      return asResult({ message: "Saved. When all tasks are answered, repeat the call that gave them." });
    },
  );
}

function addFindings(server: McpServer, options: Options): void {
  server.registerTool(
    "findings",
    {
      description: "List this branch's remembered findings, open and closed, as of the last review. It calls no model.",
      inputSchema: z.strictObject({}),
      outputSchema: FindingsResult,
      annotations: { readOnlyHint: true },
    },
    async () => {
      return asResult(describeFindings(listFindings(await openRemembered(options))));
    },
  );
  server.registerTool(
    "dismiss",
    {
      description: "Dismiss a finding that is wrong or intended. The user sees that an agent did so, and the reason.",
      inputSchema: z.strictObject({ id: findingId, reason: z.string() }),
      outputSchema: FindingsResult.pick({ closed: true, warnings: true }),
    },
    async (dismissal) => {
      const remembered = await openRemembered(options);
      const dismissed = await dismissFinding(remembered, { ...dismissal, by: AGENT }, options);
      const { closed, warnings } = describeFindings(listFindings(remembered));
      return asResult({ closed: closed.filter(({ id }) => id === dismissed.finding.id), warnings });
    },
  );
}

/** Some clients show the model only the text. */
function asResult(value: object): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: { ...value } };
}
