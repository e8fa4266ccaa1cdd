import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { freePort } from "../free-port.ts";

export const PASSWORD = "only-for-tests";
const NOBODY = 65_534;

/** Runs the `gitea` on PATH: SQLite, loopback, nothing fetched from outside. Its one account is `admin`. */
export async function runGitea(settings = "") {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "reticle-gitea-")));
  const url = `http://127.0.0.1:${await freePort()}`;
  const config = join(folder, "app.ini");
  // Gitea refuses to run as root.
  const asRoot = process.getuid?.() === 0;
  const user = asRoot ? "nobody" : userInfo().username;
  writeFileSync(config, configuration(folder, url, user) + settings);
  if (asRoot) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);

  const env = { PATH: process.env.PATH, HOME: folder, USER: user, GITEA_WORK_DIR: folder };
  const options = { cwd: folder, env, ...(asRoot && { uid: NOBODY, gid: NOBODY }) };
  const run = (...args) => promisify(execFile)("gitea", [...args, "--config", config], options);
  let child;
  const stop = async () => {
    if (child?.exitCode === null && child.kill("SIGKILL")) await once(child, "exit");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };

  try {
    await run("migrate");
    const account = ["--username=admin", `--password=${PASSWORD}`, "--email=admin@example.com"];
    await run("admin", "user", "create", "--admin", "--must-change-password=false", ...account);
    child = spawn("gitea", ["web", "--config", config], { ...options, stdio: "ignore" });
    await until("Gitea to start", async () => {
      if (child.exitCode !== null) throw new Error(readFileSync(join(folder, "log/gitea.log"), "utf8"));
      return (await fetch(`${url}/api/v1/version`).catch(() => undefined))?.ok;
    });
  } catch (error) {
    await stop();
    throw error.code === "ENOENT" ? new Error("These tests need `gitea` on PATH.", { cause: error }) : error;
  }
  return { url, stop };
}

export async function until(what, check) {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await delay(100)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

function configuration(folder, url, user) {
  return `RUN_USER = ${user}
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${new URL(url).port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
MODE = file
LEVEL = Warn
ROOT_PATH = ${folder}/log
`;
}
