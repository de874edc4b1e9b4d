import type { Bytes, Process } from "../../system.ts";
import { eachInput } from "./operands.ts";
import { parseSize } from "./sizes.ts";

/** The part of the input that a dump shows, and the bytes in each row. */
export interface Extent {
  skip: number;
  length: number;
  width: number;
}

/** Writes what `format` makes of each row of the operands, read as one. Gives the offset of the end. */
export async function dumpRows(
  process: Process,
  operands: Bytes[],
  { skip, length, width }: Extent,
  format: (row: Bytes, offset: number) => Bytes,
): Promise<number> {
  let [held, read, offset] = ["", 0, skip];

  async function flush(isLast: boolean): Promise<void> {
    let [text, at] = ["", 0];
    for (; at + (isLast ? 1 : width) <= held.length; at += width)
      text += format(held.slice(at, at + width), offset + at);
    [held, offset] = [held.slice(at), offset + at];
    await process.stdout.write(text);
  }

  await eachInput(process, operands, async (input) => {
    for await (const chunk of input.chunks(skip + length - read)) {
      held += chunk.slice(Math.max(0, skip - read));
      read += chunk.length;
      await flush(false);
    }
  });
  await flush(true);
  return read;
}

export const printable = (bytes: Bytes): Bytes => bytes.replace(/[^ -~]/g, ".");
export const digitsOf = (value: number | bigint, radix: number, width: number): string =>
  value.toString(radix).padStart(width, "0");
export const hexOf = (bytes: Bytes, after = ""): string =>
  bytes.replace(/./gs, (byte) => digitsOf(byte.charCodeAt(0), 16, 2) + after);

/** As `parseSize`, but also hexadecimal and octal, as in C. */
export function parseOffset(text: Bytes | undefined, absent: number): number {
  if (text === undefined) return absent;
  return /^(0x[\da-f]+|0[0-7]+)$/i.test(text)
    ? Number(text.replace(/^0(?=\d)/, "0o"))
    : parseSize(text, "invalid number");
}
