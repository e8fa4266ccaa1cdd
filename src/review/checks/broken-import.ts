import type { Evidence } from "../../core/finding.ts";
import type { Revision, Source } from "../../ports/source.ts";
import { plural, splitLines } from "../../core/text.ts";
import type { Check, Flaw } from "./check.ts";
import { findBreaks, type Break } from "./imports/find-breaks.ts";
import { javascript } from "./imports/javascript.ts";
import { python } from "./imports/python.ts";

/** One removal can break dozens of imports, which would take every place in the report. */
const MAX_FINDINGS_A_CAUSE = 3;

export const brokenImport: Check = {
  category: "correctness",
  rule: "broken-import",
  async run(job) {
    const causes = new Map<string, Break[]>();
    for (const broken of [...(await findBreaks(javascript, job)), ...(await findBreaks(python, job))]) {
      const cause = `${broken.lost?.name ?? ""}:${broken.target.path}`;
      causes.set(cause, [...(causes.get(cause) ?? []), broken]);
    }
    const flaws: Flaw[] = [];
    for (const breaks of causes.values()) {
      for (const broken of breaks.slice(0, MAX_FINDINGS_A_CAUSE)) {
        flaws.push(await describe(broken, breaks.length, job.source));
      }
    }
    return flaws;
  },
};

/** The finding stands on the import, where the program will fail; what the change took away is its evidence. */
async function describe({ importer, line, target, lost }: Break, count: number, source: Source): Promise<Flaw> {
  const oldPath = target.oldPath ?? target.path;
  const lineAt = async (path: string, revision: Revision, number: number): Promise<Evidence> => {
    const snippet = splitLines((await source.read(path, revision)) ?? "")[number - 1] ?? "";
    return { path, startLine: number, endLine: number, snippet };
  };
  const { title, cause, cure } = wordingOf({ target, lost }, oldPath);
  const extent = count > MAX_FINDINGS_A_CAUSE ? ` In all, ${plural(count, "import")} break this way.` : "";
  return {
    ...(await lineAt(importer, "head", line)),
    severity: "high",
    title,
    message: `${cause}, but this line still imports it. ${cure}.${extent}`,
    evidence: [{ ...(await lineAt(oldPath, "base", lost?.line ?? 1)), side: "LEFT" }],
  };
}

function wordingOf(
  { target, lost }: Pick<Break, "target" | "lost">,
  oldPath: string,
): Record<"title" | "cause" | "cure", string> {
  if (lost) {
    const name = lost.name === "default" ? "the default export" : `\`${lost.name}\``;
    return {
      title: `Import of ${name}, which \`${oldPath}\` no longer has`,
      cause: `The change removes or renames ${name} in \`${oldPath}\``,
      cure: "Update the import, or keep the old name",
    };
  }
  const isRenamed = target.status === "renamed";
  return {
    title: `Import of \`${oldPath}\`, which was ${isRenamed ? "renamed" : "deleted"}`,
    cause: isRenamed ? `The change renames \`${oldPath}\` to \`${target.path}\`` : `The change deletes \`${oldPath}\``,
    cure: isRenamed ? "Import it by its new path" : "Remove the import, or keep the file",
  };
}
