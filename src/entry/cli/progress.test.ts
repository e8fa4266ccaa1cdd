import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { downloadConsent } from "./consent.ts";
import { openOutput } from "./output-stream.ts";
import { describeProgress, openProgress } from "./progress.ts";

function screen(terminal = {}, env = {}) {
  const stream = Object.assign(new PassThrough({ encoding: "utf8" }), terminal);
  const output = openOutput(stream, env);
  return { output, progress: openProgress(output, new AbortController().signal), text: () => stream.read() ?? "" };
}

test.each([
  [
    { kind: "download", name: "m", receivedBytes: 6e8, totalBytes: 12e8 },
    "Downloading 50% of 1.2 GB [########--------]: m",
  ],
  [{ kind: "download", name: "m", receivedBytes: 3e6, totalBytes: null }, "Downloading 3 MB: m"],
  [
    { kind: "local-model", phase: "reading", tokensPerSecond: 23.4, secondsLeft: 125 },
    "Model reading 23 tokens/s, about 2m 05s left",
  ],
])("describes %j", (progress, line) => expect(describeProgress(progress)).toBe(line));

test("a log gets one inert line a topic", () => {
  const { progress, text } = screen();
  for (let done = 0; done < 50; done++) progress.show({ kind: "step", step: "find", done, total: 50 });
  progress.show({ kind: "note", message: "\x1b[2J" });
  expect(text()).toBe("Looking for bugs (50)\n<U+001B>[2J\n");
});

test("the live line fits a narrow terminal and is wiped", () => {
  const { progress, text } = screen({ isTTY: true, columns: 20 }, { NO_COLOR: "1" });
  progress.show({ kind: "step", step: "verify", done: 0, total: 5 });
  expect(text().replace(/\r|\x1b\[\??\d+\w/g, "")).toHaveLength(19);
  progress.hide();
  expect(text()).toBe("\r\x1b[2K");
});

test.each([
  [true, {}, true],
  [true, { NO_COLOR: "1" }, false],
  [true, { TERM: "dumb" }, false],
  [true, { FORCE_COLOR: "0" }, false],
  [false, {}, false],
  [false, { FORCE_COLOR: "1" }, true],
])("colour with terminal %s and %j is %s", (isTTY, env, color) => {
  expect(screen({ isTTY }, env).output.colors.isColorSupported).toBe(color);
});

function consentWith(flags, isTTY, typed = "") {
  const { output, progress, text } = screen({ isTTY });
  const stdin = () => Object.assign(new PassThrough().end(typed), { isTTY });
  const context = { env: {}, stdin, stderr: output, signal: new AbortController().signal };
  return { consent: downloadConsent(flags, context, progress), text };
}

test("away from a terminal, only a flag allows a download", () => {
  const answers = [{}, { download: true }, { provider: "embedded" }].map((flags) => consentWith(flags, false).consent);
  expect(answers).toEqual([false, true, true]);
});

test.each([
  ["y\n", true],
  ["\n", false],
  ["", false],
])("on a terminal it names the size, and %j means %s", async (typed, answer) => {
  const { consent, text } = consentWith({}, true, typed);
  expect(await consent({ name: "a model", bytes: 1.1e9 })).toBe(answer);
  expect(text()).toContain("Download 1.1 GB?");
});
