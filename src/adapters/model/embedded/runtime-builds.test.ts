import { join } from "node:path";
import { expect, test } from "vitest";
import lock from "./runtime-lock.json" with { type: "json" };
import { chooseBuilds } from "./runtime-builds.ts";
import { RUNTIME_VERSION } from "./runtime.ts";

const windows = (library) => join("C:\\Windows", "System32", library);

test.each([
  ["linux x64", [], ["linux-x64"]],
  ["linux x64", ["/usr/local/cuda"], ["linux-x64"]],
  ["linux x64", ["/dev/dri/renderD128"], ["linux-x64", "linux-x64-vulkan"]],
  ["linux x64", ["/dev/nvidiactl"], ["linux-x64", "linux-x64-vulkan"]],
  ["linux x64", ["/dev/nvidiactl", "/usr/local/cuda"], ["linux-x64", "linux-x64-vulkan", "linux-x64-cuda"]],
  ["linux arm64", ["/dev/nvidiactl"], ["linux-arm64"]],
  ["linux arm", [], ["linux-armv7l"]],
  ["linux riscv64", [], ["linux-riscv64"]],
  ["darwin arm64", [], ["mac-arm64-metal"]],
  ["darwin x64", [], ["mac-x64"]],
  ["win32 arm64", [], ["win-arm64"]],
  ["win32 x64", [windows("nvcuda.dll"), windows("vulkan-1.dll")], ["win-x64", "win-x64-vulkan"]],
  ["freebsd x64", [], []],
])("%s with %j gets %j, each pinned", (system, paths: string[], builds) => {
  const [platform, arch] = system.split(" ");
  const { packages } = chooseBuilds({}, { platform, arch, exists: (path) => paths.includes(path) });
  expect(packages).toEqual(builds.map((build) => `@node-llama-cpp/${build}`));
  for (const name of ["node-llama-cpp", ...packages]) {
    expect(lock.packages[`node_modules/${name}`].version).toBe(RUNTIME_VERSION);
  }
});

test("the lockfile holds a checksum for every package, and leaves the registry to the user", () => {
  const loose = Object.entries(lock.packages).filter(([path, entry]) => path && (!entry.integrity || entry.resolved));
  expect(loose).toEqual([]);
});
