import { GUEST_OWNER } from "../../../../protocol/file-calls.ts";
import { type Bytes, type Parsed, refuse, type Stat } from "../../system.ts";
import { USER } from "../shared/machine.ts";
import { describeMode } from "../shared/modes.ts";
import { diskBytes, sizeIn } from "../shared/sizes.ts";
import { displayWidth, widest } from "../shared/widths.ts";
import { formatLocal } from "../shared/zones.ts";
import type { OPTIONS } from "./options.ts";

export type Options = Parsed<typeof OPTIONS>["options"];

const HALF_YEAR_MS = 31_556_952_000 / 2;
const TIME_STYLES: Record<string, string> = {
  locale: "%b %e  %Y\n%b %e %H:%M",
  iso: "%Y-%m-%d \n%m-%d %H:%M",
  "long-iso": "%F %H:%M",
  "full-iso": "%F %T.%N %z",
};

export const timeOf = (stat: Stat, { atime, ctime }: Options): number =>
  ctime ? stat.ctimeMs : atime ? stat.atimeMs : stat.mtimeMs;

export function sizeText(bytes: number, { human, si, blockSize }: Options, unit: number): string {
  return sizeIn(human ? "human" : si ? "si" : (blockSize ?? `${unit}`), bytes);
}

/** What stands before each name, in columns that line up. */
export function details(stats: Stat[], options: Options, isLong: boolean, zone: Bytes | undefined): Bytes[] {
  const style = options.timeStyle ?? (options.fullTime ? "full-iso" : "locale");
  const formats = style.startsWith("+")
    ? style.slice(1)
    : (TIME_STYLES[style] ?? refuse(`ls: the time style ${style}`));
  const [old = "", recent = old] = formats.split("\n");
  const now = Date.now();
  const owner = (): string => (options.numeric ? `${GUEST_OWNER}` : USER);
  const columns: [isShown: unknown, cell: (stat: Stat) => string][] = [
    [options.inode, ({ ino }) => `${ino}`],
    [options.blocks, (stat) => sizeText(diskBytes(stat), options, 1024)],
    [isLong, describeMode],
    [isLong, ({ nlink }) => `${nlink}`],
    [isLong && !options.noOwner, owner],
    [isLong && !options.noGroup && !options.longNoGroup, owner],
    [isLong, ({ size }) => sizeText(size, options, 1)],
  ];
  const cells = columns.filter(([isShown]) => isShown).map(([, cell]) => stats.map(cell));
  const widths = cells.map(widest);
  return stats.map((stat, row) => {
    const time = timeOf(stat, options);
    const date = isLong
      ? `${formatLocal(time > now - HALF_YEAR_MS && time < now + 1 ? recent : old, time, zone)} `
      : "";
    return cells.map((column, index) => `${column[row]?.padStart(Number(widths[index]))} `).join("") + date;
  });
}

export function withCommas(names: Bytes[], width: number): Bytes {
  let column = 0;
  const parts = names.map((name, index) => {
    const fits = column + displayWidth(name) + 2 < width;
    column = (index > 0 && fits ? column + 2 : 0) + displayWidth(name);
    return (index === 0 ? "" : fits ? ", " : ",\n") + name;
  });
  return `${parts.join("")}\n`;
}

/** As many columns as fit, filled down or `across`. */
export function inColumns(names: Bytes[], width: number, across: boolean): Bytes {
  for (let count = Math.min(names.length, Math.ceil(width / 3)); ; count--) {
    const height = Math.ceil(names.length / count);
    const columns = Array.from({ length: count }, (_, column) =>
      across
        ? names.filter((_, index) => index % count === column)
        : names.slice(column * height, (column + 1) * height),
    );
    const widths = columns.map((column, index) => Math.max(3, widest(column) + (index < count - 1 ? 2 : 0)));
    if (count > 1 && widths.reduce((a, b) => a + b) >= width) continue;
    const rows = Array.from({ length: height }, (_, row) => {
      let [line, end, start] = ["", 0, 0];
      for (const [index, name] of columns.flatMap((column) => column[row] ?? []).entries()) {
        for (; start >> 3 > (end + 1) >> 3; end = (end | 7) + 1) line += "\t";
        line += " ".repeat(start - end) + name;
        [end, start] = [start + displayWidth(name), start + Number(widths[index])];
      }
      return `${line}\n`;
    });
    return rows.join("");
  }
}
