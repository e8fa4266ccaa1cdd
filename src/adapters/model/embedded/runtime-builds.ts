import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../../settings/settings.ts";

export interface Machine {
  platform: string;
  arch: string;
  exists(path: string): boolean;
}

const THIS_MACHINE: Machine = { platform: process.platform, arch: process.arch, exists: existsSync };

const BASE_BUILDS: Record<string, string> = {
  "darwin arm64": "mac-arm64-metal",
  "darwin x64": "mac-x64",
  "linux arm": "linux-armv7l",
  "linux arm64": "linux-arm64",
  "linux riscv64": "linux-riscv64",
  "linux x64": "linux-x64",
  "win32 arm64": "win-arm64",
  "win32 x64": "win-x64",
};

/** Rounded download sizes, for the question that precedes the download. */
const BASE_BYTES = 55_000_000;
const VULKAN_BYTES = 30_000_000;
const CUDA_BYTES = 145_000_000;

/**
 * The prebuilt llama.cpp packages that this machine can use; none where there is no such build. Together they come to
 * over 700 MB, so a GPU's is taken only where its driver shows. The runtime picks the best that loads.
 */
export function chooseBuilds(env: Environment, machine = THIS_MACHINE): { packages: string[]; bytes: number } {
  const base = BASE_BUILDS[`${machine.platform} ${machine.arch}`];
  if (base === undefined) return { packages: [], bytes: 0 };
  const { cuda, vulkan } = machine.arch === "x64" ? findGpuDrivers(env, machine) : {};
  const builds = [base, ...(vulkan ? [`${base}-vulkan`] : []), ...(cuda ? [`${base}-cuda`] : [])];
  return {
    packages: builds.map((build) => `@node-llama-cpp/${build}`),
    bytes: BASE_BYTES + (vulkan ? VULKAN_BYTES : 0) + (cuda ? CUDA_BYTES : 0),
  };
}

/** The CUDA build needs the toolkit's libraries besides the driver; without them an NVIDIA card runs on Vulkan. */
function findGpuDrivers(env: Environment, machine: Machine): { cuda?: boolean; vulkan?: boolean } {
  const hasToolkit = Boolean(env.CUDA_PATH) || machine.exists("/usr/local/cuda") || machine.exists("/opt/cuda");
  if (machine.platform === "win32") {
    const has = (library: string): boolean =>
      machine.exists(join(env.SystemRoot ?? "C:\\Windows", "System32", library));
    return { cuda: hasToolkit && has("nvcuda.dll"), vulkan: has("vulkan-1.dll") };
  }
  if (machine.platform !== "linux") return {};
  const nvidia = machine.exists("/dev/nvidiactl") || machine.exists("/usr/lib/wsl/lib/libcuda.so");
  return { cuda: hasToolkit && nvidia, vulkan: nvidia || machine.exists("/dev/dri/renderD128") };
}
