import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { parseCommandLine } from "../../src/entry/cli/program.ts";

const SERVICE = /^(src\/entry\/service\/|(bullmq|ioredis|hono|pino|prom-client|@octokit\/auth-app)$)/;

/** The service's modules and packages that an entry point reaches by these kinds of import. */
async function reached(entry, kinds) {
  const absWorkingDir = fileURLToPath(new URL("../..", import.meta.url));
  const options = { bundle: true, write: false, metafile: true, packages: "external", format: "esm" } as const;
  const { inputs } = (await build({ absWorkingDir, entryPoints: [entry], platform: "node", ...options })).metafile;
  const paths = new Set([entry]);
  for (const path of paths) {
    for (const next of inputs[path]?.imports ?? []) if (kinds.includes(next.kind)) paths.add(next.path);
  }
  return [...paths].filter((path) => SERVICE.test(path));
}

test("only the command holds the service, and it loads none of it to start", async () => {
  const everyImport = ["import-statement", "dynamic-import"];
  expect(await reached("src/entry/cli/process.ts", everyImport)).toContain("bullmq");
  expect(await reached("src/entry/cli/process.ts", ["import-statement"])).toEqual([]);
  expect(await reached("src/entry/action/main.ts", everyImport)).toEqual([]);
  expect(await reached("src/index.ts", everyImport)).toEqual([]);
});

test.each([
  [["serve"], "--config"],
  [["serve", "--config", "a.yaml", "--port", "65536"], "from 0 to 65535"],
  [["serve", "--config", "a.yaml", "--host", ""], "Give an address"],
  [["worker", "--config", "a.yaml", "--concurrency", "0"], "from 1 to"],
])("refuses %j", (args, message) => {
  expect(() => parseCommandLine(args)).toThrow(message);
});
