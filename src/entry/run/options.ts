import type { ChangeOptions } from "../../core/change.ts";
import type { DownloadConsent } from "../../core/download.ts";
import type { OnProgress } from "../../core/report.ts";
import type { Environment, Settings } from "../../settings/settings.ts";

export interface CommonOptions {
  /** A folder of the repository; the current one by default. */
  cwd?: string;
  /** These beat the settings file. */
  settings?: Partial<Settings>;
  /** A settings file to use in place of the repository's. It is trusted. */
  config?: string;
  /** Where keys, tokens and proxies are looked up; `process.env` by default. */
  env?: Environment;
  /** False reports located candidates without checking them. */
  verify?: boolean;
  /** Proves findings by running tests in a sandbox, with the command of the `reproduce` setting. */
  reproduce?: boolean;
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

export interface ModelOptions {
  /** False bypasses the caches of replies and outlines. */
  cache?: boolean;
  /** Whether the embedded runtime and model may be downloaded, or a function that asks. */
  download?: DownloadConsent;
}

export interface PlanOptions extends CommonOptions, ChangeOptions {
  /** Use and update the branch's remembered findings, as the command does. Ignored with `head` or `diff`. */
  remember?: boolean;
}

export interface ReviewOptions extends PlanOptions, ModelOptions {}

export interface PullRequestOptions extends CommonOptions, ModelOptions {
  /** A URL, or a number in the repository that CI or the `origin` remote names. In CI it may be left out. */
  pullRequest?: string | number;
  /** Without it nothing is written to the forge. */
  post?: boolean;
}

/** Options once an entry point has filled in what comes from the process. */
export type InProcess<Options extends CommonOptions> = Options & { cwd: string; env: Environment };
