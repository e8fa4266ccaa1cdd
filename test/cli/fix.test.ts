import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCommand } from "../support/command.ts";
import { CONFIRMED, found, Raw, REFUTED } from "../support/model-server.ts";
import { setUpPullRequest } from "../support/pull-request.ts";
import { BAD, BUG, cart, GOOD, setUpShop, SHOP } from "../support/shop.ts";

async function reviewed(options?) {
  const shop = await setUpShop({ ...options, handlers: { recheck: REFUTED, ...options?.handlers } });
  const { findings } = await shop.review();
  const read = (path = "cart.mjs") => readFileSync(join(shop.repository.root, path), "utf8");
  const fix = (...flags) => shop.json("fix", "--no-cache", ...shop.model.flags, ...flags);
  return { ...shop, id: findings[0].id, read, fix };
}

test("a suggestion needs no model, follows its lines, keeps line ends and commits nothing", async () => {
  const { repository, run, json, read, id } = await reviewed();
  const saved = (line) => `\ufeff${cart(line, "// Moved.\n\n")}`.replaceAll("\n", "\r\n");
  repository.write({ "cart.mjs": saved(BAD) });

  const { stdout, exitCode } = await run("fix", id.slice(0, 4));

  expect([exitCode, read()]).toEqual([0, saved(GOOD)]);
  expect(stdout).toMatch(/^Applied: An empty cart throws[^]*could not be rechecked/);
  expect(repository.git("rev-list", "--count", "HEAD")).toBe("1");
  expect((await json("findings")).findings).toHaveLength(1);
});

test("the model's recheck decides what is recorded as fixed", async () => {
  const { fix, json, model } = await reviewed({
    handlers: {
      recheck: CONFIRMED,
      fix: { edits: [{ path: "cart.mjs", quote: "(items)", replacement: "(items = [])" }] },
    },
  });

  expect(await fix("--all")).toMatchObject({ exitCode: 1, fixes: [{ status: "still-open" }] });
  model.handlers.recheck = REFUTED;
  expect(await fix("--all")).toMatchObject({ exitCode: 0, fixes: [{ status: "fixed" }] });
  expect((await json("findings")).findings).toEqual([]);
});

test("--dry-run prints a patch that git applies", async () => {
  const { repository, run, read } = await reviewed();
  repository.write({ ".git/fix.patch": (await run("fix", "--all", "--dry-run")).stdout });

  expect(read()).toBe(cart(BAD));
  repository.git("apply", ".git/fix.patch");
  expect(read()).toBe(cart(GOOD));
});

test("of two equal lines it edits the one that was meant, and neither once the user has changed that", async () => {
  const both = (first, second) => `${cart(first)}\nexport function count(items) {\n${second}\n}\n`;
  const options = { after: { "cart.mjs": both(BAD, BAD) }, bug: { startLine: 6, endLine: 6 } };
  const [moved, edited] = [await reviewed(options), await reviewed(options)];
  moved.repository.write({ "cart.mjs": `\n\n\n\n${both(BAD, BAD)}` });
  edited.repository.write({ "cart.mjs": both(BAD, "  return 1;") });

  await moved.fix("--all");
  expect(moved.read()).toBe(`\n\n\n\n${both(BAD, GOOD)}`);
  expect(await edited.fix("--all")).toMatchObject({
    exitCode: 1,
    fixes: [{ status: "not-applied", detail: expect.stringMatching(/have changed/) }],
  });
  expect(edited.read()).toBe(both(BAD, "  return 1;"));
});

const MEND = { path: "cart.mjs", quote: BAD, replacement: GOOD };

test("without a suggestion the model writes edits, in several files", async () => {
  const edits = [MEND, { path: "lib/zero.mjs", quote: "", replacement: "export default 0;\n" }];
  const { fix, read } = await reviewed({ bug: { suggestion: null }, handlers: { fix: { edits } } });

  expect((await fix("--all")).fixes).toMatchObject([{ status: "fixed", files: ["cart.mjs", "lib/zero.mjs"] }]);
  expect([read(), read("lib/zero.mjs")]).toEqual([cart(GOOD), "export default 0;\n"]);
});

