import { createHash, generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { diffOf, sourceOf } from "../../../test/support/codebase.ts";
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

/** Ways to write a secret, by the kind of value that stands for the §. Values are built here, so that none is committed. */
const FORMS = JSON.parse(readFileSync(new URL("../../../test/fixtures/secret-forms.json", import.meta.url), "utf8"));
const digest = (seed, encoding) => createHash("sha256").update(seed).digest(encoding);
const VALUES = {
  word: () =>
    [
      ["Wint2r", "Garden24"],
      ["maple", "77river"],
      ["Qwerty", "!2019"],
      ["Kiwi-", "Orchard-81"],
      ["Lisbon", "1755"],
    ].map((parts) => parts.join("")),
  symbols: () =>
    [
      ["x9#Lq", "!2v^Rt8"],
      ["7h*Gk", "(2p)Zw+"],
      ["Sunny%", "Day&24"],
    ].map((parts) => parts.join("")),
  phrase: () => [" ", "-"].map((gap) => ["purple", "monkey", "dishwasher", "staple"].join(gap)),
  letters: (seed) => [
    random(99, seed)
      .replace(/[^a-z]/g, "")
      .slice(0, 16),
  ],
  hex: (seed) => [digest(seed, "hex").slice(0, 32)],
  alnum: (seed) => [random(24, seed), random(40, seed)],
  base64: (seed) => [digest(seed, "base64")],
  uuid: (seed) => [digest(seed, "hex").replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5")],
  random: (seed) => [
    random(40, seed)
      .toLowerCase()
      .replace(/(.{7})(.{7})(.{7})/, "$1(*$2!^$3#="),
  ],
};

test.each(Object.entries<string[]>(FORMS).flatMap(([kind, forms]) => forms.map((form) => [form, kind])))(
  "masks %j, once",
  async (form, kind) => {
    for (const value of VALUES[kind](form)) {
      const masked = await redactText(form.replace("§", () => value));
      expect(masked.replace("Cookie: ", "Cookie: sessionid=")).toBe(form.replace("§", "[REDACTED]"));
      expect(await redactText(masked)).toBe(masked);
    }
  },
);

test.each([
  ['DB_PASSWORD = "§"', "swordfish"],
  ["{ adminPassword: '§' }", "Dragon"],
  ['connect(user="app", passwd="§")', "tiger"],
  ["POSTGRES_PASSWORD: §", "monkey"],
  ["SMTP_PASS=§", "letmein"],
])("masks a plain word in %s", async (form, word) => {
  expect(await redactText(form.replace("§", word))).toBe(form.replace("§", "[REDACTED]"));
});

test.each(['password: "required"', 'passwordField = "login"', "password=given", 'renderPass = "shadow"'])(
  "leaves the word in %s",
  async (line) => expect(await redactText(line)).toBe(line),
);

test("every key of a list, every row of a wrapped key and a private key in base64 are masked", async () => {
  const [a, b] = [random(30), random(30, "b")];
  expect(await redactText(`apiKeys: ["${a}", "${b}"]`)).toBe('apiKeys: ["[REDACTED]", "[REDACTED]"]');
  expect(await redactText(`secret: |\n  ${a}\n  ${b}\nport: 1`)).toBe("secret: |\n  [REDACTED]\n  [REDACTED]\nport: 1");
  expect(await redactText(`data: ${Buffer.from(KEY).toString("base64")}`)).toBe("data: [REDACTED]");
});

const [OLD, NEW] = [random(12, "old"), random(12, "new")].map((value) => `${value}19`);
const maskedDiff = async (before, after) => {
  const [file] = await redactDiffs([diffOf("a", before, after)], sourceOf({ a: before }, { a: after }));
  return file.hunks.map(({ body }) => body).join("");
};

test.each([
  ["changes", `pwd="${OLD}"\n`, `pwd="${NEW}"\n`, '-pwd="[REDACTED-OLD]"\n+pwd="[REDACTED]"\n'],
  [
    "stays on a line that changes",
    `a(pwd="${OLD}")\n`,
    `b(pwd="${OLD}")\n`,
    '-a(pwd="[REDACTED]")\n+b(pwd="[REDACTED]")\n',
  ],
  [
    "changes with its line",
    `a(pwd="${OLD}")\n`,
    `b(pwd="${NEW}")\n`,
    '-a(pwd="[REDACTED-OLD]")\n+b(pwd="[REDACTED]")\n',
  ],
  [
    "changes below its name",
    `name: PWD\nvalue: ${OLD}\n`,
    `name: PWD\nvalue: ${NEW}\n`,
    " name: PWD\n-value: [REDACTED-OLD]\n+value: [REDACTED]\n",
  ],
])("the diff shows whether a masked value %s", async (_, before, after, expected) => {
  expect(await maskedDiff(before, after)).toBe(expected);
});

test("a value is masked in a hunk or a search hit that does not show its name", async () => {
  const text = `- name: DB_PASSWORD\n  value: ${OLD}\na\nb\n`;
  expect(await maskedDiff(`${text}c\n`, `${text}d\n`)).toBe("   value: [REDACTED]\n a\n b\n-c\n+d\n");
  const below = `a\nb\n- value: ${OLD}\n  name: DB_PASSWORD\n`;
  expect(await maskedDiff(`c\n${below}`, `d\n${below}`)).toContain("- value: [REDACTED]");
  const { matches } = await redactingSource(sourceOf({ a: text })).search({
    texts: ["value"],
    wholeWord: true,
    maxMatches: 9,
  });
  expect(matches.map((match) => match.text)).toEqual(["  value: [REDACTED]"]);
});

test("masking a dump lets an interrupt in, and stops for it", async () => {
  const dump = Array.from({ length: 50_000 }, (_, index) => `token = "${OLD}${index}"\n`).join("");
  const controller = new AbortController();
  setImmediate(() => controller.abort(new Error("interrupted")));
  await expect(redactText(dump, controller.signal)).rejects.toThrow("interrupted");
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
  'token: "gray-500"',
  '<div class="sk-fading-circle-loader-2col">',
  "http://localhost:3000?email=a@b.com",
  "password: string;",
  "password = credentials",
  "connect(password=password2, user=user1)",
  "secret = base64.b64decode(raw)",
  'password.encode("utf-8")',
  'const PASSWORD_FIELD = "password_confirmation";',
  'API_KEY = os.environ["OPENAI_API_KEY"]',
  "password: ${{ secrets.DB_PASSWORD_2 }}",
  "PASSWORD=$DB_PASS2",
  'password: "Enter at least 8 characters"',
  "passwordFile: /run/secrets/db1",
  "secretName: shop-tls-2024",
  'key: "row-12"',
  "max_tokens: 1000000",
  'tokenizer = load("cl100k_base")',
  "constraints: { secret: constraint },",
  '"@inquirer/password": ["@inquirer/password@4.0.7"]',
  'jwt.sign(body, secret, { algorithm: "HS256" })',
  'PASSWORD_RE = "^[a-z0-9]{8,}$"',
  "docker run -u 1000:1000 app",
  'docker login -u ci -p "$PASSWORD"',
  'password: "your-password-here"',
  'privateKey: "certs/server1.pem"',
  'if (token === "h1") {',
  '<input type="password" class="w-full px-2" />',
  'passed: "2024-01-05T10:00"',
  'bypass = "route66west"',
  'auth: "oauth2"',
  "Pass `CachePoint(ttl='1h')` to opt in.",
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

test("no line ever moves, and masking again changes nothing", async () => {
  const piece = fc.constantFrom(
    "\n",
    "\r\n",
    "\\n",
    " ",
    '"',
    "token=",
    "password",
    ": ",
    "value",
    "a1b2c3",
    ",",
    "(",
    "://u:",
    "@h",
    "ghp_",
    ROWS[0],
    random(40),
  );
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 30 }), async (pieces) => {
    const text = pieces.join("");
    const masked = await redactText(text);
    expect(masked.match(/[\r\n]/g)).toEqual(text.match(/[\r\n]/g));
    expect(await redactText(masked)).toBe(masked);
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) });
});

test("secret files are known by name, and their templates are not among them", () => {
  const secret = [".env", "a/.env.local", "prod.env", "id_ed25519", "tls.key", ".npmrc", ".aws/credentials"];
  const others = [".env.example", ".env.local.sample", "id_rsa.pub", "env.ts", ".env.d.ts", "key.ts"];
  expect([...secret, ...others].filter(isSecretFile)).toEqual(secret);
});
