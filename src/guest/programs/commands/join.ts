import { type Bytes, compareBytes, Failure, type Process, parseOptions, quoteValue, splitLines } from "../system.ts";
import { expectOperands, readInput, valuesOf } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";
import { upperCase } from "./sort/keys.ts";

const SHARED_OPTIONS = { check: "--check-order", noCheck: "--nocheck-order", zero: "-z --zero-terminated" } as const;

/** Reads two sorted files in step. Disorder counts only once a line has lacked a partner, unless `check` is set. */
class Pairing {
  readonly #process: Process;
  readonly #options: { check?: true; noCheck?: true };
  readonly #keys: Bytes[][];
  readonly #describe: (side: number, index: number) => Bytes;
  readonly #disordered = new Set<number>();
  readonly at: [number, number];
  hasUnpaired = false;
  output = "";

  constructor(
    process: Process,
    options: { check?: true; noCheck?: true },
    keys: Bytes[][],
    describe: (side: number, index: number) => Bytes,
    start = 0,
  ) {
    this.#process = process;
    this.#options = options;
    this.#keys = keys;
    this.#describe = describe;
    this.at = [start, start];
  }

  key(side: Side, back = 0): Bytes | undefined {
    return this.#keys[side]?.[this.at[side] - back];
  }

  /** The side whose line comes first, `"both"` for a pair, or `undefined` at the end. */
  next(): Side | "both" | undefined {
    const [left, right] = [this.key(0), this.key(1)];
    if (left === right) return left === undefined ? undefined : "both";
    return right === undefined || (left !== undefined && compareBytes(left, right) < 0) ? 0 : 1;
  }

  advance(side: Side): void {
    this.at[side]++;
    this.check(side);
  }

