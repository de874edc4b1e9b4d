import { type Bytes, Failure, type Process, parseOptions, refuse } from "../system.ts";
import { digitsOf, dumpRows, hexOf, parseOffset, printable } from "./shared/rows.ts";

/** The options that stand for a type. */
const SHORTHANDS = { a: "-a", o1: "-b", c: "-c", u2: "-d", d4: "-i", o2: "-o", d2: "-s", x2: "-x" } as const;
const OPTIONS = {
  ...SHORTHANDS,
  radix: "-A --address-radix=",
  skip: "-j --skip-bytes=",
  length: "-N --read-bytes=",
  type: "-t --format=",
  verbose: "-v --output-duplicates",
  width: "-w --width=?",
} as const;

const CONTROLS =
  "nul soh stx etx eot enq ack bel bs ht nl vt ff cr so si dle dc1 dc2 dc3 dc4 nak syn etb can em sub esc fs gs rs us sp".split(
    " ",
  );
const ESCAPED = "\0\x07\b\t\n\v\f\r";
const RADIXES: Record<string, number> = { d: 10, u: 10, o: 8, x: 16 };

interface Format {
  size: number;
  /** Of one value, with the space before it. */
  width: number;
  showsText: boolean;
  show(bytes: Bytes): string;
}

function character(byte: Bytes): string {
  if (ESCAPED.includes(byte)) return `\\${"0abtnvfr"[ESCAPED.indexOf(byte)]}`;
  return printable(byte) === byte ? byte : digitsOf(byte.charCodeAt(0), 8, 3);
}

function named(byte: Bytes): string {
  const code = byte.charCodeAt(0) & 127;
  return CONTROLS[code] ?? (code === 127 ? "del" : String.fromCharCode(code));
}

function formatsOf(types: Bytes): Format[] {
  if (!/^(([ac]|[doux][1248C]?)z?)+$/.test(types)) refuse(`od: the type ${types}`);
  return Array.from(types.matchAll(/([a-y])([\dC]?)(z?)/g), ([, letter = "", digit, z]): Format => {
    const [radix, showsText] = [RADIXES[letter], z === "z"];
    if (!radix) return { size: 1, width: 4, showsText, show: letter === "c" ? character : named };
    const size = digit === "C" ? 1 : Number(digit || 4);
    const { length } = (letter === "d" ? -(2n ** BigInt(8 * size - 1)) : 2n ** BigInt(8 * size) - 1n).toString(radix);
    const show = (bytes: Bytes): string => {
      const value = BigInt(`0x${hexOf([...bytes].reverse().join(""))}`);
      return digitsOf(letter === "d" ? BigInt.asIntN(8 * size, value) : value, radix, radix === 10 ? 0 : length);
    };
    return { size, width: length + 1, showsText, show };
  });
}

/** The values of a row, spread over `columns` for a full one. */
function values(row: Bytes, { size, show }: Format, width: number, columns: number): string {
  let line = "";
  for (let at = 0; at < row.length; at += size) {
    const end = Math.ceil((columns * (at + size)) / width);
    line += show(row.slice(at, at + size)).padStart(end - line.length);
  }
  return line;
}

/** Prints one `*` for rows that repeat the one before. */
function squeezing(isOff: unknown, format: (row: Bytes, offset: number) => Bytes): typeof format {
  let [previous, repeats] = ["", 0];
  return (row, offset) => {
    repeats = row === previous && !isOff ? repeats + 1 : 0;
    previous = row;
    return repeats === 0 ? format(row, offset) : repeats === 1 ? "*\n" : "";
  };
}

export async function od(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, OPTIONS);
  const types = given.flatMap(([name, value]) => (name === "type" ? value : name in SHORTHANDS ? name : []));
  const formats = formatsOf(types.join("") || "o2");
  const { radix = "o" } = options;
  if (!/^[doxn]/.test(radix))
    throw new Failure(`invalid output address radix '${radix[0]}'; it must be one character from [doxn]`);
  const address = (offset: number): string =>
    radix[0] === "n" ? "" : digitsOf(offset, Number(RADIXES[radix.charAt(0)]), radix[0] === "x" ? 6 : 7);
  const width = parseOffset(options.width === "" ? "32" : options.width, 16);
  if (width === 0 || formats.some(({ size }) => width % size)) refuse(`od: a width of ${width} for this type`);
  const columns = Math.max(...formats.map((format) => (format.width * width) / format.size));
  const extent = { skip: parseOffset(options.skip, 0), length: parseOffset(options.length, Infinity), width };
  const lines = (row: Bytes, offset: number): Bytes[] =>
    formats.map((format, index) => {
      const start = index === 0 ? address(offset) : " ".repeat(address(0).length);
      const line = values(row, format, width, columns);
      return `${start}${format.showsText ? `${line.padEnd(columns)}  >${printable(row)}<` : line}\n`;
    });
  const end = await dumpRows(
    process,
    operands,
    extent,
    squeezing(options.verbose, (row, offset) => lines(row, offset).join("")),
  );
  if (end < extent.skip) throw new Failure("cannot skip past end of combined input");
  if (address(end) && (end > 0 || process.status === 0)) await process.stdout.write(`${address(end)}\n`);
}

const HEXDUMP_OPTIONS = {
  octal: "-b",
  characters: "-c",
  canonical: "-C --canonical",
  length: "-n --length=",
  skip: "-s --skip=",
  verbose: "-v --no-squeezing",
} as const;

export async function hexdump(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, HEXDUMP_OPTIONS);
  const { canonical, characters, octal } = options;
  if ([canonical, characters, octal].filter(Boolean).length > 1) refuse("hexdump: more than one format");
  const [format] = formatsOf(characters ? "c" : octal ? "o1" : "x2") as [Format];
  const columns = (format.width * 16) / format.size;
  const address = (offset: number): string => digitsOf(offset, 16, canonical ? 8 : 7);
  const body = (row: Bytes): Bytes => {
    if (!canonical) return values(row, format, 16, columns).padEnd(columns);
    return `  ${hexOf(row.slice(0, 8), " ").padEnd(25)}${hexOf(row.slice(8), " ").padEnd(25)}|${printable(row)}|`;
  };
  const extent = { skip: parseOffset(options.skip, 0), length: parseOffset(options.length, Infinity), width: 16 };
  const end = await dumpRows(
    process,
    operands,
    extent,
    squeezing(options.verbose, (row, offset) => `${address(offset)}${body(row)}\n`),
  );
  if (end > 0) await process.stdout.write(`${address(end)}\n`);
}
