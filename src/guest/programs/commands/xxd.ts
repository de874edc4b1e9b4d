import { type Bytes, Failure, insist, type Process, parseOptions, refuse, splitLines } from "../system.ts";
import { readInput } from "./shared/operands.ts";
import { digitsOf, dumpRows, hexOf, parseOffset, printable } from "./shared/rows.ts";

const OPTIONS = {
  bits: "-b",
  width: "-c=",
  group: "-g=",
  length: "-l=",
  plain: "-p",
  reverse: "-r",
  skip: "-s=",
  upper: "-u",
} as const;
const LONG_NAMES = /^-(ps|plain|revert|len|cols|bits|seek)$/;

const fromHex = (text: Bytes): Bytes =>
  text.replace(/[\da-f]{2}|./gis, (pair) => (pair.length === 2 ? String.fromCharCode(Number.parseInt(pair, 16)) : ""));

/** As in the real one, a row gives at most `width` bytes. */
function undump(text: Bytes, width: number): Bytes {
  let bytes = "";
  for (const line of splitLines(text)) {
    const [, address, hex = ""] = /^[ \t]*([\da-f]+)[: ] *((?:[\da-f]{2} ?){0,256})/i.exec(line) ?? [];
    if (!/[\da-f]/i.test(line)) continue;
    if (address === undefined) refuse("xxd: -r on a line that starts with no offset", "For plain hex, use -r -p.");
    if (Number.parseInt(address, 16) < bytes.length) refuse("xxd: a dump whose offsets go back");
    bytes = bytes.padEnd(Number.parseInt(address, 16), "\0") + fromHex(hex).slice(0, width);
  }
  return bytes;
}

export async function xxd(process: Process): Promise<void> {
  const args = process.args.map((arg) => (LONG_NAMES.test(arg) ? arg.slice(0, 2) : arg));
  const { options, operands } = parseOptions({ name: "xxd", args }, OPTIONS, { inOrder: true });
  const { files, stdout } = process;
  const [name = "-", output] = operands;
  if (output !== undefined) refuse("xxd: an output file, or an option after the file,", "Redirect the output.");
  const size = name === "-" ? undefined : insist(name, () => files.stat(name).size, 2);
  if (options.reverse) {
    if (options.bits || options.skip) refuse("xxd: -r with -b or -s");
    const text = await readInput(process, name);
    return stdout.write(
      options.plain ? fromHex(text.replace(/[ \t\r\n]/g, "")) : undump(text, parseOffset(options.width, 0) || 16),
    );
  }
  const fromEnd = options.skip?.startsWith("-");
  const offset = parseOffset(options.skip?.replace(/^[-+]/, ""), 0);
  if (fromEnd && offset > (size ?? -1)) throw new Failure("Sorry, cannot seek.", 4);
  const usual = options.plain ? 30 : options.bits ? 6 : 16;
  const width = parseOffset(options.width, usual) || (options.plain ? Infinity : usual);
  const group = parseOffset(options.group, options.bits ? 1 : 2) || width;
  const extent = {
    skip: fromEnd ? Number(size) - offset : offset,
    length: parseOffset(options.length, Infinity),
    width,
  };

  function digits(bytes: Bytes): string {
    if (options.bits) return bytes.replace(/./gs, (byte) => digitsOf(byte.charCodeAt(0), 2, 8));
    return options.upper ? hexOf(bytes).toUpperCase() : hexOf(bytes);
  }

  await dumpRows(process, [name], extent, (row, at) => {
    if (options.plain) return `${digits(row)}\n`;
    let groups = "";
    for (let start = 0; start < row.length; start += group) groups += `${digits(row.slice(start, start + group))} `;
    return `${digitsOf(at, 16, 8)}: ${groups.padEnd(width * (options.bits ? 8 : 2) + Math.ceil(width / group))} ${printable(row)}\n`;
  });
}
