import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { decodeText } from "../../core/text.ts";

const COLOUR = /\x1b\[[\d;:]*m/g;
const COLOURED_HEADER = /(?:^|\n)\x1b\[[\d;:]*m(?:diff |--- |@@ )/;

/** Undoes what terminals and shells do to a diff on its way to a file: colour, a byte-order mark, UTF-16. */
export function toPlainUtf8(input: string | Uint8Array): Buffer {
  const bytes =
    typeof input === "string" ? Buffer.from(input) : Buffer.from(input.buffer, input.byteOffset, input.byteLength);
  // Without a mark the bytes stay as they are, since the files in one diff may differ in their encodings.
  return withoutColour(getBOMEncoding(bytes) ? Buffer.from(decodeText(bytes)) : bytes);
}

/** Escapes in a diff whose headers have none are the files' own content. */
function withoutColour(bytes: Buffer): Buffer {
  if (!bytes.includes(0x1b)) return bytes;
  // Latin-1 maps each byte to one character and back.
  const text = bytes.toString("latin1");
  return COLOURED_HEADER.test(text) ? Buffer.from(text.replace(COLOUR, ""), "latin1") : bytes;
}
