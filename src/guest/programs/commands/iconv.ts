import { type Bytes, Failure, fromText, insist, type Process, parseOptions, refuse, toText } from "../system.ts";
import { readInput } from "./shared/operands.ts";

const OPTIONS = { omit: "-c", from: "-f --from-code=", output: "-o --output=", to: "-t --to-code=" } as const;

/** Decoding marks a byte that is no character with a lone surrogate. Encoding gives nothing for what a set lacks. */
interface Charset {
  decode(bytes: Bytes): string;
  encode(character: string): Bytes | undefined;
  /** It starts the output of each file. */
  mark?: Bytes;
  /** The set that reads a file which starts so, and the files after it. */
  after?(bytes: Bytes): Charset | undefined;
}

const STRAY = "\udc80";
const LATIN1 = String.fromCharCode(...Array(256).keys());
const WINDOWS_1252 = `${LATIN1.slice(0, 128)}${"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ".replaceAll("?", STRAY)}${LATIN1.slice(160)}`;

function singleByte(table: string): Charset {
  return {
    decode: (bytes) => bytes.replace(/[\x80-\xff]/g, (byte) => table[byte.charCodeAt(0)] ?? STRAY),
    encode: (character) => LATIN1[table.indexOf(character)],
  };
}

/** `high` is the place of a unit's high byte. */
function utf16(high: number): Charset {
  const unit = (pair: Bytes): string =>
    pair.length < 2 ? STRAY : String.fromCharCode(pair.charCodeAt(high) * 256 + pair.charCodeAt(1 - high));
  const pair = (unit: string): Bytes =>
    String.fromCharCode(...[high, 1 - high].map((isLow) => (unit.charCodeAt(0) >> (isLow ? 0 : 8)) & 255));
  return { decode: (bytes) => bytes.replace(/..?/gs, unit), encode: (character) => character.replace(/./gs, pair) };
}

function markedUtf16(high: number): Charset {
  const { decode, encode } = utf16(high);
  return {
    decode: (bytes) => decode(bytes).replace(/^\ufeff/, ""),
    encode,
    mark: encode("\ufeff"),
    after: (bytes) => (decode(bytes.slice(0, 2)) === "\ufffe" ? markedUtf16(1 - high) : undefined),
  };
}

const CHARSETS: [RegExp, Charset][] = [
  [/^utf-?8$/i, { decode: toText, encode: fromText }],
  [/^(us-)?ascii$/i, singleByte(LATIN1.slice(0, 128))],
  [/^(iso[-_]?8859-?1|latin-?1)$/i, singleByte(LATIN1)],
  [/^(windows-|cp)1252$/i, singleByte(WINDOWS_1252)],
  [/^utf-?16le$/i, utf16(1)],
  [/^utf-?16be$/i, utf16(0)],
  [/^utf-?16$/i, markedUtf16(1)],
];

function charsetNamed(name = "utf-8"): Charset {
  const instead =
    "It has UTF-8, UTF-16, ASCII, ISO-8859-1 and WINDOWS-1252. In the run_code tool, TextDecoder reads more.";
  return CHARSETS.find(([pattern]) => pattern.test(name))?.[1] ?? refuse(`iconv: the encoding ${name}`, instead);
}

export async function iconv(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  let from = charsetNamed(options.from);
  const to = charsetNamed(options.to);
  let converted = "";
  let failure: Failure | undefined;
  for (const name of operands.length > 0 ? operands : ["-"]) {
    const bytes = await readInput(process, name);
    from = from.after?.(bytes) ?? from;
    const text = from.decode(bytes);
    let mark = to.mark ?? "";
    let rest = text.length;
    for (const character of text) {
      const encoded = character.isWellFormed() ? to.encode(character) : undefined;
      if (encoded === undefined && !options.omit) break;
      rest -= character.length;
      if (encoded === undefined) continue;
      converted += mark + encoded;
      mark = "";
    }
    if (rest === 0) continue;
    const position = Array.from(text.slice(0, -rest), (character) => from.encode(character)).join("").length;
    failure = new Failure(`illegal input sequence at position ${position}`);
    break;
  }
  const { output } = options;
  await (output === undefined
    ? process.stdout.write(converted)
    : insist("cannot open output file", () => process.files.write(output, converted)));
  if (failure) throw failure;
}
