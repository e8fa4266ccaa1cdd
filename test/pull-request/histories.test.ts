import fc from "fast-check";
import { expect, test } from "vitest";
import { buggy } from "../support/bug-finder.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { talkingModel, WEEK_BASE } from "./week.ts";

// PROPERTY_RUNS=40 npx vitest run test/pull-request/histories     many long histories, a fault in every run of each
const HISTORIES = Number(process.env.PROPERTY_RUNS ?? 1);
const IS_LONG = HISTORIES > 1;
const SEED = Number(process.env.PROPERTY_SEED ?? 5);

const FILES = ["a", "b"];
const LINES = [4, 14, 24];
const EVENTS = ["plant", "plant", "fix", "shift", "rename", "merge", "rebase", "squash", "dismiss", "wipe", "rerun"];
const FAULTS = ["refused", "unanswered", "killed before", "killed after", "overlap", "overtaken"];

/** What is true of the pull request's code, kept apart from what reticle makes of it. */
class Story {
  files = FILES.map((name) => ({ name, path: `${name}.ts`, header: "", bugs: {} as Record<number, string[]> }));
  dismissed: string[] = [];
  count = 0;
  scene;

  contents() {
    const linesOf = (bugs) =>
      Object.fromEntries(Object.entries<string[]>(bugs).map(([line, names]) => [line, buggy(...names)]));
    return Object.fromEntries(
      this.files.map(({ name, path, header, bugs }) => [path, header + code(name, linesOf(bugs))]),
    );
  }

  standing() {
    const planted = this.files.flatMap(({ bugs }) => Object.values(bugs).flat());
    return planted.filter((name) => !this.dismissed.includes(name)).sort();
  }

  plant(pick) {
    (this.files[pick % FILES.length].bugs[LINES[pick % LINES.length]] ??= []).push(`bug${++this.count}`);
  }

  happen(event, pick) {
    const { github, pull, threadOf, summaries } = this.scene;
    const file = this.files[pick % FILES.length];
    const bug = this.standing()[pick % this.standing().length];
    const moveBase = () => github.commitToBase({ "upstream.ts": `${buggy(`upstream${++this.count}`)}\n` });
    const gone = {};

    if (event === "plant") this.plant(pick);
    if (event === "shift" || event === "squash") file.header += `// Note ${++this.count}\n`;
    if (event === "rename") [gone[file.path], file.path] = [null, `${file.name}${++this.count}.ts`];
    if (event === "fix") {
      for (const { bugs } of this.files)
        for (const line in bugs) bugs[line] = bugs[line].filter((name) => name !== bug);
    }
    if (["plant", "shift", "rename", "fix"].includes(event)) pull.push({ ...gone, ...this.contents() });
    if (event === "squash") pull.forcePush(this.contents());
    if (event === "merge" && moveBase()) pull.mergeFromBase();
    if (event === "rebase" && moveBase()) pull.rebase();
    if (event === "wipe") for (const summary of summaries()) pull.remove(summary);
    if (event === "dismiss" && bug && threadOf(bug)) {
      pull.reply(threadOf(bug), "maintainer", "/reticle dismiss It is intended.");
      this.dismissed.push(bug);
    }
  }
}

/** Runs with one fault at the n-th request. True if the runs that took part have all ended well. */
async function runWithFault({ github, pull, run }, at, fault) {
  if (fault === "overlap" || fault === "overtaken") {
    const { reached, release } = github.inject({ at, kind: "hold" });
    const slow = run();
    await Promise.race([reached, slow]);
    if (fault === "overtaken") pull.push({}, "Nothing but a new head");
    await run();
    release();
    await slow;
    return fault === "overlap";
  }
  const when = ["unanswered", "killed after"].includes(fault) ? "after" : "before";
  github.inject({ at, when });
  // To the forge, a process that has died is one that asks for nothing more.
  if (fault.startsWith("killed")) github.inject({ at: at + 1, times: Infinity, status: 401 });
  await run();
  return !fault.startsWith("killed");
}

function expectTruth(story, where) {
  const { commented, summaries, summary, checkpoint, pull, status } = story.scene;
  const standing = story.standing();
  expect(commented(), `a doubled comment ${where}`).toEqual([...new Set(commented())]);
  expect(summaries(), `summaries ${where}`).toHaveLength(1);
  const listed: string[] = [...summary().matchAll(/^\| high \|.*?about (\w+)/gm)].map((match) => match[1]);
  expect(listed.sort(), `the summary's findings ${where}`).toEqual(standing);
  expect(commented(), `a lost comment ${where}`).toEqual(expect.arrayContaining(standing));
  expect(checkpoint().head, `the state ${where}`).toBe(pull.head);
  expect(status().state, `the status ${where}`).toBe(standing.length > 0 ? "failure" : "success");
}

