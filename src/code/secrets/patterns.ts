import { MASK, type Secret } from "./mask.ts";
import { looksGenerated } from "./values.ts";

interface Pattern {
  kind: string;
  /** Ends with its only group, the secret. Every repetition before that is bounded, so that long lines stay cheap. */
  pattern: RegExp;
  /** Kept out of the pattern, where an open-ended count would overflow the stack on a very long line. */
  minLength?: number;
  distinctive: boolean | ((value: string, following: string) => boolean);
  accept?: (value: string, match: string) => boolean;
}

const LOCAL_HOST = /^@(?:localhost|127\.|\[|[^./:]*(?:[/:\s"'`]|$)|[\w.-]*\b(?:example|test|invalid|local)\b)/i;
const SUBSTITUTION = /\$[{(]|^\$\w+$|\{\w*\}|\{\{|^<.*>$|^%.*%$|^%[sv]$|^\*+$|#\{/;
const CREDENTIAL_NAME =
  /(?:secret|token|passw(?:or)?d|passphrase|(?:api|access|private|signing|encryption)[_-]?key|_auth)(?:[_-]?(?:key|value))?/;
const ASSIGNMENT = /["']?(?:: ?(?:string|str|String))?[ \t]{0,40}(?:=>|:=|[:=])[ \t]{0,40}/;
const FOLLOWING_LENGTH = 100;

const token = (kind: string, pattern: RegExp, minLength = 0): Pattern => ({
  kind,
  pattern,
  minLength,
  distinctive: true,
});
const possible = (kind: string, pattern: RegExp, minLength = 0): Pattern => ({
  kind,
  pattern,
  minLength,
  distinctive: false,
});

/** What secretlint misses, or reports with a range that would leave a part of the secret showing. */
const PATTERNS: Pattern[] = [
  token("GitHub token", /\b(?:gh[pousr]_(?=[A-Za-z\d]{30}|\d{1,12}_[\w.-]{30})|github_pat_(?=\w{60}))([\w.-]*[\w-])/g),
  token("Stripe key", /\b(?:[sr]k_live|whsec)_([A-Za-z\d]+)/g, 20),
  token("Google API key", /\bAIza([\w-]+)/g, 35),
  token("Google OAuth secret", /\b(?:GOCSPX-|ya29\.)([\w.-]+)/g, 28),
  token("Anthropic key", /\bsk-ant-(?:[a-z]{3,5}\d\d-)([\w-]+)/g, 32),
  token("OpenAI key", /\bsk-(?:proj|svcacct|admin)-([\w-]+)/g, 40),
  token("OpenRouter key", /\bsk-or-v1-([a-f\d]+)/g, 48),
  token("xAI key", /\bxai-([A-Za-z\d]+)/g, 60),
  token("PyPI token", /\bpypi-AgE([\w-]+)/g, 50),
  token("AWS access key", /\bAKIA([A-Z\d]{16})\b/g),
  token("AWS secret key", /secret_?access_?key["']?[ \t]{0,40}(?:=>|:=|[:=])[ \t]{0,40}["']?([A-Za-z\d/+]+)/gi, 40),
  token("Azure storage key", /\bAccountKey=(?!Eby8vdM02xNO)([A-Za-z\d/+]{86}==)/g),
  possible("AWS session key", /\bASIA([A-Z\d]{16})\b/g),
  possible("Stripe test key", /\b[sr]k_test_([A-Za-z\d]+)/g, 16),
  possible("signed token", /(?<![\w-])eyJ([\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]+)/g, 10),
  {
    ...possible("API key", /\b(?:sk-(?:ant-|proj-)?|gh[pousr]_|github_pat_|hf_|glpat-|xox[abpr]-)([\w-]+)/g, 20),
    accept: (value) => /\d/.test(value) || looksGenerated(value),
  },
  {
    ...possible("authorization header", /\b(?:Bearer|Basic) ([\w.~+/-]+=*)/g, 20),
    accept: looksGenerated,
  },
  {
    kind: "password in a URL",
    pattern: /:\/\/[^\s:/@"'`]{0,100}:([^\s/@"'`]{3,200})(?=@[\w[$])/g,
    accept: (value) => !SUBSTITUTION.test(value),
    distinctive: (value, following) => value.length >= 12 && looksGenerated(value) && !LOCAL_HOST.test(following),
  },
  { ...possible("credential", assigned(/["'`]([^\s"'`]+)/), 8), accept: isLiteralCredential },
  { ...possible("credential", assigned(/([^\s"'`\\,;()<>[\]]+)/), 8), accept: isBareCredential },
];

function assigned(value: RegExp): RegExp {
  return new RegExp(CREDENTIAL_NAME.source + ASSIGNMENT.source + value.source, "gi");
}

function isLiteralCredential(value: string): boolean {
  if (SUBSTITUTION.test(value) || /^[./~]|:\/\//.test(value)) return false;
  return (/\d/.test(value) && /[a-z]/i.test(value)) || (value.length >= 16 && looksGenerated(value));
}

/** Without quotes a value is data in an environment file. Elsewhere it may be a name or a type, which must stay. */
function isBareCredential(value: string, match: string): boolean {
  if (/^[A-Z_]+=\S/.test(match)) return isLiteralCredential(value);
  return value.length >= 16 && /^[\w+/=-]+$/.test(value) && /\d/.test(value) && looksGenerated(value);
}

export function findByPattern(text: string): Secret[] {
  const secrets: Secret[] = [];
  for (const { kind, pattern, minLength = 0, distinctive, accept } of PATTERNS) {
    for (const match of text.matchAll(pattern)) {
      const value = match[1] ?? "";
      if (value.length < minLength || (accept && !accept(value, match[0]))) continue;
      const end = match.index + match[0].length;
      const following = text.slice(end, end + FOLLOWING_LENGTH);
      // Text may be masked twice, and must then come out the same.
      if (value.endsWith(MASK) || following.startsWith(MASK)) continue;
      const sure = typeof distinctive === "boolean" ? distinctive : distinctive(value, following);
      secrets.push({ start: end - value.length, end, kind, distinctive: sure });
    }
  }
  return secrets;
}
