import { candidate, CONFIRMED, NO_FINDINGS, REFUTED } from "./model-server.ts";

/** A line of code with one planted bug for each name. A name that starts with a severity and `_` has that severity. */
export function buggy(...names) {
  return `report(${names.map((name) => `bug("${name}")`).join(", ")});`;
}

export const bugsIn = (text): string[] => [...text.matchAll(/bug\("(\w+)"\)/g)].map((match) => match[1]);

/** The bug that a title or a comment is about. */
export const bugNamedIn = (text): string => /about (\w+)/.exec(text)?.[1] ?? "";

const WORDINGS = [
  {
    title: "Null dereference about",
    rule: "null-dereference",
    message: "The value is null for guests, so this throws.",
  },
  { title: "Crash waiting about", rule: "missing-check", message: "Nothing guards against an absent user here." },
  { title: "Unsafe read about", rule: "unsafe-access", message: "Reading a property of undefined fails at run time." },
];

/**
 * Handlers for `startModelServer` that answer from what they are shown, as a faultless model would. Like a real one,
 * the finder words each answer anew, unless `reword` is off.
 */
export function bugFinder({ reword = true, fields = (_name): object => ({}) } = {}) {
  let answers = 0;
  return {
    find({ user }) {
      const { title, ...wording } = WORDINGS[reword ? answers++ % WORDINGS.length : 0];
      const findings: object[] = [];
      let path;
      for (const line of user.split("\n")) {
        path = /^=== (\S+) \(/.exec(line)?.[1] ?? path;
        const [, number, quote = ""] = /^\+(\d+) (.*)$/.exec(line) ?? [];
        for (const name of bugsIn(quote)) {
          const severity = /^(critical|medium|low)_/.exec(name)?.[1] ?? "high";
          const place = { path, startLine: Number(number), endLine: Number(number), quote };
          findings.push(candidate({ ...place, ...wording, title: `${title} ${name}`, severity, ...fields(name) }));
        }
      }
      return { ...NO_FINDINGS, findings };
    },
    verify({ user }) {
      const others = [...user.matchAll(/\b([0-9a-f]{12})\b.*about (\w+)/g)];
      const same = others.find(([, , name]) => name === claimIn(user));
      const differentFrom = others.filter(([, , name]) => name !== claimIn(user)).map(([, id]) => id);
      return { ...CONFIRMED, sameAs: same?.[1] ?? null, differentFrom };
    },
    recheck({ user }) {
      const codeNow = user.slice(user.indexOf("The code as it is now")).split("The same place before")[0];
      return bugsIn(codeNow).includes(claimIn(user)) ? CONFIRMED : REFUTED;
    },
  };
}

const claimIn = (user) => /^Title: .*about (\w+)/m.exec(user)![1];
