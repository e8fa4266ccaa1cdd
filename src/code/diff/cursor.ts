const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
/** No header is longer; a line of any length can then be tested cheaply. */
const MAX_HEADER_BYTES = 32 * 1024;

/** Walks the lines of a diff as bytes, so that only what is kept is ever decoded. */
export class Cursor {
  readonly bytes: Buffer;
  offset = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  get atEnd(): boolean {
    return this.offset >= this.bytes.length;
  }

  /** The current line without its ending; empty at the end. */
  peek(): string {
    const end = this.lineEnd();
    const textEnd = this.bytes[end - 1] === CARRIAGE_RETURN ? end - 1 : end;
    return this.bytes.toString("utf8", this.offset, Math.min(textEnd, this.offset + MAX_HEADER_BYTES));
  }

  /** The current line and those after it. */
  peekLines(count: number): string[] {
    const { offset } = this;
    const lines = Array.from({ length: count }, () => this.take());
    this.offset = offset;
    return lines;
  }

  take(): string {
    const line = this.peek();
    this.skip();
    return line;
  }

  skip(): void {
    this.offset = Math.min(this.lineEnd() + 1, this.bytes.length);
  }

  private lineEnd(): number {
    // Buffer's own method crosses into C++, which costs more than scanning a line of code.
    const end = Uint8Array.prototype.indexOf.call(this.bytes, LINE_FEED, this.offset);
    return end === -1 ? this.bytes.length : end;
  }
}
