import * as z from "zod";
import { messageOf } from "../../../core/error.ts";
import type { CommitStatus, Write } from "../../../ports/forge.ts";
import type { Api } from "../api.ts";
import { statusFields } from "../conventions.ts";
import type { ForgeOptions } from "../options.ts";
import { sleeperFor } from "../retrying-fetch.ts";
import { CommitId } from "../remote.ts";

const STATES = { pending: "pending", success: "success", failure: "failed", error: "failed" };
/** GitLab starts a pipeline a moment after the push, and one that starts after a failed gate would pass without it. */
const PIPELINE_PAUSES_MS = [2_000, 5_000];

const Pipeline = z.object({ id: z.number(), sha: CommitId, project_id: z.number().nullish() });
const MergeRequest = z.object({ target_project_id: z.number().nullish(), head_pipeline: Pipeline.nullish() });

interface StatusTarget {
  api: Api;
  /** The merge request's. */
  path: string;
  options: ForgeOptions;
}

/**
 * A status is a job in a pipeline. Where it finds none, GitLab makes one and takes it for the merge request's own, so
 * that our success could let failing tests merge. And in any pipeline, our failure blocks the merge.
 */
export async function setStatus(target: StatusTarget, head: string, status: CommitStatus): Promise<Write> {
  const { env } = target.options;
  if (env.GITLAB_CI || env.CI_MERGE_REQUEST_IID) return withheld("In GitLab CI the job's own result is the gate.");
  if (status.gated === false) return withheld("No gate is set.");

  const state = STATES[status.state];
  try {
    let pipeline = await findPipeline(target, head);
    for (const pauseMs of state === "failed" ? PIPELINE_PAUSES_MS : []) {
      if (pipeline) break;
      await sleeperFor(target.options)(pauseMs);
      pipeline = await findPipeline(target, head);
    }
    if (!pipeline) return withheld("The project has no pipeline for this commit that could hold the status.");
    const fields = { ...statusFields(status), state, pipeline_id: pipeline.id };
    return await target.api.write(`POST /statuses/${pipeline.sha}`, fields);
  } catch (error) {
    return { outcome: "unknown", message: messageOf(error) };
  }
}

/** The one that decides the merge, unless it is an earlier commit's, or runs in a fork. */
async function findPipeline({ api, path }: StatusTarget, head: string): Promise<z.infer<typeof Pipeline> | undefined> {
  const { head_pipeline: pipeline, target_project_id: project } = await api.get(path, MergeRequest);
  if (!pipeline || (pipeline.project_id ?? project) !== project) return undefined;
  if (pipeline.sha === head) return pipeline;
  // A pipeline of merged results runs on a merge of the head into the target branch.
  const commit = await api.find(`/repository/commits/${pipeline.sha}`, z.object({ parent_ids: z.array(z.string()) }));
  return commit?.parent_ids[1] === head ? pipeline : undefined;
}

function withheld(message: string): Write {
  return { outcome: "rejected", reason: "forbidden", message };
}
