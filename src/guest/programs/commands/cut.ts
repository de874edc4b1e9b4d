import {
  type Bytes,
  Failure,
  insist,
  type Process,
  parseOptions,
  quoteIfNeeded,
  quoteValue,
  type Stream,
  splitLines,
} from "../system.ts";
import { eachInput, usageError } from "./shared/operands.ts";

const OPTIONS = {
  bytes: "-b -c --bytes --characters=",
  delimiter: "-d --delimiter=",
  fields: "-f --fields=",
  complement: "--complement",
  onlyDelimited: "-s --only-delimited",
  between: "--output-delimiter=",
  zero: "-z --zero-terminated",
  ignored: "-n",
} as const;

/** As `slice` takes it. */
type Range = [start: number, end: number];

function parseRanges(process: Process, list: Bytes, isFields: boolean): Range[] {
  const ranges = list.split(/[, \t]/).map((item): Range => {
    const [, low, dash, high] = /^(\d*)(-?)(\d*)$/.exec(item) ?? [];
    const [start, end] = [Number(low || 1), Number(dash ? high || Infinity : low)];
    const what = isFields ? "field" : "byte/character position";
    const stray = quoteValue(item.replace(/^[\d-]+/, ""));
    if (low === undefined) throw usageError(process, `invalid ${isFields ? "field value" : what} ${stray}`);
    if (item === "-") throw usageError(process, "invalid range with no endpoint: -");
    if (start === 0 || item === "") throw usageError(process, `${what}s are numbered from 1`);
    if (end < start) throw usageError(process, "invalid decreasing range");
    return [start - 1, end];
  });
  const merged: Range[] = [];
  for (const range of ranges.sort(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && range[0] < last[1]) last[1] = Math.max(last[1], range[1]);
    else merged.push(range);
  }
  return merged;
}

function gapsOf(ranges: Range[]): Range[] {
  const gaps = [...ranges, [Infinity]].map(([start = 0], index): Range => [ranges[index - 1]?.[1] ?? 0, start]);
  return gaps.filter(([start, end]) => start < end);
}

export async function cut(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, OPTIONS);
  const [list, another] = given.filter(([name]) => name === "bytes" || name === "fields");
  if (!list) throw usageError(process, "you must specify a list of bytes, characters, or fields");
  if (another) throw usageError(process, "only one list may be specified");
  const isFields = list[0] === "fields";
  const delimiter = (options.delimiter ?? "\t") || "\0";
  if (delimiter.length > 1) throw usageError(process, "the delimiter must be a single character");
  if (!isFields && options.delimiter !== undefined) {
    throw usageError(process, "an input delimiter may be specified only when operating on fields");
  }
  const listed = parseRanges(process, list[1], isFields);
  const ranges = options.complement ? gapsOf(listed) : listed;
  const between = options.between === "" ? "\0" : (options.between ?? (isFields ? delimiter : ""));
  const end = options.zero ? "\0" : "\n";

  function select(line: Bytes): Bytes {
    if (isFields && !line.includes(delimiter)) return options.onlyDelimited ? "" : line + end;
    const parts = isFields ? line.split(delimiter) : line;
    let selected: Bytes | undefined;
    for (const [start, stop] of ranges) {
      if (start >= parts.length) break;
      const part = parts.slice(start, stop);
      selected = (selected === undefined ? "" : selected + between) + (Array.isArray(part) ? part.join(between) : part);
    }
    return (selected ?? "") + end;
  }

  await eachInput(process, operands, async (input) => {
    if (isFields && delimiter === end) {
      const all = await input.readAll();
      return process.stdout.write(all && select(all.endsWith(end) ? all.slice(0, -1) : all));
    }
    for await (const lines of input.lines(end)) await process.stdout.write(lines.map(select).join(""));
  });
}

const DELIMITERS: Record<string, Bytes> = { 0: "", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

export async function paste(process: Process): Promise<void> {
  const table = { delimiters: "-d --delimiters=", serial: "-s --serial", zero: "-z --zero-terminated" } as const;
  const { options, operands } = parseOptions(process, table);
  const end = options.zero ? "\0" : "\n";
  const delimiters = Array.from((options.delimiters ?? "\t").matchAll(/\\(.?)|./gs), ([whole, escaped]) => {
    if (escaped === "") throw new Failure(`delimiter list ends with an unescaped backslash: ${options.delimiters}`);
    return escaped === undefined ? whole : (DELIMITERS[escaped] ?? escaped);
  });
  const row = (cells: Bytes[]): Bytes =>
    cells.map((cell, index) => (index ? (delimiters[(index - 1) % delimiters.length] ?? "") : "") + cell).join("");
  if (options.serial) {
    return eachInput(process, operands, async (input) =>
      process.stdout.write(row(splitLines(await input.readAll(), end)) + end),
    );
  }
  const names = operands.length > 0 ? operands : ["-"];
  using open = new DisposableStack();
  const inputs = names.map((name) => open.use(insist(quoteIfNeeded(name), () => process.input(name))));
  // Lines that have been read, last first. Operands that name one stream take turns at its lines.
  const waiting = new Map(inputs.map((input): [Stream, Bytes[]] => [input, []]));
  let rows = "";
  for (;;) {
    const cells: (Bytes | undefined)[] = [];
    for (const input of inputs) {
      if (waiting.get(input)?.length === 0) {
        await process.stdout.write(rows);
        rows = "";
        waiting.set(input, splitLines((await input.readBlock(end)) ?? "", end).reverse());
      }
      cells.push(waiting.get(input)?.pop());
    }
    if (cells.every((cell) => cell === undefined)) break;
    rows += row(cells.map((cell = "") => cell)) + end;
  }
}
