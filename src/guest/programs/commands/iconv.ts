import {
  type Bytes,
  Failure,
  fromText,
  insist,
  type Process,
  parseOptions,
  refuse,
  systemError,
  toText,
} from "../system.ts";
import { attempt } from "./shared/operands.ts";

const OPTIONS = { omit: "-c", from: "-f --from-code=", output: "-o --output=", to: "-t --to-code=" } as const;

/** Decoding marks a byte that is no character with a lone surrogate. Encoding gives nothing for what a set lacks. */
interface Charset {
  decode(bytes: Bytes): string;
  encode(character: string): Bytes | undefined;
  /** How many bytes at the end are a character that is cut short. */
  cutLength?(bytes: Bytes): number;
  /** The byte order mark, which starts the output of each file. */
  mark?: Bytes;
  /** How many bytes at the start of an input are a byte order mark. */
  markLength?(bytes: Bytes): number;
  /** If the mark that `bytes` start with changes the order, the charset for that file and the later ones. */
  switchedBy?(bytes: Bytes): Charset | undefined;
}

const STRAY = "\udc80";
const CUT_UTF8 = /(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/;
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
  const unit = (pair: Bytes): string => String.fromCharCode(pair.charCodeAt(high) * 256 + pair.charCodeAt(1 - high));
  const pair = (unit: string): Bytes =>
    String.fromCharCode(...[high, 1 - high].map((isLow) => (unit.charCodeAt(0) >> (isLow ? 0 : 8)) & 255));
  return {
    decode: (bytes) => bytes.replace(/../gs, unit),
    encode: (character) => character.replace(/./gs, pair),
    cutLength(bytes) {
      const odd = bytes.length % 2;
      const endsInHighSurrogate = /[\xd8-\xdb]/.test(bytes.charAt(bytes.length - odd - 2 + high));
      return odd + (endsInHighSurrogate ? 2 : 0);
    },
  };
}

/** Each file's mark is followed. Glibc stays big-endian once a file was, and so garbles a later little-endian one. */
function markedUtf16(high: number): Charset {
  return {
    ...utf16(high),
    mark: "\xff\xfe",
    markLength: (bytes) => (/^(?:\xff\xfe|\xfe\xff)/.test(bytes) ? 2 : 0),
    switchedBy: (bytes) => (utf16(high).decode(bytes.slice(0, 2)) === "\ufffe" ? markedUtf16(1 - high) : undefined),
  };
}

const CHARSETS: [RegExp, Charset][] = [
  [
    /^utf-?8$/i,
    { decode: toText, encode: fromText, cutLength: (bytes) => CUT_UTF8.exec(bytes.slice(-3))?.[0].length ?? 0 },
  ],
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

/** Converts one input, up to its first fault. */
function convert(bytes: Bytes, from: Charset, to: Charset, omits = false): { converted: Bytes; fault?: Bytes } {
  const cut = from.cutLength?.(bytes) ?? 0;
  const start = from.markLength?.(bytes) ?? 0;
  const text = from.decode(bytes.slice(start, bytes.length - cut));
  let converted = "";
  let at = 0;
  for (const character of text) {
    const encoded = character.isWellFormed() ? to.encode(character) : undefined;
    if (encoded === undefined && !omits) {
      const position = start + Array.from(text.slice(0, at), from.encode).join("").length;
      return { converted, fault: `illegal input sequence at position ${position}` };
    }
    converted += encoded ?? "";
    at += character.length;
  }
  return { converted, fault: cut > 0 ? "incomplete character or shift sequence at end of buffer" : undefined };
}

export async function iconv(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  let from = charsetNamed(options.from);
  const to = charsetNamed(options.to);
  const output = options.output === "-" ? undefined : options.output;
  let saved = "";
  let fault: Bytes | undefined;
  for (const name of operands.length > 0 ? operands : ["-"]) {
    using input = attempt(process, `cannot open input file \`${name}'`, () => process.input(name));
    if (!input) continue;
    const bytes = await input.readAll().catch((thrown) => {
      fault = `error while reading the input: ${systemError(thrown).message}`;
      return "";
    });
    from = from.switchedBy?.(bytes) ?? from;
    const result = convert(bytes, from, to, options.omit);
    const marked = result.converted && (to.mark ?? "") + result.converted;
    if (output === undefined) await process.stdout.write(marked);
    else saved += marked;
    // What `-c` leaves out is a failure to glibc only if nothing else is left.
    if (result.converted === "" && bytes.length > (from.markLength?.(bytes) ?? 0)) process.status = 1;
    fault ??= result.fault;
    if (fault) break;
  }
  // glibc opens the file for its first byte, so with nothing converted the file is neither made nor emptied.
  if (output !== undefined && saved) insist("cannot open output file", () => process.files.write(output, saved));
  if (fault) throw new Failure(fault);
}
