import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openReplyCache } from "../../src/adapters/model/cache.ts";
import { readReply } from "../../src/adapters/model/read-reply.ts";
import { NO_USAGE } from "../../src/core/usage.ts";
import { finderFormat } from "../../src/review/find/reply.ts";
import { verdictFormat } from "../../src/review/verify/reply.ts";
import { candidate, CONFIRMED, NO_FINDINGS, REFUTED, startModelServer } from "../support/model-server.ts";
import { open, question } from "../support/providers/question.ts";
import { scratchFolder } from "../support/repository.ts";
import { setUpReview } from "../support/review.ts";

const FINDER = finderFormat({ brief: false, mayLookUp: false });
const VERIFIER = verdictFormat(false);
const CRITICAL = candidate({ path: "a.js", quote: "run(input);", title: "Injection", severity: "critical" });
const LOW = candidate({ path: "a.js", quote: "let n;", title: "Unused", message: "Never read.", severity: "low" });
const json = JSON.stringify;
const review = (...findings) => json({ summary: "A change.", findings });
const EMPTY = json(NO_FINDINGS);

/** Gives the replies in turn, and the last one for ever. */
async function serve(...replies) {
  const env = { XDG_CACHE_HOME: scratchFolder() };
  const server = await startModelServer({ find: () => (replies.length > 1 ? replies.shift() : replies[0]) });
  const models = await open(server.settings, { env, cache: true });
  return { ...server, env, ask: (fields = {}) => models.review.ask(question({ format: FINDER, ...fields })) };
}

