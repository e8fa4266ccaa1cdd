import { expect, test } from "vitest";
import { placeEdits } from "./edits.ts";
import { MASK } from "./secrets/mask.ts";

async function edit(content, ...edits) {
  const placed = await placeEdits(
    edits.map(([quote, replacement, wholeLines]) => ({ path: "a", quote, replacement, wholeLines })),
    async () => content && Buffer.from(content),
  );
  return placed.ok ? placed.files[0].after : placed.reason;
}

test.each([
  ["moved lines", "new\na\nb\n", [["a\nb", "c"]], "new\nc\n"],
  ["part of a line", "x = a - b;\n", [["a - b", "$& + b"]], "x = $& + b;\n"],
  [
    "edits in any order",
    "a\nb\n",
    [
      ["b", "a"],
      ["a", "b"],
    ],
    "b\na\n",
  ],
  ["a deleted line", "a\r\nb\r\nc\r\n", [["b", ""]], "a\r\nc\r\n"],
  ["no last line end", "a\r\nb", [["b\n", "c\nd\n"]], "a\r\nc\r\nd"],
  ["mixed line ends", "a\nb\r\nc\n", [["b", "x\ny"]], "a\nx\r\ny\r\nc\n"],
  ["a whole line beside a longer one", "f(a)\nf(a).g\n", [["f(a)", "h", true]], "h\nf(a).g\n"],
  ["a new file", undefined, [["", "a\n"]], "a\n"],
  ["a line that grew", "a + b + c\n", [["a + b", "a - b", true]], "changed"],
  ["part of a word", "x = 10\n", [["x = 1", "x = 2"]], "changed"],
  ["a repeated line", "a\nb\na\n", [["a", "c"]], "ambiguous"],
  ["a second time", "guard\nuse\n", [["use", "guard\nuse", true]], "applied"],
  [
    "overlapping edits",
    "a b c\n",
    [
      ["a b", "x"],
      ["b c", "y"],
    ],
    "overlap",
  ],
  ["a mask", "a\n", [["a", `key = "${MASK}"`]], "mask"],
  ["a file that is gone", undefined, [["a", "b"]], "missing"],
  ["a new file that exists", "a\n", [["", "b"]], "exists"],
  ["no change", "a\n", [["a", "a"]], "empty"],
])("%s", async (_, content, edits, expected) => {
  expect(String(await edit(content, ...edits))).toBe(expected);
});

test.each([
  ["UTF-8 with a mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["UTF-16LE", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ["Latin-1", (text) => Buffer.from(text, "latin1")],
])("keeps %s", async (_, save) => {
  expect(await edit(save("a\r\nb\r\ncafé\r\n"), ["a\nb", "x\ny\nz", true])).toEqual(save("x\r\ny\r\nz\r\ncafé\r\n"));
});

test("writes no character into a file whose encoding is unknown", async () => {
  expect(await edit(Buffer.from("a\né\n", "latin1"), ["a", "€"])).toBe("encoding");
});