test.each([
  [{ path: "cart.test.mjs", quote: "not there", replacement: "x" }, /have changed/],
  [{ path: ".git/hooks/pre-commit", quote: "", replacement: "x" }, /not a path/],
  [{ path: "key.mjs", quote: "", replacement: 'const key = "[REDACTED]";' }, /mask/],
])("one bad edit keeps the whole fix out: %j", async (edit, cause) => {
  const { fix, read, repository } = await reviewed({
    bug: { suggestion: null },
    handlers: { fix: { edits: [MEND, edit] } },
  });

  expect((await fix("--all")).fixes).toMatchObject([{ status: "not-applied", detail: expect.stringMatching(cause) }]);
  expect([read(), repository.git("status", "--short")]).toEqual([cart(BAD), " M cart.mjs"]);
});

test("a calling agent writes the fix as a task, and nothing changes until it has", async () => {
  const { json, read } = await reviewed({ bug: { suggestion: null } });
  const { exitCode, tasks } = await json("fix", "--all", "--provider", "agent");
  expect([exitCode, tasks.map(({ kind }) => kind), read()]).toEqual([4, ["fix"], cart(BAD)]);

  writeFileSync(tasks[0].reply, JSON.stringify({ edits: [MEND] }));
  expect(await json("fix", "--all", "--provider", "agent")).toMatchObject({
    exitCode: 0,
    fixes: [{ status: "applied" }],
  });
  expect(read()).toBe(cart(GOOD));
});

test("it wants ids or --all, and changes nothing if one id is unknown", async () => {
  const { run, id, read } = await reviewed();

  for (const args of [[], [id, "--all"], [id, "ffff"]]) expect((await run("fix", ...args)).exitCode).toBe(2);
  expect(read()).toBe(cart(BAD));
});

test("--pr applies a pull request's suggestion to the checkout, with no model", async () => {
  const { run, pull, env } = await setUpPullRequest({
    before: SHOP,
    after: { "cart.mjs": cart(BAD) },
    handlers: { find: found(BUG), verify: CONFIRMED },
  });
  await run();
  const cwd = pull.checkout("head").root;

  const { exitCode, stderr } = await runCommand(["fix", "--all", "--pr", String(pull.number)], { cwd, env });

  expect(exitCode, stderr).toBe(0);
  expect(readFileSync(join(cwd, "cart.mjs"), "utf8")).toBe(cart(GOOD));
});

test.for([
  ["what the fix has left", { finder: { input: 0, output: 10 } }, ["fix"], "applied"],
  ["a price", {}, [], "not-applied"],
])("under a cap, writing the fix and rechecking it make no call without %s", async ([, prices, kinds, status]: any) => {
  const usage = { prompt_tokens: 3000, completion_tokens: 9000 };
  const handlers = { fix: new Raw({ content: JSON.stringify({ edits: [MEND] }), usage }) };
  const { fix, model, repository } = await reviewed({ bug: { suggestion: null }, handlers });
  repository.write({ ".git/cap.yaml": JSON.stringify({ maxCostUsd: 0.1, modelPrices: prices }) });
  const before = model.calls.length;

  expect((await fix("--all", "--config", ".git/cap.yaml")).fixes).toMatchObject([{ status }]);
  expect(model.calls.slice(before).map(({ kind }) => kind)).toEqual(kinds);
});

test("no secret is in the report's patch, or kept with a dismissal", async () => {
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  const { fix, run, json, repository, id } = await reviewed();
  repository.write({ "cart.mjs": cart(BAD, `connect("${token}");\n`) });
  const { patch } = await fix(id, "--dry-run");
  await run("dismiss", id, `Only ${token} can call it.`);

  const shown = patch + JSON.stringify((await json("findings")).closed);
  expect(shown).toMatch(/connect\([^]*can call it/);
  expect(shown).not.toContain(token);
});
