import { Buffer } from "node:buffer";
import { type Bytes, Failure, type Process, parseOptions } from "../system.ts";
import { eachInput, expectOperands } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

const OPTIONS = { decode: "-d --decode", lenient: "-i --ignore-garbage", width: "-w --wrap=" } as const;

interface Alphabet {
  /** As in a character class. */
  digits: string;
  /** A group's length, before and after it is encoded. */
  group: [bytes: number, digits: number];
  mostPadding: number;
  encode(bytes: Bytes): string;
  decode(digits: string): Bytes;
}

const BASE64: Alphabet = {
  digits: "A-Za-z\\d+/",
  group: [3, 4],
  mostPadding: 2,
  encode: (bytes) => Buffer.from(bytes, "latin1").toString("base64"),
  decode: (digits) => Buffer.from(digits, "base64").toString("latin1"),
};

const DIGITS_32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const bitsOf = (value: number, width: number): string => value.toString(2).padStart(width, "0");

const BASE32: Alphabet = {
  digits: DIGITS_32,
  group: [5, 8],
  mostPadding: 6,
  encode: (bytes) =>
    bytes
      .replace(/./gs, (byte) => bitsOf(byte.charCodeAt(0), 8))
      .replace(/.{1,5}/g, (bits) => DIGITS_32.charAt(Number.parseInt(bits.padEnd(5, "0"), 2)))
      .padEnd(Math.ceil(bytes.length / 5) * 8, "="),
  decode: (digits) =>
    digits
      .replace(/./g, (digit) => bitsOf(DIGITS_32.indexOf(digit), 5))
      .replace(/.{1,8}/g, (bits) => (bits.length < 8 ? "" : String.fromCharCode(Number.parseInt(bits, 2)))),
};

export const base32 = (process: Process): Promise<void> => recode(process, BASE32);
export const base64 = (process: Process): Promise<void> => recode(process, BASE64);

async function recode(process: Process, alphabet: Alphabet): Promise<void> {
  const { group, encode, decode } = alphabet;
  const runs = new RegExp(`(?!$)([${alphabet.digits}]*)(={0,${alphabet.mostPadding}})`, "g");
  const garbage = new RegExp(`[^${alphabet.digits}=]`, "g");
  const { options, operands } = parseOptions(process, OPTIONS);
  const { stdout } = process;
  expectOperands(process, operands, 0, 1);
  const width = parseSize(options.width ?? "76", "invalid wrap size");
  const line = new RegExp(`.{1,${width || 1}}`, "g");

  function encoded(bytes: Bytes): Bytes {
    const text = encode(bytes);
    return width ? text.replace(line, "$&\n") : text;
  }

  /** What comes before a fault is still written. */
  async function writeDecoded(text: Bytes): Promise<void> {
    for (const [run, digits = "", padding = ""] of text.matchAll(runs)) {
      await stdout.write(decode(digits));
      if (run === "" || run.length % group[1] !== 0 || (padding && !digits)) throw new Failure("invalid input");
    }
  }

  // Whole groups, and for encoding whole lines, do not depend on what follows.
  const step = options.decode ? group[1] : group[0] * (width || 1);
  const write = (bytes: Bytes) => (options.decode ? writeDecoded(bytes) : stdout.write(encoded(bytes)));
  await eachInput(process, operands, async (input) => {
    let held = "";
    for (let chunk = await input.read(); chunk !== undefined; chunk = await input.read()) {
      held += options.decode ? chunk.replace(options.lenient ? garbage : /\n/g, "") : chunk;
      const end = held.length - (held.length % step);
      await write(held.slice(0, end));
      held = held.slice(end);
    }
    await write(held);
  });
}
