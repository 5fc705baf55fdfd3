import { maskSecrets } from "../mask.ts";

const LIMIT = 1_000_000;
/** Kept beyond the limit, so that a secret which straddles the cut can still be recognised. */
const MARGIN = 16_384;

/** The last megabyte of a stream. */
export class Tail {
  private buffer = Buffer.alloc(0);
  /** How many bytes it holds. */
  size = 0;

  add(bytes: Buffer): void {
    if (this.size + bytes.length > this.buffer.length) {
      const kept = this.buffer.subarray(Math.max(0, this.size - LIMIT - MARGIN), this.size);
      const needed = kept.length + bytes.length;
      if (needed * 1.5 > this.buffer.length) this.buffer = Buffer.allocUnsafe(needed * 2);
      this.size = kept.copy(this.buffer);
    }
    this.size += bytes.copy(this.buffer, this.size);
  }

  /** Empties it. The bytes are valid until the next `add`. */
  take(): Buffer {
    const bytes = this.buffer.subarray(0, this.size);
    this.size = 0;
    return bytes;
  }

  text(secrets: string[]): string {
    const bytes = this.buffer.subarray(0, this.size);
    let cut = Math.max(0, this.size - LIMIT);
    if (cut > 0) {
      for (const secret of secrets) {
        const start = bytes.lastIndexOf(secret, cut - 1);
        if (start >= 0) cut = Math.max(cut, start + Buffer.byteLength(secret));
      }
      while (isInsideCharacter(bytes[cut])) cut++;
    }
    return maskSecrets(bytes.toString("utf8", cut), secrets);
  }
}

function isInsideCharacter(byte = 0): boolean {
  return byte >> 6 === 0b10;
}
