import { FILE } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  isAscii,
  localeOf,
  type Process,
  parseOptions,
  quote,
  quoteIfNeeded,
  type Stream,
  splitLines,
  statStream,
  toText,
} from "../system.ts";
import { eachInput, readInput, usageError } from "./shared/operands.ts";
import { displayWidth } from "./shared/widths.ts";

const COUNTS = {
  lines: "-l --lines",
  words: "-w --words",
  characters: "-m --chars",
  bytes: "-c --bytes",
  longest: "-L --max-line-length",
} as const;
type Count = keyof typeof COUNTS;
const OPTIONS = { ...COUNTS, list: "--files0-from=" } as const;

/** Characters that cannot be printed neither start a word nor end one. */
const WORD = /[^\p{Cc}\p{Cs}\p{Z}\u2060][^\t-\r\p{Zs}\u2060]*/gu;
const ASCII_WORD = /[!-~][^\t-\r ]*/g;

function occurrences(text: string, pattern: RegExp): number {
  let count = 0;
  while (pattern.test(text)) count++;
  return count;
}

function lineWidth(line: Bytes): number {
  return line
    .split("\t")
    .reduce((column, part, index) => (index ? column + 8 - (column % 8) : 0) + displayWidth(part), 0);
}

const MEASURES: Record<Count, (block: Bytes, isBytewise: boolean) => number> = {
  lines(block) {
    let count = 0;
    for (let at = block.indexOf("\n"); at >= 0; at = block.indexOf("\n", at + 1)) count++;
    return count;
  },
  words: (block, isBytewise) =>
    isBytewise || isAscii(block) ? occurrences(block, ASCII_WORD) : occurrences(toText(block), WORD),
  characters: (block, isBytewise) => (isBytewise ? block : toText(block).replace(/[\udc00-\udfff]/g, "")).length,
  bytes: (block) => block.length,
  longest: (block) => block.split(/[\n\r\f]/).reduce((most, line) => Math.max(most, lineWidth(line)), 0),
};

export async function wc(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  if (options.list !== undefined && operands[0] !== undefined) {
    const reason = "file operands cannot be combined with --files0-from";
    throw usageError(process, `extra operand ${quote(operands[0])}\n${reason}`);
  }
  const names = options.list === undefined ? operands : splitLines(await readInput(process, options.list), "\0");
  const asked = (Object.keys(COUNTS) as Count[]).filter((count) => options[count]);
  const counts: Count[] = asked.length > 0 ? asked : ["lines", "words", "bytes"];
  const isBytewise = localeOf(process.env).bytes;
  const needsLines = counts.some((count) => count !== "lines" && count !== "bytes");
  const isUnpadded = options.list === "-" || (counts.length === 1 && names.length <= 1);
  const width = isUnpadded ? 0 : columnWidth(process, names.length > 0 ? names : ["-"]);
  const totals = counts.map(() => 0);

  function print(values: number[], name: Bytes | undefined): void | Promise<void> {
    const label = name === undefined ? "" : ` ${name.includes("\n") ? quote(name) : name}`;
    return process.stdout.write(`${values.map((value) => `${value}`.padStart(width)).join(" ")}${label}\n`);
  }

  async function measure(input: Stream, name: Bytes): Promise<void> {
    const values = counts.map(() => 0);
    const next = () => (needsLines ? input.readBlock() : input.read());
    for (let block = await next(); block; block = await next()) {
      for (const [index, count] of counts.entries()) {
        const value = MEASURES[count](block, isBytewise);
        for (const sums of [values, totals]) {
          sums[index] = count === "longest" ? Math.max(Number(sums[index]), value) : Number(sums[index]) + value;
        }
      }
    }
    await print(values, names.length > 0 ? name : undefined);
  }

  if (names.length === 0 && options.list !== undefined) return;
  for (const name of names.length > 0 ? names : ["-"]) {
    let isUnread = false;
    await eachInput(process, [name], measure, (_, isOpen) => {
      isUnread = isOpen;
      return quoteIfNeeded(name);
    });
    if (isUnread)
      await print(
        counts.map(() => 0),
        name,
      );
  }
  if (names.length > 1) await print(totals, "total");
}

/** Wide enough for the files' total size, which no count can pass. */
function columnWidth({ files, stdin }: Process, names: Bytes[]): number {
  const stats = names.flatMap((name) => (name === "-" ? statStream(stdin) : (files.find(name) ?? [])));
  const total = stats.reduce((sum, { type, size }) => sum + (type === FILE ? size : 0), 0);
  return Math.max(`${total}`.length, stats.some(({ type }) => type !== FILE) ? 7 : 1);
}
