import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";
import type { Secret } from "./mask.ts";

/** The secretlint rules in use, each with the prefix that its tokens open with. A rule runs only where that stands. */
const VENDORS = [
  { rule: "npm", kind: "npm token", prefix: /npm_(?=[A-Za-z\d]{16})/ },
  { rule: "slack", kind: "Slack token", prefix: /xox[bpaor]-|xapp-|https:\/\/hooks\.slack\.com\/services\// },
  { rule: "openai", kind: "OpenAI key", prefix: /sk-(?=\w{20}T3Blbk)/ },
  { rule: "groq", kind: "Groq key", prefix: /gsk_/ },
  { rule: "huggingface", kind: "Hugging Face token", prefix: /hf_(?=[A-Za-z]{16})/ },
  { rule: "linear", kind: "Linear key", prefix: /lin_api_/ },
  { rule: "notion", kind: "Notion token", prefix: /ntn_/ },
  { rule: "sendgrid", kind: "SendGrid key", prefix: /SG\.(?=[\w-]{22}\.)/ },
  { rule: "shopify", kind: "Shopify token", prefix: /shp(?:pa|ca|at|ss)_/ },
  { rule: "gitlab", kind: "GitLab token", prefix: /glpat-/ },
  { rule: "grafana", kind: "Grafana token", prefix: /glc_|glsa_/ },
  { rule: "1password", kind: "1Password token", prefix: /ops_(?=ey)/ },
  { rule: "hashicorp-vault", kind: "Vault token", prefix: /hv[sbr]\./ },
  { rule: "vercel", kind: "Vercel token", prefix: /vc[piark]_/ },
  { rule: "databricks", kind: "Databricks token", prefix: /dapi(?=[A-Fa-f\d]{16})/ },
  { rule: "docker", kind: "Docker token", prefix: /dckr_pat_/ },
  { rule: "figma", kind: "Figma token", prefix: /figd_/ },
];

/** Longer than any token. Rules see no more than this at once, whatever the length of the line. */
const MAX_TOKEN_LENGTH = 1500;
const CANDIDATE = new RegExp(
  `\\b(?:${VENDORS.map(({ prefix }) => `(${prefix.source})`).join("|")})[\\w+/=.-]{16,${MAX_TOKEN_LENGTH}}`,
  "g",
);

export function* findVendorTokens(text: string): Generator<Promise<Secret | undefined>> {
  for (const candidate of text.matchAll(CANDIDATE)) yield confirm(candidate);
}

async function confirm(candidate: RegExpExecArray): Promise<Secret | undefined> {
  const prefixes: (string | undefined)[] = candidate.slice(1);
  const index = prefixes.findIndex((prefix) => prefix !== undefined);
  const vendor = VENDORS[index];
  if (!vendor || !(await isToken(candidate[0], vendor.rule))) return undefined;
  // Some rules stop at a hyphen inside the token, so the whole run is masked rather than their range.
  const end = candidate.index + candidate[0].replace(/\.$/, "").length;
  return { start: candidate.index + (prefixes[index] ?? "").length, end, kind: vendor.kind, distinctive: true };
}

/**
 * Calls the rule itself. secretlint's engine keeps profiling marks for every scan, which a worker would never free,
 * and words messages that quote the secret.
 */
async function isToken(content: string, ruleName: string): Promise<boolean> {
  const { rules } = await import("@secretlint/secretlint-rule-preset-recommend");
  const rule = rules.find(({ meta }) => meta.id === `@secretlint/secretlint-rule-${ruleName}`);
  let reported = false;
  const context: SecretLintRuleContext = {
    sharedOptions: {},
    createTranslator: () => () => ({ message: "", messageId: "", data: undefined }),
    report: () => (reported = true),
    ignore: () => undefined,
  };
  await rule?.create(context, {}).file?.({ content, filePath: "text", ext: "" } as SecretLintSourceCode);
  return reported;
}
