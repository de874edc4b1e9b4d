import { type Bytes, Failure, type Process, parseOptions, refuse } from "../system.ts";
import { changeLines, valuesOf } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

/** Like GNU's, these count a column for each byte. */

export function fold(process: Process): Promise<void> {
  const table = { bytes: "-b --bytes", spaces: "-s --spaces", width: "-w --width=" } as const;
  const { options, operands } = parseOptions(process, table, { number: "width" });
  const width = parseSize(options.width ?? "80", "invalid number of columns", 1);

  function after(column: number, byte: Bytes | undefined): number {
    if (options.bytes) return column + 1;
    return byte === "\t"
      ? column + 8 - (column % 8)
      : byte === "\b"
        ? Math.max(0, column - 1)
        : byte === "\r"
          ? 0
          : column + 1;
  }

  return changeLines(process, operands, (line) => {
    let [folded, start, column, blankEnd] = ["", 0, 0, 0];
    for (let at = 0; at < line.length; at++) {
      column = after(column, line[at]);
      if (column > width && at > start) {
        const end = options.spaces && blankEnd > start ? blankEnd : at;
        folded += `${line.slice(start, end)}\n`;
        [start, column, at] = [end, 0, end - 1];
      } else if (line[at] === " " || line[at] === "\t") blankEnd = at + 1;
    }
    return folded + line.slice(start);
  });
}

/** Gives the first tab stop after a column, if there is one. */
function tabStops(lists: Bytes[]): (column: number) => number | undefined {
  if (lists.some((list) => /[, ]\+/.test(list))) refuse("A list of tab stops that ends in +N");
  const stops = lists
    .flatMap((list) => list.split(/[, ]/))
    .map((stop) => parseSize(stop, "tab size contains invalid character(s)"));
  if (stops.includes(0)) throw new Failure("tab size cannot be 0");
  if (stops.some((stop, index) => stop <= (stops[index - 1] ?? 0))) throw new Failure("tab sizes must be ascending");
  const [size = 8] = stops;
  return (column) => (stops.length > 1 ? stops.find((stop) => stop > column) : column + size - (column % size));
}

export function expand(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(
    process,
    { initial: "-i --initial", tabs: "-t --tabs=" },
    { number: "tabs" },
  );
  const nextStop = tabStops(valuesOf(given, "tabs"));
  function spaced(text: Bytes): Bytes {
    let column = 0;
    return text.replace(/[^\t\b]+|./g, (part) => {
      const shown = part === "\t" ? " ".repeat((nextStop(column) ?? column + 1) - column) : part;
      column = part === "\b" ? Math.max(0, column - 1) : column + shown.length;
      return shown;
    });
  }
  return changeLines(process, operands, (line) => (options.initial ? line.replace(/^[ \t]+/, spaced) : spaced(line)));
}

export function unexpand(process: Process): Promise<void> {
  const table = { all: "-a --all", initial: "--first-only", tabs: "-t --tabs=" } as const;
  const { options, given, operands } = parseOptions(process, table);
  const nextStop = tabStops(valuesOf(given, "tabs"));
  const runs = (options.all || options.tabs) && !options.initial ? /[ \t]+/g : /^[ \t]+/g;
  return changeLines(process, operands, (line) => {
    let extra = 0;
    return line.replace(runs, (run, offset: number) => {
      let column = offset + extra;
      const end = [...run].reduce((at, blank) => (blank === "\t" ? (nextStop(at) ?? at + 1) : at + 1), column);
      extra = end - offset - run.length;
      if (run === " " && offset > 0) return run;
      let tabs = "";
      for (let stop = nextStop(column); stop !== undefined && stop <= end; stop = nextStop(stop))
        [tabs, column] = [`${tabs}\t`, stop];
      return tabs + " ".repeat(end - column);
    });
  });
}
