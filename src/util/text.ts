import { isUtf8 } from "node:buffer";

/** A file's text as people save it: UTF-8, or UTF-16 where a byte order mark says so. The mark is dropped. */
export function decodeText(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  return new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8").decode(bytes);
}

/** How many readable characters a text must have for each run of stray bytes in it. Compressed data has two. */
const READABLE_PER_STRAY_RUN = 8;
const BACKSPACE = 8;
const SHIFT_OUT = 14;

/**
 * Whether a person could read it, though it may hold NULs or be in an old encoding. A run of stray bytes counts once, so
 * that padding does not hide a script.
 */
export function isReadable(bytes: Uint8Array): boolean {
  const hasUtf8 = isUtf8(bytes);
  if (hasUtf8 && !bytes.includes(0)) return true;
  let [readable, strayRuns, controls, wasStray] = [0, 0, 0, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    const isControl = byte <= BACKSPACE || (byte >= SHIFT_OUT && byte < 0x20);
    const isStray = isControl || (byte > 0x7f && !hasUtf8);
    if (isControl) controls++;
    if (!isStray) readable++;
    else if (!wasStray) strayRuns++;
    wasStray = isStray;
  }
  return controls === 0 || readable >= strayRuns * READABLE_PER_STRAY_RUN;
}

const UTF8_OR_STRAY = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

/** Reads bytes, given one to a character, as UTF-8. Any that are not are spelt out, as `\xe9`. */
export function speltOut(latin1: string): string {
  return latin1.replace(UTF8_OR_STRAY, (found) => {
    const bytes = Buffer.from(found, "latin1");
    return isUtf8(bytes) ? bytes.toString() : bytes.toString("hex").replace(/../g, "\\x$&");
  });
}
