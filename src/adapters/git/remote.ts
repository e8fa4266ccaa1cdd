import { ifGitFails, type Repository } from "./repository.ts";
import { runGit } from "./run.ts";

/** A remote's address without its credentials. */
export interface RemoteAddress {
  hostname: string;
  /** Scheme, host and port; undefined for SSH. */
  origin: string | undefined;
  /** With a leading slash, without `.git`. */
  path: string;
}

/** Undefined outside a repository, without such a remote, or if it is a folder. */
export async function readOrigin(repository: Repository): Promise<RemoteAddress | undefined> {
  const text = (await runGit(repository, ["remote", "get-url", "origin"]).catch(ifGitFails(""))).trim();
  const scpLike = /^([^/\\:]{2,}):(?!\/\/)\/?(.+)$/;
  const url = URL.parse(text.replace(scpLike, "ssh://$1/$2"));
  if (!url?.hostname) return undefined;
  return {
    hostname: url.hostname.toLowerCase(),
    origin: /^https?:$/.test(url.protocol) ? url.origin : undefined,
    path: url.pathname.replace(/(\.git)?\/*$/, ""),
  };
}
