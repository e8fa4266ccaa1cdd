import { asResult } from "../../src/core/outcome.ts";
import { decodeSummary } from "../../src/pull-request/marker.ts";
import { allFindings } from "../../src/report/wording.ts";
import { reportFailure, reviewTarget } from "../../src/entry/run/review-target.ts";
import { bugFinder, bugNamedIn } from "./bug-finder.ts";
import { startGitHub } from "./github/server.ts";
import { startModelServer } from "./model-server.ts";
import { cleanEnvironment } from "./repository.ts";
import { filesIn } from "./review.ts";

/** `count` lines that occur nowhere else, with those in `changes` (by number, from 1) put in their place. */
export function code(name, changes: Record<number, string> = {}, count = 30) {
  const lines = Array.from(
    { length: count },
    (_, index) => changes[index + 1] ?? `const ${name}${index + 1} = ${index};`,
  );
  return `${lines.join("\n")}\n`;
}

/** A pull request on the GitHub fake, with a model that finds planted bugs. `before` is on main. */
export async function setUpPullRequest({
  before = {},
  after,
  settings = {},
  handlers = {},
  pull: fields,
  ...rest
}: any) {
  const github = await startGitHub({ files: { "README.md": "# Widgets\n", ...before }, ...rest });
  const pull = github.openPullRequest({ files: after, ...fields });
  const model = await startModelServer({ ...bugFinder(), ...handlers }, rest);
  const env = cleanEnvironment(github.env);
  const sleep = async () => {};

  /** As every entry point runs it. `sent` is what the finder was shown, and `read` the files in it. */
  async function run({ on = pull, token = github.token, settings: more = {}, ...options }: any = {}): Promise<any> {
    const target = { ...on.target, token };
    const overrides = { origin: "the test", values: { ...model.settings, ...settings, ...more } };
    const [callsBefore, requestsBefore] = [model.calls.length, github.requests.length];
    const result: any = await reviewTarget({
      target,
      trigger: { kind: "push" },
      layers: { trustRepositoryFile: true, overrides },
      post: true,
      cache: false,
      env,
      sleep,
      ...options,
    }).then(asResult, async (error) => {
      await reportFailure(target, error, { env, sleep });
      return { error };
    });
    const calls = model.calls.slice(callsBefore);
    const sent = calls.flatMap(({ kind, user }) => (kind === "find" ? [user] : [])).join("\n");
    const requests = github.requests.slice(requestsBefore);
    return {
      ...result,
      calls,
      requests,
      writes: requests
        .filter(({ isWrite }) => isWrite)
        .map(({ method, path }) => `${method} ${path.split("/")[4] ?? "graphql"}`),
      sent,
      read: (filesIn({ user: sent }) as string[]).sort(),
      standing:
        result.review &&
        allFindings(result.review)
          .map(({ title }) => bugNamedIn(title))
          .sort(),
    };
  }

  const summaries = () =>
    pull.comments.filter(({ login, body }) => login !== "stranger" && body.includes("<!-- reticle:summary"));
  return {
    github,
    pull,
    model,
    env,
    run,
    summaries,
    summary: () => summaries()[0].body.replace(/^<!--.*-->$/gm, ""),
    checkpoint: () => decodeSummary(summaries()[0].body).checkpoint!,
    /** The bugs that have an inline comment, once for each comment. */
    commented: () => pull.threads.map(({ body }) => bugNamedIn(body)).sort(),
    threadOf: (name) => pull.threads.find(({ body }) => bugNamedIn(body) === name),
    status: () => pull.statuses.at(-1),
  };
}

/** The numbered lines that a request shows as added to or removed from a file. */
export function changedLinesIn(sent, path) {
  const diff = sent.split(/^=== /m).find((part) => part.startsWith(`${path} (`)) ?? "";
  return [...diff.matchAll(/^([+-]\d+) /gm)].map((match) => match[1]);
}