  check(side: Side, back = 0): void {
    const { check, noCheck } = this.#options;
    const [line, previous] = [this.key(side, back), this.key(side, back + 1)];
    if (line === undefined || previous === undefined || line >= previous) return;
    if (noCheck || !(check || this.hasUnpaired) || this.#disordered.has(side)) return;
    this.#disordered.add(side);
    this.#process.stdout.write(this.output);
    this.output = "";
    if (check) throw new Failure(this.#describe(side, this.at[side]));
    this.#process.warn(this.#describe(side, this.at[side]));
  }

  async finish(): Promise<void> {
    await this.#process.stdout.write(this.output);
    if (this.#disordered.size > 0) throw new Failure("input is not in sorted order");
  }
}

type Side = 0 | 1;
const SIDES = [0, 1] as const;

async function readBoth(process: Process, operands: Bytes[], end: Bytes): Promise<Bytes[][]> {
  expectOperands(process, operands, 2, 2);
  const files: Bytes[][] = [];
  for (const name of operands) files.push(splitLines(await readInput(process, name), end));
  return files;
}

const COMM_OPTIONS = { ...SHARED_OPTIONS, 0: "-1", 1: "-2", both: "-3", between: "--output-delimiter=" } as const;

export async function comm(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, COMM_OPTIONS);
  const end = options.zero ? "\0" : "\n";
  const pairing = new Pairing(
    process,
    options,
    await readBoth(process, operands, end),
    (side) => `file ${side + 1} is not in sorted order`,
  );
  const between = (options.between ?? "\t") || "\0";
  const columns = ([0, 1, "both"] as const).filter((column) => !options[column]);
  for (let next = pairing.next(); next !== undefined; next = pairing.next()) {
    const column = columns.indexOf(next);
    if (column >= 0) pairing.output += between.repeat(column) + pairing.key(next === 1 ? 1 : 0) + end;
    pairing.hasUnpaired ||= next !== "both";
    for (const side of next === "both" ? SIDES : [next]) {
      pairing.advance(side);
      if (pairing.key(side) === undefined) pairing.check(side, 1);
    }
  }
  await pairing.finish();
}

const JOIN_OPTIONS = {
  ...SHARED_OPTIONS,
  0: "-1=",
  1: "-2=",
  also: "-a=",
  empty: "-e=",
  header: "--header",
  ignoreCase: "-i --ignore-case",
  field: "-j=",
  format: "-o=",
  separator: "-t=",
  only: "-v=",
} as const;

export async function join(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, JOIN_OPTIONS);
  const { separator, empty = "" } = options;
  if (separator !== undefined && separator.length > 1)
    throw new Failure(`multi-character tab ${quoteValue(separator)}`);
  const end = options.zero ? "\0" : "\n";
  const lines = await readBoth(process, operands, end);
  const split = (line: Bytes): Bytes[] =>
    separator === undefined ? line.replace(/^[ \t]+/, "").split(/[ \t]+/) : line.split(separator || "\n");
  const rows = lines.map((file) => file.map((line) => (line === "" ? [] : split(line))));
  const keyAt = SIDES.map((side) => parseSize(options[side] ?? options.field ?? "1", "invalid field number", 1) - 1);
  const keys = SIDES.map(
    (side) =>
      rows[side]
        ?.map((row) => row[Number(keyAt[side])] ?? "")
        .map((key) => (options.ignoreCase ? upperCase(key) : key)) ?? [],
  );
  const unpaired = [...valuesOf(given, "also"), ...valuesOf(given, "only")];
  const stray = unpaired.find((side) => side !== "1" && side !== "2");
  if (stray !== undefined) throw new Failure(`invalid field number: ${quoteValue(stray)}`);
  const format = options.format === "auto" ? [] : valuesOf(given, "format").flatMap((list) => list.split(/[, ]/));
  const invalid = format.find((spec) => !/^(0|[12]\.[1-9]\d*)$/.test(spec));
  if (invalid !== undefined) throw new Failure(`invalid field specifier: ${quoteValue(invalid)}`);
  const describe = (side: number, index: number): Bytes =>
    `${operands[side]}:${index + 1}: is not sorted: ${lines[side]?.[index]}`;
  if (options.header) for (const side of keys) side[0] &&= "";
  const pairing = new Pairing(process, options, keys, describe, Number(options.header ?? 0));

  function print(...pair: (Bytes[] | undefined)[]): void {
    const key = pair[0] ? pair[0][Number(keyAt[0])] : pair[1]?.[Number(keyAt[1])];
    const others = (side: Side): (Bytes | undefined)[] => {
      const { length = 0 } = (options.format === "auto" ? rows[side]?.[0] : pair[side]) ?? {};
      return Array.from({ length }, (_, index) => pair[side]?.[index]).filter((_, index) => index !== keyAt[side]);
    };
    const picked = format.map((spec) => (spec === "0" ? key : pair[Number(spec[0]) - 1]?.[Number(spec.slice(2)) - 1]));
    const cells = format.length > 0 ? picked : [key, ...others(0), ...others(1)];
    pairing.output += cells.map((cell) => cell || empty).join(separator ?? " ") + end;
  }

  if (options.header && rows.some(({ length }) => length > 0)) print(rows[0]?.[0], rows[1]?.[0]);
  for (let next = pairing.next(); next !== undefined; next = pairing.next()) {
    if (next === "both") {
      const [left = [], right = []] = SIDES.map((side) => {
        const [start, key] = [pairing.at[side], pairing.key(side)];
        while (pairing.key(side) === key) pairing.advance(side);
        return rows[side]?.slice(start, pairing.at[side]);
      });
      if (options.only === undefined) for (const one of left) for (const other of right) print(one, other);
      continue;
    }
    if (unpaired.includes(`${next + 1}`))
      print(...SIDES.map((side) => (side === next ? rows[side]?.[pairing.at[side]] : undefined)));
    pairing.advance(next);
    pairing.hasUnpaired ||= SIDES.every((side) => pairing.key(side, Number(side === next)) !== undefined);
  }
  await pairing.finish();
}
