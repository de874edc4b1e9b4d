import { deflateSync } from "node:zlib";
import { blobId } from "../../util/digest.ts";
import { exactHunks, formatHunks, replacement, textOf } from "./hunks.ts";

const BASE_85 = Buffer.from("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~");
const BYTES_PER_LINE = 52;
const NEWLINE = 10;

/** What git's patch says of a file's bytes. `body` is its hunks, or both its ends for a binary file. */
export interface Difference {
  ids: [before: string, after: string];
  isBinary: boolean;
  body: string;
}

/** Nothing if the lines cannot be matched within `timeMs`. */
export function exactDifference(old: Uint8Array, now: Uint8Array, timeMs: number): Difference | undefined {
  const [oldText, newText] = [textOf(old), textOf(now)];
  const isBinary = oldText === undefined || newText === undefined;
  const hunks = isBinary ? [] : exactHunks(oldText, newText, timeMs);
  const body = isBinary ? literal(now) + literal(old) : hunks && formatHunks(hunks);
  return body === undefined ? undefined : { ids: [blobId(old), blobId(now)], isBinary, body };
}

/** When time runs short, the hunk replaces the whole text. */
export function difference(old: Uint8Array, now: Uint8Array, timeMs: number): Difference {
  const exact = exactDifference(old, now, timeMs);
  if (exact) return exact;
  const body = formatHunks([replacement(textOf(old) ?? "", textOf(now) ?? "")]);
  return { ids: [blobId(old), blobId(now)], isBinary: false, body };
}

/** Deflated bytes in git's base 85. Each line starts with a letter that gives its length. */
function literal(bytes: Uint8Array): string {
  const deflated = deflateSync(bytes);
  const padded = Buffer.concat([deflated, Buffer.alloc(3)]);
  const text = Buffer.allocUnsafe(Math.ceil(deflated.length / BYTES_PER_LINE) * (2 + (BYTES_PER_LINE / 4) * 5));
  let end = 0;
  for (let start = 0; start < deflated.length; start += BYTES_PER_LINE) {
    const length = Math.min(BYTES_PER_LINE, deflated.length - start);
    text[end++] = BASE_85[9 + length] as number;
    for (let at = start; at < start + length; at += 4, end += 5) {
      for (let word = padded.readUInt32BE(at), place = 4; place >= 0; place--, word = Math.floor(word / 85)) {
        text[end + place] = BASE_85[word % 85] as number;
      }
    }
    text[end++] = NEWLINE;
  }
  return `literal ${bytes.length}\n${text.toString("latin1", 0, end)}\n`;
}
