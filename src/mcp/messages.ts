import { MB } from "../protocol/limits.ts";

export const MAX_MESSAGE_MB = 64;
const NEWLINE = 10;
/** Clients write a request's id before its parameters or after them, so it is this near to one end. */
const END_BYTES = 256;
const ID_FIRST = /^\s*\{[^{]*?"id"\s*:\s*(\d+|"[\w .:-]*")/;
const ID_LAST = /"id"\s*:\s*(\d+|"[\w .:-]*")[^}]*\}\s*$/;

/**
 * Each line of `input` in one piece. The SDK's own reader takes quadratic time over a long line, and hangs up on one
 * that is too long. Here that line is dropped, and `refuse` gets its request's id.
 */
export async function* wholeMessages(
  input: AsyncIterable<Buffer>,
  refuse: (id: string | number | undefined) => void,
): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  for await (let rest of input) {
    while (rest.length > 0) {
      const piece = rest.subarray(0, rest.indexOf(NEWLINE) + 1 || rest.length);
      rest = rest.subarray(piece.length);
      pieces.push(piece);
      bytes += piece.length;
      const isTooLong = bytes > MAX_MESSAGE_MB * MB;
      if (isTooLong) pieces = endsOf(Buffer.concat(pieces));
      if (piece.at(-1) !== NEWLINE) continue;
      if (isTooLong) refuse(idIn(pieces.map(String)));
      else yield Buffer.concat(pieces);
      pieces = [];
      bytes = 0;
    }
  }
}

function endsOf(line: Buffer): Buffer[] {
  return [line.subarray(0, END_BYTES), line.subarray(-END_BYTES)];
}

function idIn([start = "", end = ""]: string[]): string | number | undefined {
  const id = (ID_FIRST.exec(start) ?? ID_LAST.exec(end))?.[1];
  return id?.startsWith('"') ? id.slice(1, -1) : id && Number(id);
}
