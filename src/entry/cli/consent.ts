import type { DownloadConsent, DownloadRequest } from "../../core/download.ts";
import { inertTerminal, oneLine } from "../../report/inert.ts";
import type { Context } from "./command.ts";
import { formatBytes, type ProgressDisplay } from "./progress.ts";

export interface DownloadFlags {
  download?: true;
  provider?: string;
}

/** Only the user consents to a download: by a flag, or by an answer on a terminal. A settings file cannot. */
export function downloadConsent(flags: DownloadFlags, context: Context, progress: ProgressDisplay): DownloadConsent {
  if (flags.download || flags.provider?.trim() === "embedded") return true;
  if (!context.stderr.isTerminal || context.env.CI || !context.stdin().isTTY) return false;
  return (request) => {
    progress.hide();
    return ask(request, context);
  };
}

async function ask({ name, bytes }: DownloadRequest, context: Context): Promise<boolean> {
  const { createInterface } = await import("node:readline");
  const what = inertTerminal(oneLine(name));
  context.stderr.write(
    `A coding agent can review with no key and no download: see \`reticle init --agent\`.\nTo review on this machine, reticle needs ${what}.\nDownload ${formatBytes(bytes)}? [y/N] `,
  );
  // The terminal stays in its own line mode, so that Ctrl-C is a signal here as everywhere else.
  const lines = createInterface({ input: context.stdin(), terminal: false, signal: context.signal });
  try {
    for await (const answer of lines) return /^y(es)?$/i.test(answer.trim());
    context.stderr.write("\n");
    return false;
  } finally {
    lines.close();
  }
}
