import {
  type Bytes,
  compareBytes,
  Failure,
  insist,
  type Process,
  parseOptions,
  quoteIfNeeded,
  quoteValue,
  refuse,
  splitLines,
} from "../system.ts";
import { expectOperands, joinLines, readInput, usageError, valuesOf } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";
import { type Key, parseKey } from "./sort/keys.ts";

const ORDERINGS = {
  b: "-b --ignore-leading-blanks",
  d: "-d --dictionary-order",
  f: "-f --ignore-case",
  g: "-g --general-numeric-sort",
  h: "-h --human-numeric-sort",
  i: "-i --ignore-nonprinting",
  M: "-M --month-sort",
  n: "-n --numeric-sort",
  R: "-R --random-sort",
  r: "-r --reverse",
  V: "-V --version-sort",
} as const;

const OPTIONS = {
  ...ORDERINGS,
  check: "-c --check",
  checkQuietly: "-C",
  key: "-k --key=",
  merge: "-m --merge",
  output: "-o --output=",
  stable: "-s --stable",
  separator: "-t --field-separator=",
  unique: "-u --unique",
  zero: "-z --zero-terminated",
  ignored: "-S -T --buffer-size --temporary-directory --parallel=",
} as const;

const TROUBLE = 2;

export async function sort(process: Process): Promise<number> {
  const { options, given, operands } = parseOptions(process, OPTIONS, { usageStatus: TROUBLE });
  const separator = options.separator === "\\0" ? "\0" : options.separator;
  if (separator !== undefined && separator.length !== 1) {
    throw new Failure(separator ? `multi-character tab ${quoteValue(separator)}` : "empty tab", TROUBLE);
  }
  const letters = given.flatMap(([name]) => (name in ORDERINGS ? name : [])).join("");
  const specs = valuesOf(given, "key");
  if (specs.length === 0 && /[^r]/.test(letters)) specs.push("1");
  const keys = specs.map((spec) => parseKey(spec, letters, separator));
  const end = options.zero ? "\0" : "\n";
  const inputs: Bytes[][] = [];
  for (const name of operands.length > 0 ? operands : ["-"]) {
    using input = insist(`cannot read: ${quoteIfNeeded(name)}`, () => process.input(name), TROUBLE);
    const text = await insist(`read failed: ${quoteIfNeeded(name)}`, () => input.readAll(), TROUBLE);
    inputs.push(splitLines(text, end));
  }
  const lines = inputs.length === 1 ? (inputs[0] as Bytes[]) : inputs.flat();
  const breaksTies = keys.length === 0 || !(options.stable || options.unique);
  const compare = comparison(lines, keys, breaksTies ? (options.r ? -1 : 1) : 0);
  const isMisplaced = (index: number): boolean => index > 0 && compare(index - 1, index) >= (options.unique ? 0 : 1);

  if (options.check || options.checkQuietly) {
    const at = lines.findIndex((_, index) => isMisplaced(index));
    if (at >= 0 && options.check) process.warn(`${operands[0] ?? "-"}:${at + 1}: disorder: ${lines[at]}`);
    return Number(at >= 0);
  }
  if (keys.length === 0 && !options.merge) {
    // The engine's own order of strings is that of their bytes, and several times faster than a comparison of ours.
    const sorted = (options.unique ? [...new Set(lines)] : lines).sort();
    await deliver(process, options.output, joinLines(options.r ? sorted.reverse() : sorted, end), TROUBLE);
    return 0;
  }
  let order = options.merge ? merge(inputs, compare) : lines.map((_, index) => index).sort(compare);
  if (options.unique) order = order.filter((index, at, all) => at === 0 || compare(all[at - 1] as number, index) !== 0);
  const sorted = order.map((index) => lines[index] as Bytes);
  await deliver(process, options.output, joinLines(sorted, end), TROUBLE);
  return 0;
}

type Comparison = (a: number, b: number) => number;

/** Compares lines by their indices. `direction` is that of the whole lines' order, for equal keys. */
function comparison(lines: Bytes[], keys: Key[], direction: number): Comparison {
  return keys.reduceRight<Comparison>(
    (next, { of, compare }) => {
      const values = lines.map(of);
      return (a, b) => compare(values[a] as string, values[b] as string) || next(a, b);
    },
    (a, b) => direction && direction * compareBytes(lines[a] as Bytes, lines[b] as Bytes),
  );
}

function merge(inputs: Bytes[][], compare: Comparison): number[] {
  let next = 0;
  return inputs.reduce<number[]>((earlier, { length }) => {
    const [merged, end]: [number[], number] = [[], next + length];
    for (const index of earlier) {
      while (next < end && compare(next, index) < 0) merged.push(next++);
      merged.push(index);
    }
    while (next < end) merged.push(next++);
    return merged;
  }, []);
}

async function deliver({ files, stdout }: Process, path: Bytes | undefined, text: Bytes, status = 1): Promise<void> {
  if (path === undefined) await stdout.write(text);
  else await insist(`open failed: ${quoteIfNeeded(path)}`, () => files.write(path, text), status);
}

export async function shuf(process: Process): Promise<void> {
  const table = {
    echo: "-e --echo",
    range: "-i --input-range=",
    count: "-n --head-count=",
    output: "-o --output=",
    repeat: "-r --repeat",
    zero: "-z --zero-terminated",
  } as const;
  const { options, given, operands } = parseOptions(process, table);
  const end = options.zero ? "\0" : "\n";
  if (options.echo && options.range) throw usageError(process, "cannot combine -e and -i options");
  if (!options.echo) expectOperands(process, operands, 0, options.range ? 0 : 1);
  const [, low, high] = /^(\d+)-(\d+)$/.exec(options.range ?? "0-0") ?? [];
  if (!(Number(low) <= Number(high) + 1)) throw new Failure(`invalid input range: ${quoteValue(options.range ?? "")}`);
  const lines = options.range
    ? undefined
    : options.echo
      ? operands
      : splitLines(await readInput(process, operands[0] ?? "-"), end);
  const total = lines?.length ?? Number(high) - Number(low) + 1;
  const count = Math.min(...valuesOf(given, "count").map((text) => parseSize(text, "invalid line count")));
  if (options.repeat && count === Infinity) refuse("shuf: -r without -n");
  if (options.repeat && total === 0) throw new Failure("no lines to repeat");
  // A Fisher-Yates shuffle that stores only what has moved, so that a wide range costs nothing.
  const moved = new Map<number, number>();
  const picks = Array.from({ length: options.repeat ? count : Math.min(count, total) }, (_, index) => {
    const from = options.repeat ? 0 : index;
    const at = from + Math.floor(Math.random() * (total - from));
    const pick = moved.get(at) ?? at;
    if (!options.repeat) moved.set(at, moved.get(index) ?? index);
    return lines?.[pick] ?? `${Number(low) + pick}`;
  });
  await deliver(process, options.output, joinLines(picks, end));
}
