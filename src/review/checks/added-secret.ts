import type { FileDiff } from "../../core/change.ts";
import { plural, shortHash } from "../../core/text.ts";
import { linesOf, type DiffLine } from "../../code/diff/hunk.ts";
import { findSecrets } from "../../code/secrets/find.ts";
import { MASK, maskSecrets, type Secret } from "../../code/secrets/mask.ts";
import { PRIVATE_KEY } from "../../code/secrets/private-keys.ts";
import { isPlaceholder } from "../../code/secrets/values.ts";
import { isSecretFile } from "../../code/secrets/secret-files.ts";
import { atLine, isTestOrExample, type Check, type Flaw } from "./check.ts";

/** Google's API keys in these files ship to every user of the application, by design. */
const PUBLIC_KEYS = /google-?services?|firebase|AndroidManifest/i;
const PUBLIC_VARIABLE = /^(?:export )?(?:\w+_)?(?:PUBLIC|VITE|REACT_APP)_/;

const CURE =
  "Revoke it, since it stays in the history even if a later commit removes it, and load the new one at run time";

/** A dump may hold thousands. The last finding of a file counts the rest. */
const MAX_FINDINGS_A_FILE = 20;
const DIGEST_LENGTH = 3;

interface AddedSecret {
  kind: string;
  value: string;
  digest: string;
  line: DiffLine;
}

export const addedSecret: Check = {
  category: "security",
  rule: "added-secret",
  async run({ files, secretsOnly = [], wholeDiff, signal }) {
    const flaws: Flaw[] = [];
    let removed: Set<string> | undefined;
    for (const file of [...files, ...secretsOnly]) {
      if ((file.additions === 0 && !file.jsonHunks) || isTestOrExample(file.path)) continue;
      const added = await secretsAddedTo(file, signal);
      if (added.length === 0) continue;
      // A secret that only moved, or whose line was reformatted, is no fault of this change.
      const moved = (removed ??= await secretsRemovedBy(wholeDiff, signal));
      const isPublic = (kind: string): boolean => kind === "Google API key" && PUBLIC_KEYS.test(file.path);
      const secrets = added
        .filter(({ kind, value }) => !isPublic(kind) && !moved.has(value))
        .filter((secret, index, all) => !continuesKey(secret, all[index - 1]));
      if (isSecretFile(file.path)) flaws.push(...secrets.slice(0, 1).map((secret) => inSecretFile(file, secret)));
      else flaws.push(...inOrdinaryFile(file, secrets));
    }
    return flaws;
  },
};

/** At most one a line, whose text is masked. */
async function secretsAddedTo(file: FileDiff, signal?: AbortSignal): Promise<AddedSecret[]> {
  const added: AddedSecret[] = [];
  // In a file that exists to hold credentials, a value that only looks like one is one.
  const counts = (secret: Secret): boolean => secret.distinctive || isSecretFile(file.path);
  // A notebook's outputs can print a secret too.
  for (const hunk of file.jsonHunks ?? file.hunks) {
    const lines = [...linesOf(hunk)].filter(({ marker }) => marker !== "-");
    const text = lines.map((line) => line.text).join("\n");
    const secrets = await findSecrets(text, signal);
    const pending = secrets.filter(counts).sort((a, b) => b.start - a.start);
    const masked = pending.length > 0 ? maskSecrets(text, secrets).split("\n") : [];
    let lineEnd = -1;
    for (const [index, line] of lines.entries()) {
      lineEnd += line.text.length + 1;
      const onLine = pending.splice(pending.findLastIndex(({ start }) => start > lineEnd) + 1);
      const secret = onLine.findLast(({ start, end }) => !isPlaceholder(text.slice(start, end)));
      if (!secret || line.marker !== "+" || (!secret.distinctive && PUBLIC_VARIABLE.test(line.text))) continue;
      const value = text.slice(secret.start, secret.end);
      const digest = shortHash(...onLine.map(({ start, end }) => text.slice(start, end))).slice(0, DIGEST_LENGTH);
      added.push({ kind: secret.kind, value, digest, line: { ...line, text: masked[index] ?? MASK } });
    }
  }
  return added;
}

/** A key's rows make one finding. Between two keys stand a closing and an opening line. */
function continuesKey({ kind, line }: AddedSecret, previous: AddedSecret | undefined): boolean {
  return kind === PRIVATE_KEY && previous?.kind === kind && line.newLine - previous.line.newLine <= 2;
}

async function secretsRemovedBy(diff: FileDiff[], signal?: AbortSignal): Promise<Set<string>> {
  const values = new Set<string>();
  for (const hunk of diff.flatMap((file) => file.jsonHunks ?? file.hunks)) {
    const text = [...linesOf(hunk)].flatMap((line) => (line.marker === "-" ? line.text : [])).join("\n");
    for (const { start, end } of await findSecrets(text, signal)) values.add(text.slice(start, end));
    // Rows of a key, whose opening line may have stayed.
    for (const [row] of text.matchAll(/[A-Za-z\d+/=]{16,}/g)) values.add(row);
  }
  return values;
}

function inOrdinaryFile({ path }: FileDiff, secrets: AddedSecret[]): Flaw[] {
  const others = secrets.length - MAX_FINDINGS_A_FILE;
  const rest = others > 0 ? ` Later lines of this file add ${plural(others, "more secret")}.` : "";
  return secrets.slice(0, MAX_FINDINGS_A_FILE).map(({ kind, line, digest }, index) => ({
    ...atLine(path, line),
    digest,
    severity: "critical",
    title: `Secret in the code: ${kind}`,
    message: `Anyone who can read the repository can use this ${kind}. ${CURE}.${index === MAX_FINDINGS_A_FILE - 1 ? rest : ""}`,
  }));
}

function inSecretFile({ path }: FileDiff, { line, digest }: AddedSecret): Flaw {
  return {
    digest,
    ...atLine(path, { ...line, text: MASK }),
    severity: "critical",
    title: "A file of credentials is part of the change",
    message: `Anyone who can read the repository can use the secret in this file. ${CURE}. Add the file to \`.gitignore\`.`,
  };
}
