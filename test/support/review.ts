import { runPlan, runReview } from "../../src/entry/run/local.ts";
import { startModelServer } from "./model-server.ts";
import { createRepository } from "./repository.ts";

/** A repository whose working tree differs from its one commit, and a scripted model to review that with. */
export async function setUpReview({ before = {}, after, handlers = {}, settings = {} }: any) {
  const repository = createRepository({ "README.md": "A project.\n", ...before });
  repository.write(after);
  const model = await startModelServer(handlers);
  const optionsWith = (more: any = {}) => ({
    cwd: repository.root,
    env: repository.env,
    uncommitted: true,
    cache: false,
    ...more,
    settings: { ...model.settings, ...settings, ...more.settings },
  });
  return {
    repository,
    model,
    review: (more?) => runReview(optionsWith(more)),
    plan: (more?) => runPlan(optionsWith(more)),
  };
}

/** `count` lines that occur nowhere else. */
export function linesOfCode(name, count) {
  return Array.from({ length: count }, (_, index) => `export const ${name}_${index + 1} = compute(${index});\n`).join(
    "",
  );
}

/** The files whose diff a request holds. */
export function filesIn(call) {
  return [...call.user.matchAll(/^=== (\S+) \(/gm)].map((match) => match[1]);
}

export function outcomesOf(report) {
  return Object.fromEntries(
    report.files.map(({ path, outcome, reason }) => [path, reason ? `${outcome}: ${reason}` : outcome]),
  );
}

export function reasonsOf(review) {
  return Object.fromEntries(review.dropped.map(({ title, reason }) => [title, reason]));
}
