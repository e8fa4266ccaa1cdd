import type { FileDiff } from "../../core/change.ts";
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

interface AddedSecret {
  kind: string;
  value: string;
  line: DiffLine;
}

export const addedSecret: Check = {
  category: "security",
  rule: "added-secret",
  async run({ files, secretsOnly = [], wholeDiff }) {
    const flaws: Flaw[] = [];
    for (const file of [...files, ...secretsOnly]) {
      if ((file.additions === 0 && !file.jsonHunks) || isTestOrExample(file.path)) continue;
      const isPublic = (kind: string): boolean => kind === "Google API key" && PUBLIC_KEYS.test(file.path);
      const secrets = (await secretsAddedTo(file))
        .filter(({ kind, value }) => !isPublic(kind) && !wasThereBefore(value, wholeDiff))
        .filter((secret, index, all) => !continuesKey(secret, all[index - 1]));
      if (isSecretFile(file.path)) flaws.push(...secrets.slice(0, 1).map(({ line }) => inSecretFile(file, line)));
      else flaws.push(...secrets.map((secret) => inOrdinaryFile(file, secret)));
    }
    return flaws;
  },
};

/** At most one a line, whose text is masked. */
async function secretsAddedTo(file: FileDiff): Promise<AddedSecret[]> {
  const added: AddedSecret[] = [];
  // In a file that exists to hold credentials, a value that only looks like one is one.
  const counts = (secret: Secret): boolean => secret.distinctive || isSecretFile(file.path);
  // A notebook's outputs can print a secret too.
  for (const hunk of file.jsonHunks ?? file.hunks) {
    const lines = [...linesOf(hunk)].filter(({ marker }) => marker !== "-");
    const text = lines.map((line) => line.text).join("\n");
    const secrets = await findSecrets(text);
    const pending = secrets.filter(counts).sort((a, b) => b.start - a.start);
    const masked = pending.length > 0 ? maskSecrets(text, secrets).split("\n") : [];
    let lineEnd = -1;
    for (const [index, line] of lines.entries()) {
      lineEnd += line.text.length + 1;
      const onLine = pending.splice(pending.findLastIndex(({ start }) => start > lineEnd) + 1);
      const secret = onLine.findLast(({ start, end }) => !isPlaceholder(text.slice(start, end)));
      if (!secret || line.marker !== "+" || (!secret.distinctive && PUBLIC_VARIABLE.test(line.text))) continue;
      const value = text.slice(secret.start, secret.end);
      added.push({ kind: secret.kind, value, line: { ...line, text: masked[index] ?? MASK } });
    }
  }
  return added;
}

/** A key's rows make one finding. Between two keys stand a closing and an opening line. */
function continuesKey({ kind, line }: AddedSecret, previous: AddedSecret | undefined): boolean {
  return kind === PRIVATE_KEY && previous?.kind === kind && line.newLine - previous.line.newLine <= 2;
}

/** A secret that only moved, or whose line was reformatted, is no fault of this change. */
function wasThereBefore(value: string, diff: FileDiff[]): boolean {
  return diff.some(({ hunks }) =>
    hunks.some(
      (hunk) =>
        hunk.body.includes(value) &&
        [...linesOf(hunk)].some(({ marker, text }) => marker === "-" && text.includes(value)),
    ),
  );
}

function inOrdinaryFile({ path }: FileDiff, { kind, line }: AddedSecret): Flaw {
  return {
    ...atLine(path, line),
    severity: "critical",
    title: `Secret in the code: ${kind}`,
    message: `Anyone who can read the repository can use this ${kind}. ${CURE}.`,
  };
}

function inSecretFile({ path }: FileDiff, line: DiffLine): Flaw {
  return {
    ...atLine(path, { ...line, text: MASK }),
    severity: "critical",
    title: "A file of credentials is part of the change",
    message: `Anyone who can read the repository can use the secret in this file. ${CURE}. Add the file to \`.gitignore\`.`,
  };
}
