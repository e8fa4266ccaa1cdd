import { describe, expect, test } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { startGitHub } from "../support/github/server.ts";
import { startGitLab } from "../support/gitlab/server.ts";
import { numbered } from "./driver.ts";

const BEFORE = { "edited.ts": numbered("e", 40), "same.ts": numbered("s", 40) };
const AFTER = {
  "edited.ts": null,
  "same.ts": null,
  "to/edited.ts": numbered("e", 40, { 5: "five" }),
  "to/same.ts": BEFORE["same.ts"],
};
const EDITED = { path: "to/edited.ts", oldPath: "edited.ts", addedRanges: [[5, 5]] };
const SAME = { path: "to/same.ts", oldPath: "same.ts", hunks: [] };

describe.for([
  ["GitHub", startGitHub, { countedBytes: 10 }],
  ["GitLab", startGitLab, { saysWhenWithheld: false }],
])("a renamed file that %s lists with no patch and no sign of one", ([, start, limits]: any) => {
  async function setUp() {
    const host = await start({ files: BEFORE, limits: { patchBytes: 10, ...limits } });
    const pull = host.openPullRequest({ files: AFTER });
    const forge = await openForge(pull.target, { env: {}, sleep: async () => {} });
    return {
      host,
      pull,
      forge,
      readFiles: async () => (await forge.readContents(await forge.readPullRequest())).files,
    };
  }

  test("has its edits worked out, and is not downloaded if it has none", async () => {
    const { host, pull, forge, readFiles } = await setUp();
    const files = await readFiles();

    expect(files).toMatchObject([EDITED, SAME]);
    expect(files.filter(({ unavailable }) => unavailable)).toEqual([]);
    expect(await forge.compare(host.repository.branches.main, pull.head)).toEqual({ kind: "ahead", files });
    expect(host.requests.filter(({ path }) => path.endsWith("same.ts"))).toEqual([]);
  });

  test("is compared by its text without a listing, and is unavailable without that too", async () => {
    const { host, readFiles } = await setUp();
    host.inject({ at: /tree/, times: Infinity });
    expect(await readFiles()).toMatchObject([EDITED, SAME]);

    host.inject({ at: /edited\.ts/, times: Infinity });
    expect((await readFiles()).map(({ unavailable }) => unavailable)).toEqual(["unreadable", undefined]);
  });
});