test(
  "no history and no fault leads to a doubled comment, a second summary or a lost finding",
  { timeout: HISTORIES * 600_000 },
  async ({ annotate }) => {
    const counts = { histories: 0, events: 0, faults: 0 };
    const step = fc.record({
      event: fc.constantFrom(...EVENTS),
      pick: fc.nat(29),
      firstFault: fc.nat(FAULTS.length - 1),
    });
    const steps = fc.array(step, { minLength: IS_LONG ? 4 : 3, maxLength: IS_LONG ? 6 : 3 });

    const property = fc.asyncProperty(steps, fc.nat(29), async (history, firstPick) => {
      const story = new Story();
      const before = story.contents();
      story.plant(firstPick);
      const settings = { failOnSeverity: "high" };
      const scene = (story.scene = await setUpPullRequest({ before, after: story.contents(), settings }));
      const opening = { event: "open", pick: 0, firstFault: firstPick };

      for (const [index, { event, pick, firstFault }] of [opening, ...history].entries()) {
        story.happen(event, pick);
        const undo = scene.github.snapshot();
        const { requests } = await scene.run();
        expectTruth(story, `after ${event}`);
        counts.events++;
        if (!IS_LONG && index !== history.length) continue;

        let resume = scene.github.snapshot();
        for (let at = 1; at <= requests.length; at++) {
          undo();
          const fault = FAULTS[(firstFault + at) % FAULTS.length];
          const where = `after ${event} (${index}), ${fault} at request ${at}`;
          const firstRequest = scene.github.requests.length;
          const ended = await runWithFault(scene, at, fault);
          scene.github.clearFaults();
          if (!ended) await scene.run();
          expectTruth(story, where);
          // Only runs that overlap may post a double and take it back.
          const deletions = scene.github.requests.slice(firstRequest).filter(({ method }) => method === "DELETE");
          expect(fault.startsWith("over") ? [] : deletions, `a double that was removed ${where}`).toEqual([]);
          counts.faults++;
          // The story goes on from one of the worlds that a fault left behind.
          if (at === 1 + pick && fault !== "overtaken") resume = scene.github.snapshot();
        }
        resume();
      }
      counts.histories++;
    });

    await fc.assert(property, { numRuns: HISTORIES, seed: SEED, endOnFailure: true });
    await annotate(JSON.stringify(counts));
  },
);

test.for(FAULTS)(
  "no answer is doubled or lost when any one request is %s",
  { timeout: 600_000 },
  async (fault, { annotate }) => {
    const scene = await setUpPullRequest({
      before: WEEK_BASE,
      after: { "a.ts": code("a", { 5: buggy("wrong"), 20: buggy("real") }) },
      handlers: talkingModel(),
    });
    const { github, pull, threadOf, summaries, status } = scene;
    await scene.run();
    pull.reply(threadOf("wrong"), "author", "@reticle The router validates this id.");
    const request = pull.comment("maintainer", "/reticle ask What does it change?\n/reticle review");
    const trigger = { kind: "request", by: "maintainer", commentId: String(request.id) };
    const run = () => scene.run({ trigger, settings: { failOnSeverity: "high" } });
    const undo = github.snapshot();
    const { requests } = await run();

    // A short run gives each request one kind of fault.
    const places = requests
      .map((_, index) => index + 1)
      .filter((at) => IS_LONG || FAULTS[at % FAULTS.length] === fault);
    for (const at of places) {
      undo();
      await runWithFault({ github, pull, run }, at, fault);
      github.clearFaults();
      const { standing } = await run();
      const answers = [...github.state.reviewComments, ...pull.comments].filter(({ body }) =>
        body.startsWith("<!-- reticle:answer"),
      );
      expect(
        answers.map(({ body }) => /Withdrawn|A guest|Reviewed/.exec(body)?.[0] ?? "").sort(),
        `request ${at}`,
      ).toEqual(["A guest", "Reviewed", "Withdrawn"]);
      expect([standing, summaries().length, pull.threads.length, status().state], `request ${at}`).toEqual([
        ["real"],
        1,
        2,
        "failure",
      ]);
      expect(
        github.state.statuses.filter(
          (each, index, all) => each.state === "pending" && !all.slice(index + 1).some(({ sha }) => sha === each.sha),
        ),
      ).toEqual([]);
    }
    await annotate(`${places.length} faults`);
  },
);
