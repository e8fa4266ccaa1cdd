import { describe } from "vitest";
import { startGitHub } from "../support/github/server.ts";
import { startGitLab } from "../support/gitlab/server.ts";
import { driveFake } from "./driver.ts";
import { testPullRequestLife } from "./life-contract.ts";
import { testForgePort } from "./port-contract.ts";

// test/services/gitea.test.ts holds a real Gitea to the same contract.

describe("GitHub", () => {
  testForgePort(driveFake((options) => startGitHub({ ...options, enterprise: true })));
  testPullRequestLife(driveFake(startGitHub), { suggestionFence: "```suggestion\n" });
});

describe("GitLab", () => {
  testForgePort(driveFake(startGitLab));
  testPullRequestLife(driveFake(startGitLab), { suggestionFence: "```suggestion:-0+0\n" });
});
