import { expect, onTestFinished, test } from "vitest";
import { playWeek, talkingModel, WEEK_BASE, WEEK_CHANGE } from "../pull-request/week.ts";
import { until } from "../support/gitea/process.ts";
import { startGitea } from "../support/gitea/server.ts";
import { cleanEnvironment } from "../support/repository.ts";
import { SECRET } from "../support/service/deliveries.ts";
import { startService } from "../support/service/in-process.ts";

test("a team's week on a real Gitea, through the service", { timeout: 300_000 }, async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const service = await startService(gitea, { kind: "gitea" });
  Object.assign(service.model.handlers, talkingModel());
  await service.addWorker();
  const project = await gitea.createProject(WEEK_BASE);
  await project.addWebhook(`${service.url}/webhooks/gitea`, SECRET);

  const andWait =
    (act) =>
    async (...args) => {
      const before = service.outcomes().length;
      const result = await act(...args);
      await until("the run", () => service.outcomes().length > before);
      await service.idle();
      return result;
    };
  const pull = await andWait(project.openPullRequest)({ files: WEEK_CHANGE });
  const team = {
    comment: andWait(pull.comment),
    reply: andWait(pull.reply),
    push: andWait(pull.push),
    commitToBase: (files) => project.commitToBase(files),
    statuses: pull.readStatuses,
  };
  await playWeek({ pull, model: service.model, env: cleanEnvironment(gitea.env), team });
  expect(service.outcomes()).not.toContain("failed");
});
