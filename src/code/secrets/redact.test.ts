import { createHash, generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createRepository } from "../../../test/support/repository.ts";
import { linesOf } from "../diff/hunk.ts";
import { diffCommits, openCommits } from "../../adapters/git/commits.ts";
import { redactDiffs, redactingSource, redactText } from "./redact.ts";
import { isSecretFile } from "./secret-files.ts";

const random = (length, seed = "a") =>
  createHash("shake256", { outputLength: 200 }).update(seed).digest("base64").replace(/\W/g, "").slice(0, length);
const KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
const ROWS = String(KEY).trim().split("\n");
const leakedRows = (text) => ROWS.slice(1, -1).filter((row) => text.includes(row.slice(0, 12)));

test.each([
  ["ghp_", random(36)],
  ["ghs_", `12345_${random(60)}.${random(90, "b")}`],
  ["sk_live_", random(24)],
  ["AIza", random(35)],
  ["sk-ant-", `api03-${random(93)}AA`],
  ["AKIA", random(16).toUpperCase()],
  ["aws_secret_access_key = ", random(40)],
  ["npm_", random(36)],
  ["gsk_", random(52)],
  ["dckr_pat_", random(27)],
  ["Bearer ", random(30)],
  ["DB_PASSWORD=", `${random(9)}1`],
])("nothing after %s survives", async (prefix, secret) => {
  expect(await redactText(`use("${prefix}${secret}"); // secretlint-disable-line`)).toBe(
    `use("${prefix}[REDACTED]"); // secretlint-disable-line`,
  );
});

test("a quoted password goes whole, and masking again changes nothing", async () => {
  const masked = await redactText(`password: "${random(8)}1(x;y"; use("sk-ant-${"api03"}-${random(40)}")`);
  expect(masked).toBe('password: "[REDACTED]"; use("sk-ant-[REDACTED]")');
  expect(await redactText(masked)).toBe(masked);
});

test("a secret of megabytes is masked", async () => {
  expect(await redactText(`token="ghp${"_"}${"a1".repeat(4_000_000)}"`)).toBe('token="[REDACTED]"');
});

test("a URL loses only its password", async () => {
  expect(await redactText(`postgres://app:${random(12)}@db.internal/x`)).toBe(
    "postgres://app:[REDACTED]@db.internal/x",
  );
});

test.each([
  "const token: Uint8Array = sha256(password);",
  'password = "${DB_PASSWORD_2}"',
  `if (text.startsWith("${ROWS[0]}")) {\n  return parsePrivateKeyBlock(text);\n}`,
])("code stays: %s", async (code) => expect(await redactText(code)).toBe(code));

test.each([
  ["a file", ROWS.join("\r\n")],
  ["YAML", ROWS.map((row) => `    ${row}`).join("\n")],
  ["JSON", JSON.stringify({ key: KEY })],
  ["literals", ROWS.map((row) => `  "${row}\\n" +`).join("\n")],
  ["a patch", ROWS.map((row) => `+${row}`).join("\n")],
  ["one line", ROWS.join(" ")],
])("a private key in %s is masked on its own lines", async (_, text) => {
  const masked = await redactText(text);
  expect(leakedRows(masked)).toEqual([]);
  expect(masked.split("\n")).toHaveLength(text.split("\n").length);
});

test("a hunk in the middle of a key is masked as its file is, and without the file too", async () => {
  const { root, env, commit } = createRepository();
  const base = commit({ "a.txt": KEY, ".env": "A=1\n" });
  const head = commit({ "a.txt": `${ROWS.toSpliced(12, 1).join("\n")}\n` });
  const raw = openCommits({ cwd: root, env }, { base, head, trusted: base });
  const source = redactingSource(raw);
  const files = await diffCommits({ cwd: root, env }, base, head);

  const [file] = await redactDiffs(files, raw);
  const oldLines = (await source.read("a.txt", "base"))!.split("\n");
  for (const line of linesOf(file.hunks[0])) expect(line.text).toBe(oldLines[line.oldLine - 1]);
  expect(leakedRows(JSON.stringify(file))).toEqual([]);
  expect(leakedRows(JSON.stringify(await redactDiffs(files, { ...raw, read: async () => undefined })))).toEqual([]);
  expect(await source.read(".env", "head")).toBeUndefined();
  const texts = [ROWS[5].slice(0, 20), "A=1"];
  expect((await source.search({ texts, wholeWord: false, maxMatches: 9 })).matches).toEqual([]);
  await source.close();
});

test("no line ever moves", async () => {
  const piece = fc.constantFrom("\n", "\r\n", "\\n", " ", '"', "token=", "://u:", "@h", "ghp_", ROWS[0], random(40));
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 30 }), async (pieces) => {
    const text = pieces.join("");
    expect((await redactText(text)).match(/[\r\n]/g)).toEqual(text.match(/[\r\n]/g));
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) });
});

test("secret files are known by name, and their templates are not among them", () => {
  const secret = [".env", "a/.env.local", "prod.env", "id_ed25519", "tls.key", ".npmrc", ".aws/credentials"];
  const others = [".env.example", ".env.local.sample", "id_rsa.pub", "env.ts", ".env.d.ts", "key.ts"];
  expect([...secret, ...others].filter(isSecretFile)).toEqual(secret);
});
