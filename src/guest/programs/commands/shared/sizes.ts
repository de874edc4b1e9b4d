import { DIRECTORY, FILE } from "../../../../protocol/file-calls.ts";
import { type Bytes, Failure, quoteValue, type Stat } from "../../system.ts";

export const UNITS = "KMGTPEZY";
export const BLOCK_BYTES = 4096;

/** A whole number, perhaps with a unit such as `K`, `MB` or `GiB`. `problem` starts the error. */
export function parseSize(text: Bytes, problem: string, least = 0): number {
  const [, digits, unit, base] = /^[ \t]*\+?(?=.)(\d*)(?:([bkmKMGTPEZY])(B|iB)?)?$/.exec(text) ?? [];
  const factor =
    unit === "b" ? 512 : (base === "B" ? 1000 : 1024) ** (UNITS.indexOf(unit?.toUpperCase() ?? "none") + 1);
  const size = Number(digits || 1) * factor;
  if (digits !== undefined && size >= least) return size;
  throw new Failure(`${problem}: ${quoteValue(text)}${digits ? ": Numerical result out of range" : ""}`);
}

/** As `-h` prints it, rounded up. */
export function humanSize(bytes: number, base = 1024): string {
  let [size, unit] = [bytes, -1];
  for (; Math.ceil(size) >= base; unit++) size /= base;
  if (unit < 0) return `${bytes}`;
  const tenths = Math.ceil(size * 10) / 10;
  return (tenths < 10 ? tenths.toFixed(1) : Math.ceil(size)) + (base === 1000 && unit === 0 ? "k" : UNITS.charAt(unit));
}

/** `unit` is a value of `--block-size`, or `human` or `si`. */
export function sizeIn(unit: Bytes, bytes: number): string {
  if (unit === "human" || unit === "si") return humanSize(bytes, unit === "si" ? 1000 : 1024);
  const count = Math.ceil(bytes / parseSize(unit, "invalid --block-size argument", 1));
  return count + (/^\d/.test(unit) ? "" : unit.replace("KB", "kB"));
}

/** A pending file is on no disk, so every file counts as it would on ext4. */
export function diskBytes({ type, size }: Stat): number {
  return type === FILE || type === DIRECTORY ? Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES : 0;
}