describe("the finder's reply", () => {
  test.each([
    [
      "an example first",
      `With none: {"findings": []}\n${review({ ...CRITICAL, severity: "error" })}`,
      { severity: "high" },
    ],
    ["an empty value last", `${review(CRITICAL)}\n${EMPTY}`, {}],
    ["a draft in tags", `[THINK]${json({ summary: "x".repeat(900), findings: [] })}[/THINK]${review(CRITICAL)}`, {}],
    ["a copy of the format", `{"summary": "", "findings": [{"path": "", "side": "RIGHT"}]}\n${review(CRITICAL)}`, {}],
    ["a bare list", json([CRITICAL]), {}],
    ["a bare finding", json(CRITICAL), {}],
    ["a wrapper", json({ review: { findings: [CRITICAL] } }), {}],
    ["another list", json({ findings: [], security: [CRITICAL] }), {}],
    ["a list in a text", json({ findings: json([CRITICAL]) }), {}],
    [
      "other names",
      review({ ...CRITICAL, path: undefined, File: "a.js", startLine: undefined, start_line: 7 }),
      { startLine: 7 },
    ],
    ["an unknown category", review({ ...CRITICAL, category: "quality" }), { category: "correctness" }],
    ["a confidence out of ten", review({ ...CRITICAL, confidence: 9 }), { confidence: 0.9 }],
    ["a confidence as a fraction", review({ ...CRITICAL, confidence: "4/5" }), { confidence: 0.8 }],
    [
      "lone backslashes",
      review({ ...CRITICAL, suggestion: "@" }).replace("@", "/^\\d\\b/"),
      { suggestion: "/^\\d\\b/" },
    ],
  ])("is read with %s", (_, text, fields) => {
    expect(readReply(text, FINDER).value).toMatchObject({ candidates: [{ ...CRITICAL, ...fields }], malformed: [] });
  });

  test.each([EMPTY, "[]", `Here is my review:\n\`\`\`json\n${EMPTY}\n\`\`\``, `<think>${review(LOW)}</think>${EMPTY}`])(
    "%j is clean",
    (text) => expect(readReply(text, FINDER).value).toMatchObject({ candidates: [], malformed: [] }),
  );

  test.each([
    `I could not review this. A clean change looks like ${EMPTY}`,
    'Der Diff fehlt. Erwartet wird {"summary": "<text>", "findings": []}',
    json({ summary: "Sorry, I was unable to review this.", findings: [] }),
    json({ error: "No diff was given", findings: [] }),
    `${EMPTY}\n${review(CRITICAL).replace("}]", "}, ...]")}`,
  ])("%j is asked for again, fails and is not cached", async (text) => {
    const { ask, calls } = await serve(text, text, text, review(LOW));
    expect(await ask()).toMatchObject({ cause: "malformed" });
    expect(calls[1].user).toMatch(/could not be read\. (It|A field)/);
    expect(await ask()).toMatchObject({ value: { candidates: [LOW] } });
  });

  test("with an unreadable serious entry is mended by a second call, and then replayed", async () => {
    const { ask, calls } = await serve(review(LOW, { ...CRITICAL, severity: "ghastly" }), review(CRITICAL));
    const whole = { value: { candidates: [LOW, CRITICAL], malformed: [] } };
    expect([await ask(), await ask()]).toMatchObject([whole, whole]);
    expect(calls.map(({ user }) => user.includes("Missing or invalid: severity."))).toEqual([false, true]);
  });

  test.each([EMPTY, review(LOW), "Prose.", review(LOW, { ...CRITICAL, quote: 1 })])(
    "keeps a serious entry that %j does not mend, and is not cached",
    async (second) => {
      const { ask, calls } = await serve(review(LOW, { ...CRITICAL, quote: 1 }), second);
      const malformed = [{ title: "Injection", path: "a.js", startLine: 1, severity: "critical", reason: "malformed" }];
      expect(await ask()).toMatchObject({ value: { candidates: [LOW], malformed }, usage: { calls: 3 } });
      await ask();
      expect(calls.length).toBeGreaterThan(3);
    },
  );

  test("with an unreadable slight entry costs no second call", async () => {
    const { ask } = await serve(review(CRITICAL, { ...LOW, quote: 1 }));
    expect(await ask()).toMatchObject({ value: { malformed: [{ severity: "low" }] }, usage: { calls: 1 } });
  });

  test("that an older release misread and stored is not replayed", async () => {
    const { ask, env, baseURL } = await serve(review(CRITICAL));
    const key = [`openai-compatible ${baseURL}`, "finder", "find", json(FINDER.jsonSchema), "SYSTEM", "", "ONE-OFF"];
    const store = (reply) => openReplyCache(env).put(key, { reply, usage: NO_USAGE, elapsedMs: 1 });
    await store(EMPTY);
    expect(await ask()).toMatchObject({ value: { candidates: [] } });
    await store(`I cannot review this. ${EMPTY}`);
    expect(await ask()).toMatchObject({ value: { candidates: [CRITICAL] } });
  });

  test("is masked before it is handed out or stored, but for a quote of the prompt", async () => {
    const [written, shown] = ["Zq81mXw4Tr7Lp02Vb6Nc", "Hh5Jj7QkW3r9Ty1Ui8Op"].map(
      (part) => `ghp_${part}${part.slice(4)}`,
    );
    const { ask, env } = await serve(
      review({ ...CRITICAL, message: `It is ${written}.`, quote: shown, note: written }),
    );
    const reply = await ask({ user: `+1 ${shown}` });
    expect(reply.value.candidates).toMatchObject([{ quote: shown, message: expect.stringContaining("REDACTED") }]);
    const folder = join(env.XDG_CACHE_HOME, "reticle", "replies");
    expect(readFileSync(join(folder, readdirSync(folder)[0]), "utf8")).not.toContain(written);
  });
});

