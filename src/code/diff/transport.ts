import { decodeText } from "../../core/text.ts";

const UTF8_MARK = Buffer.from([0xef, 0xbb, 0xbf]);
const COLOUR = /\x1b\[[\d;:]*m/g;
const COLOURED_HEADER = /(?:^|\n)\x1b\[[\d;:]*m(?:diff |--- |@@ )/;

/** Undoes what terminals and shells do to a diff on its way to a file: colour, a byte-order mark, UTF-16. */
export function toPlainUtf8(input: string | Uint8Array): Buffer {
  let bytes =
    typeof input === "string" ? Buffer.from(input) : Buffer.from(input.buffer, input.byteOffset, input.byteLength);
  if (mayBeUtf16(bytes)) bytes = Buffer.from(decodeText(bytes));
  if (UTF8_MARK.equals(bytes.subarray(0, UTF8_MARK.length))) bytes = bytes.subarray(UTF8_MARK.length);
  return withoutColour(bytes);
}

function mayBeUtf16(bytes: Buffer): boolean {
  return bytes.subarray(0, 2).some((byte) => byte === 0 || byte === 0xff);
}

/** Escapes in a diff whose headers have none are the files' own content. */
function withoutColour(bytes: Buffer): Buffer {
  if (!bytes.includes(0x1b)) return bytes;
  // Latin-1 maps each byte to one character and back.
  const text = bytes.toString("latin1");
  return COLOURED_HEADER.test(text) ? Buffer.from(text.replace(COLOUR, ""), "latin1") : bytes;
}
