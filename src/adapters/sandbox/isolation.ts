import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { chown, mkdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { ProcessUse } from "./limits.ts";

/** What one run may touch. */
export interface Layout {
  /** The run's own: it holds the copy as `tree`, and `tmp`. */
  folder: string;
  /** The checkout's path. */
  root: string;
  /** Paths from the root that are shown in the copy, read-only. Each is absent there, and its folder is a real one. */
  mounts: string[];
  readable: string[];
  /** Writable, and shared by the runs of one review. */
  cache: string;
  env: Record<string, string>;
}

/** One operating system's way to confine a command. */
export interface Isolation {
  program: string;
  cure: string;
  /** The arguments of `program` that go before the command. */
  prepare(layout: Layout): Promise<string[]>;
  listProcesses: () => Promise<ProcessUse[]>;
}

const run = promisify(execFile);
const NOBODY = 65534;
/** The kernel's own limits, for what outruns the watch in `limits.ts`. */
const RESOURCE_LIMITS = ["--nproc=4096", "--core=0", `--fsize=${2 ** 31}`];

const bubblewrap: Isolation = {
  program: "bwrap",
  cure: "Install the packages bubblewrap and util-linux. On Ubuntu 24.04, also run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. A container must be allowed to create namespaces.",

  async prepare({ folder, root, mounts, readable, cache, env }) {
    const asRoot = isRealRoot();
    const [uid, gid] = asRoot ? [NOBODY, NOBODY] : [process.getuid?.(), process.getgid?.()];
    const etc = {
      hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n",
      passwd: `sandbox:x:${uid}:${gid}::/tmp/home:/bin/sh\n`,
      group: `sandbox:x:${gid}:\n`,
    };
    for (const [name, text] of Object.entries(etc)) await writeFile(join(folder, name), text);
    await mkdir(join(folder, "shm"));
    if (asRoot) {
      await run("/bin/chown", ["-Rh", `${uid}:${gid}`, folder], { env: {} });
      // Not what is in it, which another run may be changing.
      await chown(cache, NOBODY, NOBODY);
    }

    const showReadOnly = (path: string): string[] => ["--dir", dirname(path), "--ro-bind", path, path];
    return [
      ["--die-with-parent", "--new-session", "--cap-drop", "ALL"],
      asRoot ? ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"] : ["--unshare-user"],
      ["--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--hostname", "sandbox"],
      ["--proc", "/proc", "--dev", "/dev", "--bind", join(folder, "shm"), "/dev/shm"],
      ["--bind", join(folder, "tmp"), "/tmp", "--bind", cache, "/tmp/cache"],
      readable.flatMap(showReadOnly),
      Object.keys(etc).flatMap((name) => ["--dir", "/etc", "--ro-bind", join(folder, name), `/etc/${name}`]),
      // At the checkout's own path, where editable installs and workspace links point.
      ["--dir", dirname(root), "--bind", join(folder, "tree"), root, "--chdir", root],
      mounts.flatMap((path) => ["--ro-bind", join(root, path), join(root, path)]),
      // These two are held in memory, which no limit on a process counts.
      ["--remount-ro", "/dev", "--remount-ro", "/", "--"],
      asRoot ? ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups", "--inh-caps=-all"] : [],
      ["prlimit", ...RESOURCE_LIMITS, ...withEnvironment(env, "/tmp", "/tmp/cache")],
    ].flat();
  },

  listProcesses() {
    const ids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
    return Promise.resolve(ids.flatMap(readStatus));
  },
};

/** Even without capabilities, root owns the kernel's settings and has no limit on processes. So it runs tests as nobody. */
function isRealRoot(): boolean {
  return process.getuid?.() === 0 && readFileSync("/proc/self/uid_map", "utf8").includes("4294967295");
}

function readStatus(id: string): ProcessUse[] {
  try {
    const status = readFileSync(`/proc/${id}/status`, "utf8");
    const field = (name: string): number => Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(status)?.[1] ?? 0);
    const kilobytes = field("RssAnon") + field("RssShmem") + field("VmSwap");
    return [{ id: Number(id), parent: field("PPid"), bytes: kilobytes * 1024 }];
  } catch {
    return []; // It has just ended.
  }
}

const MACOS_SYSTEM = ["/System/Library", "/Library/Developer", "/Applications/Xcode.app", "/private/var/select"];

/** macOS has no mounts and no private loopback: the copy keeps its own path, and there is no network at all. */
const seatbelt: Isolation = {
  program: "sandbox-exec",
  cure: "It is part of macOS, in /usr/bin, and cannot start inside another sandbox.",

  async prepare({ folder, root, mounts, readable, cache, env }) {
    for (const path of mounts) await symlink(join(root, path), join(folder, "tree", path));
    const under = (paths: string[]): string => paths.map((path) => `(subpath ${JSON.stringify(path)})`).join(" ");
    const profile = [
      '(version 1) (deny default) (import "bsd.sb")',
      "(allow process-fork process-exec file-read-metadata sysctl-read)",
      "(allow signal process-info* (target same-sandbox))",
      `(allow file-read* file-map-executable ${under([...MACOS_SYSTEM, ...readable])})`,
      `(deny file-read-data ${under([root])})`,
      `(allow file-read-data file-map-executable ${under([folder, ...mounts.map((path) => join(root, path))])})`,
      `(allow file* ${under([folder, cache])})`,
      "(deny network* mach-lookup)",
    ];
    await writeFile(join(folder, "profile"), profile.join("\n"));
    return ["-f", join(folder, "profile"), ...withEnvironment(env, join(folder, "tmp"), cache)];
  },

  async listProcesses() {
    const { stdout } = await run("/bin/ps", ["-A", "-o", "pid=,ppid=,pgid=,rss="]);
    return [...stdout.matchAll(/(\d+) +(\d+) +(\d+) +(\d+)/g)].map(([, id, parent, group, kilobytes]) => ({
      id: Number(id),
      // An orphan is still known by its group.
      parent: Number(parent === "1" && group !== id ? group : parent),
      bytes: Number(kilobytes) * 1024,
    }));
  },
};

/** Set last, so that the PATH, which leads into the copy, has no say in what runs before the confinement is whole. */
function withEnvironment(env: Record<string, string>, tmp: string, cache: string): string[] {
  const all = { ...env, HOME: join(tmp, "home"), TMPDIR: tmp, GOCACHE: cache, LANG: "C.UTF-8", CI: "1", NO_COLOR: "1" };
  return ["/usr/bin/env", "-i", ...Object.entries(all).map(([name, value]) => `${name}=${value}`)];
}

export const ISOLATIONS: Partial<Record<NodeJS.Platform, Isolation>> = { linux: bubblewrap, darwin: seatbelt };
