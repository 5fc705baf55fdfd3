const NEWLINE = 0x0a;
/** Far above any message of a model. Only a tool's output gets this long. */
const LONGEST_LINE = 16 * 1024 * 1024;

/** The JSON value on each line. A line that is not JSON, or is too long to hold, is left out. */
export async function* jsonLines(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  longest = LONGEST_LINE,
): AsyncIterable<unknown> {
  let parts: Uint8Array[] = [];
  let size = 0;

  function add(part: Uint8Array): void {
    size += part.length;
    if (size <= longest) parts.push(part);
    else parts = [];
  }

  function take(): unknown[] {
    const line = Buffer.concat(parts).toString();
    parts = [];
    size = 0;
    try {
      return [JSON.parse(line)];
    } catch {
      return [];
    }
  }

  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      yield* take();
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  yield* take();
}
