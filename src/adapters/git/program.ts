import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "../../settings/settings.ts";

/** Windows looks for a bare name in the working folder first, where the change under review may have put a `git.exe`. */
export function gitProgram(env: Environment, platform: string = process.platform): string {
  if (platform !== "win32") return "git";
  const [, searchPath = ""] = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH") ?? [];
  const candidates = searchPath.split(delimiter).map((folder) => join(folder.replaceAll('"', ""), "git.exe"));
  return candidates.find((path) => isAbsolute(path) && existsSync(path)) ?? "C:\\Program Files\\Git\\cmd\\git.exe";
}
