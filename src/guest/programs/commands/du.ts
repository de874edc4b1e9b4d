import { DIRECTORY } from "../../../protocol/file-calls.ts";
import { type Bytes, type Process, parseOptions, patternMatcher, quote } from "../system.ts";
import { attempt, joinLines, lastOf, usageError, valuesOf } from "./shared/operands.ts";
import { diskBytes, parseSize, sizeIn } from "./shared/sizes.ts";
import { childrenOf } from "./shared/walk.ts";

const OPTIONS = {
  zero: "-0 --null",
  all: "-a --all",
  apparent: "--apparent-size",
  bytes: "-b --bytes",
  unit: "-B --block-size=",
  total: "-c --total",
  depth: "-d --max-depth=",
  exclude: "--exclude=",
  human: "-h --human-readable",
  inodes: "--inodes",
  kilo: "-k",
  mega: "-m",
  summarize: "-s --summarize",
  si: "--si",
  ignored: "-x -P --one-file-system",
} as const;

export async function du(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, OPTIONS);
  if (options.all && options.summarize) throw usageError(process, "cannot both summarize and show all entries");
  const depth = options.summarize
    ? 0
    : options.depth === undefined
      ? Infinity
      : parseSize(options.depth, "invalid maximum depth");
  const units = { bytes: "1", kilo: "1024", mega: "1048576", human: "human", si: "si", unit: `${options.unit}` };
  const unit =
    units[lastOf(given, "bytes", "kilo", "mega", "human", "si", "unit") ?? (options.inodes ? "bytes" : "kilo")];
  const exclusions = valuesOf(given, "exclude").flatMap((pattern) => [
    patternMatcher(pattern),
    patternMatcher(`*/${pattern}`),
  ]);
  const seen = new Set<string>();
  const lines: Bytes[] = [];
  const flush = () => process.stdout.write(joinLines(lines.splice(0), options.zero ? "\0" : "\n"));

  function measure(path: Bytes, level: number): number {
    if (exclusions.some((matches) => matches(path))) return 0;
    const stat = attempt(process, `cannot access ${quote(path)}`, () => process.files.stat(path, false));
    if (!stat || seen.has(`${stat.dev} ${stat.ino}`)) return 0;
    seen.add(`${stat.dev} ${stat.ino}`);
    let size = options.inodes ? 1 : options.apparent || options.bytes ? stat.size : diskBytes(stat);
    if (stat.type === DIRECTORY) for (const child of childrenOf(process, path)) size += measure(child, level + 1);
    if (level === 0 || (level <= depth && (options.all || stat.type === DIRECTORY)))
      lines.push(`${sizeIn(unit, size)}\t${path}`);
    return size;
  }

  let total = 0;
  for (const path of operands.length > 0 ? operands : ["."]) {
    total += measure(path, 0);
    await flush();
  }
  if (options.total) lines.push(`${sizeIn(unit, total)}\ttotal`);
  await flush();
}
