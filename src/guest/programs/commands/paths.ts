import { type Bytes, baseName, dirName, insist, type Process, parseOptions, quoteIfNeeded } from "../system.ts";
import { attempt, expectOperands, lastOf, silenced } from "./shared/operands.ts";
import { canonicalPath, isWithin, relativePath } from "./shared/walk.ts";

export async function basename(process: Process): Promise<void> {
  const table = { multiple: "-a --multiple", suffix: "-s --suffix=", zero: "-z --zero" } as const;
  const { options, operands } = parseOptions(process, table, { inOrder: true });
  const isList = options.multiple || options.suffix !== undefined;
  expectOperands(process, operands, 1, isList ? Infinity : 2);
  const suffix = isList ? options.suffix : operands[1];
  for (const name of (isList ? operands : operands.slice(0, 1)).map(baseName)) {
    const stem = suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
    await process.stdout.write(stem + (options.zero ? "\0" : "\n"));
  }
}

export async function dirname(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, { zero: "-z --zero" });
  expectOperands(process, operands, 1);
  for (const path of operands) await process.stdout.write(dirName(path) + (options.zero ? "\0" : "\n"));
}

const RESOLVING = {
  all: "-e --canonicalize-existing",
  none: "-m --canonicalize-missing",
  quiet: "-q --quiet",
  zero: "-z --zero",
} as const;
const READLINK_OPTIONS = {
  ...RESOLVING,
  folder: "-f --canonicalize",
  bare: "-n --no-newline",
  verbose: "-v --verbose",
} as const;
const REALPATH_OPTIONS = {
  ...RESOLVING,
  base: "--relative-base=",
  from: "--relative-to=",
  noFollow: "-s --strip --no-symlinks",
  ignored: "-P --physical",
} as const;

export async function readlink(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, READLINK_OPTIONS);
  expectOperands(process, operands, 1);
  const needs = lastOf(given, "all", "folder", "none");
  const end = options.bare && operands.length === 1 ? "" : options.zero ? "\0" : "\n";
  for (const path of operands) {
    const read = (): Bytes => (needs ? canonicalPath(process, path, needs) : process.files.readlink(path));
    const target = attempt(options.verbose ? process : silenced(process), quoteIfNeeded(path), read);
    if (target !== undefined) await process.stdout.write(target + end);
  }
}

export async function realpath(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, REALPATH_OPTIONS);
  expectOperands(process, operands, 1);
  const resolve = (path: Bytes): Bytes =>
    canonicalPath(process, path, lastOf(given, "all", "none") ?? "folder", !options.noFollow);
  const folder = (path?: Bytes) => path && insist(quoteIfNeeded(path), () => resolve(path));
  const [from, base = "/"] = [folder(options.from ?? options.base), folder(options.base)];
  for (const operand of operands) {
    const path = attempt(options.quiet ? silenced(process) : process, quoteIfNeeded(operand), () => resolve(operand));
    if (path === undefined) continue;
    const shown = from && isWithin(from, base) && isWithin(path, base) ? relativePath(from, path) : path;
    await process.stdout.write(shown + (options.zero ? "\0" : "\n"));
  }
}

export async function pwd(process: Process): Promise<void> {
  parseOptions(process, { ignored: "-P --physical" });
  await process.stdout.write(`${process.cwd}\n`);
}
