import { writeFileSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/repository.ts";
import { gitProgram } from "./run.ts";

test("on Windows, git comes from an absolute folder of the PATH and never from the checkout", () => {
  const [checkout, installed] = [scratchFolder(), scratchFolder()];
  for (const folder of [checkout, installed]) writeFileSync(join(folder, "git.exe"), "");
  const Path = [relative(".", checkout), "", installed].join(delimiter);
  expect(gitProgram({ Path }, "win32")).toBe(join(installed, "git.exe"));
});
