import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { diffTarget } from "./diff.ts";
import { seededRandom } from "./mutate.ts";
import { replyTarget } from "./reply.ts";
import { stateTarget } from "./state.ts";
import type { Target } from "./target.ts";

const TARGETS = { diff: diffTarget, reply: replyTarget, state: stateTarget };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seconds: { type: "string", default: "180" }, seed: { type: "string", default: "1" } },
});
const [seconds, seed] = [Number(values.seconds), Number(values.seed)];
if (!(seconds > 0) || !Number.isInteger(seed) || positionals.some((name) => !Object.hasOwn(TARGETS, name))) {
  console.error(`Usage: npm run fuzz -- [${Object.keys(TARGETS).join("|")}]... [--seconds N] [--seed N]`);
  process.exit(2);
}
for (const name of positionals.length > 0 ? positionals : Object.keys(TARGETS)) fuzz(name, TARGETS[name]());

function fuzz(name: string, target: Target) {
  const random = seededRandom(seed);
  const counts = { read: 0, refused: 0, failed: 0 };
  /** The shortest input for each kind of failure. */
  const failures = new Map<string, Buffer>();
  let slowest: { ms: number; input: Buffer } = { ms: 0, input: Buffer.alloc(0) };

  for (const end = performance.now() + seconds * 1000; performance.now() < end;) {
    const input = target.generate(random);
    const start = performance.now();
    try {
      counts[target.check(input)]++;
    } catch (error) {
      counts.failed++;
      const [kind] = (error as Error).message.split("\n");
      if (input.length < (failures.get(kind)?.length ?? Infinity)) failures.set(kind, input);
    }
    const ms = performance.now() - start;
    if (ms > slowest.ms) slowest = { ms, input };
  }

  const { read, refused, failed } = counts;
  console.log(
    `${name}: ${read + refused + failed} runs from seed ${seed}: ${read} read, ${refused} refused, ${failed} failed`,
  );
  console.log(`  the slowest took ${Math.round(slowest.ms)} ms: ${save(slowest.input)}`);
  for (const [kind, input] of failures) console.log(`  ${kind}: ${save(input)}`);
  if (failed > 0) process.exitCode = 1;
}

function save(input: Buffer) {
  const path = join(mkdtempSync(join(tmpdir(), "reticle-fuzz-")), "input");
  writeFileSync(path, input);
  return path;
}
