import { Reply } from "../forge/server.ts";
import { only, orNotFound } from "./state.ts";

/** The newest pipeline of a merge request decides whether it may merge. `jobs` holds each one's state, by name. */
export function addPipeline(state, fields) {
  const pipeline = { id: ++state.lastId, project_id: 1, source: "merge_request_event", jobs: {}, ...fields };
  state.pipelines.push(pipeline);
  return pipeline;
}

export function headPipelineOf(state, iid) {
  const pipeline = state.pipelines.findLast((candidate) => candidate.iid === iid);
  if (!pipeline) return null;
  const { jobs, ...fields } = pipeline;
  const external = state.statuses.filter((status) => status.pipeline_id === pipeline.id);
  const states = Object.values({ ...jobs, ...Object.fromEntries(external.map((each) => [each.context, each.state])) });
  return { ...fields, status: ["running", "pending", "failed"].find((each) => states.includes(each)) ?? "success" };
}

export const PIPELINE_ROUTES = {
  "POST /statuses/{sha}"({ state, repository }, { params: { sha }, body }) {
    only(body, "state", "context", "description", "target_url", "pipeline_id");
    orNotFound(repository.resolve(sha));
    if (!["pending", "running", "success", "failed", "canceled", "skipped"].includes(body.state)) {
      return new Reply(400, { error: "state does not have a valid value" });
    }
    const matches = (each) => each.project_id === 1 && each.sha === sha && (body.pipeline_id ?? each.id) === each.id;
    const iid = state.pulls.find(({ versions }) => versions[0].head_sha === sha)?.iid;
    const pipeline = state.pipelines.findLast(matches) ?? addPipeline(state, { sha, iid, source: "external" });
    if (body.context in pipeline.jobs) return new Reply(400, { message: { name: ["has already been taken"] } });

    const last = state.statuses.findLast((each) => each.pipeline_id === pipeline.id && each.context === body.context);
    if (last?.state === "pending" && body.state === "pending") {
      return new Reply(400, { message: "Cannot transition status via :enqueue from :pending" });
    }
    state.statuses.push({ sha, ...body, pipeline_id: pipeline.id });
    return new Reply(201, body);
  },
};