describe("a critical finding that is wrapped, escaped and misspelled", () => {
  const spelling = fc.constantFrom(
    (text) => text,
    (text) => text,
    (text) => text.toUpperCase(),
    (text) => text.replace(/[A-Z]/g, "_$&").toLowerCase(),
    (text) => `**${text}**`,
    (text) => text.slice(0, 2) + text.slice(3),
  );
  const shape = fc.constantFrom(
    (finding, key) => ({ summary: "A change.", [key]: [finding] }),
    (finding, key) => ({ [key]: [LOW, finding] }),
    (finding, key) => ({ result: { [key]: [finding] } }),
    (finding) => [finding],
  );
  const escape = fc.constantFrom(
    (text) => text,
    (text) => json(text),
    (text) => text.replaceAll('"', "'"),
    (text) => text.replaceAll('"', "&quot;"),
    (text) => text.replaceAll('"', '\\"'),
    (text) => text.replace("input", "\\d"),
    (text) => text.replaceAll("}", ",}"),
  );
  const wrap = fc.constantFrom(
    (text) => `\`\`\`json\n${text}\n\`\`\``,
    (text) => `${EMPTY}\n${text}`,
    (text) => `${text}\n${EMPTY}`,
    (text) => `[THINK]${EMPTY}[/THINK]${text}`,
    (text) => `<musing>${EMPTY}</musing>${text}`,
    (text) => `Here it is: ${text} Done.`,
  );
  const spellings = fc.array(spelling, { minLength: 17, maxLength: 17 });
  const replies = (critical) =>
    fc
      .tuple(critical, spellings, shape, escape, fc.array(wrap, { maxLength: 3 }))
      .map(([given, spell, build, escaped, wraps]: any) => {
        const fields = Object.entries({ ...given, severity: spell[15]("critical") });
        const finding = Object.fromEntries(fields.map(([name, value], index) => [spell[index](name), value]));
        return wraps.reduce((inner, each) => each(inner), escaped(json(build(finding, spell[16]("findings")))));
      });

  test("is never read without it", () => {
    let read = 0;
    const property = fc.property(replies(fc.constant(CRITICAL)), (text) => {
      const reply = readReply(text, FINDER);
      if (!reply.ok) return;
      read++;
      const severities = [...reply.value.candidates, ...reply.value.malformed].map(
        (each) => each.severity ?? "critical",
      );
      expect(severities, text).toContain("critical");
    });
    fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 500) });
    expect(read).toBeGreaterThan(100);
  });

  test("never gives a clean review, however its quote is escaped", async () => {
    const line = String.raw`if (a && /^\d{4}$/.test(b)) run('<' + b);`;
    const quotes = [
      line,
      line.replace("\\", ""),
      line.replace("\\", "\\\\"),
      line.replaceAll("&", "&amp;"),
      line.replaceAll("'", '"'),
    ];
    const { review: run, model } = await setUpReview({
      handlers: { verify: CONFIRMED },
      settings: { failOnSeverity: "high" },
      after: { "a.js": `let n;\n${line}\n` },
    });
    const exitCodes: number[] = [];
    const critical = fc.constantFrom(...quotes).map((quote) => ({ ...CRITICAL, quote }));
    const property = fc.asyncProperty(replies(critical), async (text) => {
      model.handlers.find = text;
      exitCodes.push((await run()).gate.exitCode);
      expect(exitCodes.at(-1), text).not.toBe(0);
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 40) });
    expect(exitCodes).toContain(1);
  });
});

describe("the verifier's reply", () => {
  test.each([
    `[THINK]${json({ ...REFUTED, explanation: "x".repeat(900) })}[/THINK]${json(CONFIRMED)}`,
    json({ verdict: CONFIRMED }),
    json([CONFIRMED]),
    json({ reasoning: "It holds.", Grounded: "yes", impact_confirmed: true, fix_valid: true }),
  ])("is read from %j", (text) => expect(readReply(text, VERIFIER).value).toMatchObject(CONFIRMED));

  test.each([
    `${json(REFUTED)} On second thought: ${json(CONFIRMED)}`,
    `${json(REFUTED)} ${json({ ...CONFIRMED, grounded: "mostly" })}`,
    `I cannot judge this. A refutation reads ${json(REFUTED)}`,
  ])("is not guessed from %j", (text) => expect(readReply(text, VERIFIER).ok).toBe(false));
});
