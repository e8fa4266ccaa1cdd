import type { Secret } from "./mask.ts";
import { PRIVATE_KEY } from "./private-keys.ts";
import { isSubstitution, looksGenerated, looksLikeKey, looksLikePassword, SAMPLE_LENGTH } from "./values.ts";

interface Pattern {
  kind: string;
  /** Ends with its only group, the secret. Every repetition before that is bounded, so that long lines stay cheap. */
  pattern: RegExp;
  /** Kept out of the pattern, where an open-ended count would overflow the stack on a very long line. */
  minLength?: number;
  distinctive: boolean | ((value: string, following: string) => boolean);
  accept?: (value: string) => boolean;
}

const LOCAL_HOST = /^@(?:localhost|127\.|\[|[^./:]*(?:[/:\s"'`]|$)|[\w.-]*\b(?:example|test|invalid|local)\b)/i;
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
const WRITTEN: Pattern[] = [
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
    accept: looksGenerated,
  },
  possible("webhook", /\/(?:api\/webhooks\/\d{1,30}\/|IncomingWebhook\/|bot\d{6,12}:)([\w/-]+)/g, 30),
  {
    ...token(PRIVATE_KEY, /\b(LS0tLS1CRUdJTi[A-Za-z\d+/]+=*)/g, 80),
    accept: (value) => Buffer.from(value.slice(0, 80), "base64").includes("PRIVATE KEY"),
  },
  {
    kind: "password in a URL",
    pattern: /:\/\/[^\s:/"'`]{0,100}:([^\s/"'`]{3,200})(?=@[\w[$])/g,
    accept: (value) => !isSubstitution(value) && !/^\d+[?#,]|^(?:pass(?:word|wd)?|pwd|secret)$/i.test(value),
    distinctive: (value, following) => value.length >= 12 && looksGenerated(value) && !LOCAL_HOST.test(following),
  },
  { ...possible("token in a URL", /:\/\/([\w-]{16,200})(?=@|:x-oauth-basic@|:@)/g), accept: looksLikeKey },
  // Passwords that only their position gives away: connection strings and the arguments of calls and commands.
  ...[
    /:([^\s:"'`]{6,200})(?=@(?:tcp|unix)\()/g,
    /(?:thin:|oci:|sqlplus )\w{1,40}\/([^\s@"'`]{6,200})(?=@)/g,
    /(?:onnect|PDO)\([^\n,]{1,100}, ?[^\n,]{1,60}, ?["']([^\s"']+)/g,
    /(?:jwt\.(?:sign|verify|encode|decode)|createHmac)\([^\n]{1,100}?, ?["']([^\s"']+)/g,
    /htpasswd -\w{0,4}b\w{0,4} \S{1,100} \S{1,60} ["']?([^\s"']+)/g,
    / (?:-u|--user)[ =]?["']?[\w.@-]{1,60}:([^\s"'`]+)/g,
    /\b(?:mysql\w{0,8}|mariadb|mongo\w{0,8}|sshpass|login|sqlcmd|redis-cli|ldap\w{1,8}) (?:[^\n|;&]{0,120}? )?-[pPaw] ?["']?([^\s"'`]+)/g,
    /:([^\s:"'`]{6,200})(?=["']? ?\| ?(?:sudo )?chpasswd)/g,
  ].map((pattern) => ({
    ...possible("password", pattern),
    accept: (value: string) => !/^[\d:]+$/.test(value) && looksLikePassword(value),
  })),
];
const PATTERNS = WRITTEN.map((each) => ({ ...each, pattern: withLazyEnd(each.pattern) }));

/**
 * Matches the same. A greedy `[a]+` takes stack for each character once V8 stops optimizing patterns, as it does in a
 * long-lived process, and so overflows on a secret of megabytes.
 */
function withLazyEnd({ source, flags }: RegExp): RegExp {
  return new RegExp(source.replace(/(\[[^[\]]+\])\+\)$/, "$1+?)(?!$1)"), flags);
}

/** Most texts match no pattern, and one search for them all says so in a third of the time. */
const IN_ANY_CASE = PATTERNS.filter(({ pattern }) => pattern.ignoreCase);
const ANY_OTHER = new RegExp(PATTERNS.flatMap(({ pattern }) => (pattern.ignoreCase ? [] : pattern.source)).join("|"));

export function* findByPattern(text: string): Generator<Secret | undefined> {
  for (const { kind, pattern, minLength = 0, distinctive, accept } of ANY_OTHER.test(text) ? PATTERNS : IN_ANY_CASE) {
    // Unlike `matchAll`, this makes no copy of the pattern, which would cost more than searching a hunk does.
    if (text.search(pattern) !== -1) {
      for (const match of text.matchAll(pattern)) {
        const value = match[1] ?? "";
        if (value.length < minLength || (accept && !accept(value.slice(0, SAMPLE_LENGTH)))) continue;
        const end = match.index + match[0].length;
        const following = text.slice(end, end + FOLLOWING_LENGTH);
        const sure = typeof distinctive === "boolean" ? distinctive : distinctive(value, following);
        yield { start: end - value.length, end, kind, distinctive: sure };
      }
    }
    yield undefined;
  }
}
