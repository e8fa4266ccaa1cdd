import type { Change, FileDiff } from "../core/change.ts";
import type { DownloadConsent } from "../core/download.ts";
import type { Finding, Verdict } from "../core/finding.ts";
import type { OnProgress, Unread } from "../core/report.ts";
import { shortHash } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
import { isSecretFile } from "../code/secrets/secret-files.ts";
import type { Policy } from "../findings/policy.ts";
import type { Memo } from "../ports/memo.ts";
import type { Models } from "../ports/model.ts";
import type { Sandbox } from "../ports/sandbox.ts";
import type { Source } from "../ports/source.ts";
import type { FolderSettings, Learning, Settings } from "../settings/settings.ts";
import type { ModelSession } from "./model-session.ts";
import { applyFilters } from "./triage/path-filters.ts";
import { triage } from "./triage/triage.ts";

/** A change with what is known of its history. Without that, every review reads it whole. */
export interface ChangeUnderReview extends Change {
  /** What changed from one commit to a later one; undefined if no diff leads there. */
  compare?: (from: string, to: string) => Promise<FileDiff[] | undefined>;
  /** The change's own commits, oldest first. */
  commits?: { ids: string[]; complete: boolean };
}

export interface SessionOptions {
  source: Source;
  /** Keeps the outlines of files between runs. */
  outlines?: Memo;
  settings: Settings;
  folders?: FolderSettings;
  /** The repository's own. */
  learnings: Learning[];
  /** Those that cost something to read. They apply to new findings only. */
  readMoreLearnings?: () => Promise<{ learnings: Learning[]; warnings: Warning[] }>;
  /** False reports located candidates unchecked. */
  verify: boolean;
  /** Read the whole change, whatever memory says was read. */
  readAll?: boolean;
  /** Recheck every finding that was proven on another version, and not only those whose code changed. */
  recheckAll?: boolean;
  /** Stands between a claim and its verification, so that a verdict which is already known is not paid for again. */
  reuseVerdict?: (claim: Finding, verify: () => Promise<Verdict>) => Promise<Verdict>;
  /** Called once, and only when a model is needed. Undefined if there is none. */
  openModels?: () => Promise<Models | undefined>;
  /** What `openModels` was told, for the advice when it finds no model. */
  download?: DownloadConsent;
  /** Present only if the user asked for tests to be run. Called once. */
  openSandbox?: () => Promise<Sandbox>;
  /** On abort, what is finished is returned as `incomplete`. */
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

/** What all steps of one run on one change share. A step that talks to a model gets only the `ModelSession`. */
export interface Session extends Omit<SessionOptions, "openModels">, Policy {
  /** The change's head, or a hash that stands for a working tree. */
  head: string;
  /** The files of the whole diff that no model is to read, and why. */
  unread: Map<string, Unread>;
  /** Every call gives the same one, so that one cap and one deadline cover the run. */
  connect(): Promise<ModelSession | undefined>;
  /** Every call gives the same one. Undefined where no code may run. */
  sandbox(): Promise<Sandbox | undefined>;
  /** Also closes the models and the sandbox, but not the source. */
  close(): Promise<void>;
}

export async function openSession(change: Change, options: SessionOptions): Promise<Session> {
  const { settings, source } = options;
  const { kept, unread } = await triage(change.files, settings, source, options.signal);
  const head = change.head ?? hashOf(change);
  let connecting: Promise<ModelSession | undefined> | undefined;
  let sandbox: Promise<Sandbox> | undefined;
  const connect = async (): Promise<ModelSession | undefined> => {
    const [models, { openModelSession }] = await Promise.all([options.openModels?.(), import("./model-session.ts")]);
    return models && openModelSession(models, change, kept, { ...options, head });
  };
  return {
    ...options,
    head,
    unread,
    isFilteredOut: (finding) => isFilteredOut(finding, change.files, settings),
    connect: () => (connecting ??= connect()),
    sandbox: async () => (sandbox ??= options.openSandbox?.()),
    async close() {
      // A failure to open has already reached the caller.
      for (const opening of [sandbox, connecting]) await (await opening?.catch(() => undefined))?.close();
    },
  };
}

export function hashOf({ base, files }: Change): string {
  return shortHash(base ?? "", ...files.map(({ path, hunks }) => shortHash(path, ...hunks.map(({ body }) => body))));
}

function isFilteredOut({ origin, path, evidence }: Finding, files: FileDiff[], { pathFilters }: Settings): boolean {
  const isExcluded = (each: string): boolean => applyFilters(pathFilters, each) === "excluded";
  if (!isExcluded(path)) return false;
  if (origin === "model") return true;
  // Whatever the filters say, the checks read secret files, and follow a change to the imports that it breaks.
  const oldPath = files.find((file) => file.path === path)?.oldPath ?? path;
  return !isSecretFile(path) && !isSecretFile(oldPath) && evidence.every((item) => isExcluded(item.path));
}
