import { GUEST_OWNER, SYMLINK } from "../../../protocol/file-calls.ts";
import { type Bytes, insist, type Process, parseOptions, quote, refuse, type Stat, statStream } from "../system.ts";
import { readEscapes } from "./shared/escapes.ts";
import { describeType } from "./shared/file-types.ts";
import { USER } from "./shared/machine.ts";
import { describeMode } from "./shared/modes.ts";
import { attempt, expectOperands, usageError } from "./shared/operands.ts";
import { BLOCK_BYTES, diskBytes } from "./shared/sizes.ts";
import { strftime } from "./shared/strftime.ts";
import { formatLocal } from "./shared/zones.ts";

const OPTIONS = {
  format: "-c --format=",
  follow: "-L --dereference",
  printf: "--printf=",
  fileSystem: "-f --file-system",
} as const;

const DEFAULT_FORMAT = `  File: %N
  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F
Device: %Hd,%Ld\tInode: %-11i Links: %h
Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)
Access: %x
Modify: %y
Change: %z
 Birth: %w`;

const TIMES = { w: "birthtimeMs", x: "atimeMs", y: "mtimeMs", z: "ctimeMs" } as const;

export async function stat(process: Process): Promise<void> {
  // Scripts try BSD's `stat -f FORMAT FILE` first, and count on GNU's failing.
  if (process.args[0]?.startsWith("-f%")) throw usageError(process, "invalid option -- '%'");
  const { options, operands } = parseOptions(process, OPTIONS);
  const { files, env } = process;
  expectOperands(process, operands, 1);
  for (const path of options.fileSystem ? operands : []) {
    insist(`cannot read file system information for ${quote(path)}`, () => files.stat(path));
  }
  if (options.fileSystem) refuse("stat: the status of a file system");
  const isDefault = (options.printf ?? options.format) === undefined;
  const format = options.printf ?? `${options.format ?? DEFAULT_FORMAT}\n`;

  function field(letter: string, path: Bytes, stat: Stat, precision: string | undefined): Bytes {
    const time = stat[TIMES[letter.toLowerCase() as keyof typeof TIMES]];
    if (/[wxyz]/.test(letter))
      return formatLocal("%F %T.%N %z", time, env.get("TZ")).slice(0, Number(precision ?? Infinity));
    if (/[WXYZ]/.test(letter))
      return strftime(precision === undefined || precision === "0" ? "%s" : `%s.%${precision}N`, time);
    const spell = isDefault ? (name: Bytes) => name : quote;
    const fields: Record<string, Bytes | number> = {
      "%": "%",
      a: stat.mode.toString(8),
      A: describeMode(stat),
      b: diskBytes(stat) / 512,
      B: 512,
      d: stat.dev,
      f: ((stat.type << 12) | stat.mode).toString(16),
      F: describeType(stat),
      g: GUEST_OWNER,
      G: USER,
      h: stat.nlink,
      Hd: (stat.dev >> 8) & 0xfff,
      i: stat.ino,
      Ld: stat.dev & 0xff,
      n: path,
      N: spell(path) + (stat.type === SYMLINK ? ` -> ${spell(files.readlink(path))}` : ""),
      o: BLOCK_BYTES,
      s: stat.size,
      u: GUEST_OWNER,
      U: USER,
    };
    const value = fields[letter] ?? refuse(`stat: %${letter}`);
    return typeof value === "number" ? `${value}` : value.slice(0, Number(precision ?? Infinity));
  }

  for (const path of operands) {
    const stat = attempt(process, `cannot statx ${quote(path)}`, () =>
      path === "-" ? statStream(process.stdin) : files.stat(path, options.follow === true),
    );
    if (!stat) continue;
    const text = format.replace(
      /%([-#0]*)(\d*)(?:\.(\d*))?([HL]d|[^\n])|[^%]+/g,
      (plain, flags = "", width, precision, letter) => {
        if (!letter) return options.printf === undefined ? plain : readEscapes(plain, "format").bytes;
        const value = (letter === "a" && flags.includes("#") ? "0" : "") + field(letter, path, stat, precision);
        return flags.includes("-")
          ? value.padEnd(Number(width))
          : value.padStart(Number(width), flags.includes("0") ? "0" : " ");
      },
    );
    await process.stdout.write(text);
  }
}
