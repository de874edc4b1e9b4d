import { DIRECTORY, SYMLINK } from "../../../protocol/file-calls.ts";
import { type Bytes, baseName, Failure, joinPath, type Process, parseOptions, Stream, SystemError } from "../system.ts";
import { compress, decompress, isGzip } from "./shared/gzip-format.ts";
import { readOperand } from "./shared/operands.ts";

const OPTIONS = {
  stdout: "-c --stdout --to-stdout",
  decompress: "-d --decompress --uncompress",
  force: "-f --force",
  keep: "-k --keep",
  noName: "-n --no-name",
  quiet: "-q --quiet",
  recursive: "-r --recursive",
  suffix: "-S --suffix=",
  test: "-t --test",
  list: "-l --list",
  verbose: "-v --verbose",
  level: "-NUM=",
  fast: "--fast",
  best: "--best",
} as const;
const WARNING = 2;

export const gunzip = (process: Process): Promise<void> => gzip(process, "-d");
export const zcat = (process: Process): Promise<void> => gzip(process, "-dc");

export async function gzip(process: Process, ...implied: Bytes[]): Promise<void> {
  const { files } = process;
  const { options, operands } = parseOptions({ name: "gzip", args: [...implied, ...process.args] }, OPTIONS, {
    number: "level",
  });
  const { suffix = ".gz" } = options;
  const level = Number(options.level ?? (options.fast ? 1 : options.best ? 9 : 6));
  if (level < 1 || level > 9 || suffix === "")
    throw new Failure("the level must be from 1 to 9, and the suffix not empty");
  const unpacks = options.decompress || options.test || options.list;
  const isInPlace = !(options.stdout || options.test || options.list);
  const totals: [packed: number, plain: number, framing: number][] = [];
  const say = (text: Bytes): unknown => process.stderr.write(`${text}\n`);

  function warn(message: Bytes): void {
    if (!options.quiet) say(`gzip: ${message}`);
    process.status ||= WARNING;
  }

  function listing(name: Bytes, packed: Bytes | number, plain: Bytes | number, ratio: Bytes): Promise<void> | void {
    return process.stdout.write(`${`${packed}`.padStart(19)} ${`${plain}`.padStart(19)} ${ratio} ${name}\n`);
  }

  async function convert(given: Bytes, isInFolder: boolean): Promise<void> {
    const isStream = given === "-";
    const path = unpacks && !isStream && !files.find(given, false) && !given.endsWith(suffix) ? given + suffix : given;
    let name = isStream ? "stdin" : path;
    try {
      const stat = isStream ? undefined : files.stat(path, !isInPlace || !!options.force);
      if (stat?.type === SYMLINK) throw new SystemError("ELOOP");
      if (stat?.type === DIRECTORY) {
        if (!options.recursive) return warn(`${path} is a directory -- ignored`);
        for (const child of files.list(path)) await convert(joinPath(path, child.name), true);
        return;
      }
      const plainName = path.endsWith(suffix) ? path.slice(0, -suffix.length) : path.replace(/\.tgz$/, ".tar");
      if (isInFolder && (plainName === path) === !!unpacks) return;
      if (stat && isInPlace && unpacks && plainName === path) return warn(`${path}: unknown suffix -- ignored`);
      if (isInPlace && !unpacks && plainName !== path && !options.force) {
        return void say(`gzip: ${path} already has ${path.endsWith(suffix) ? suffix : ".tgz"} suffix -- unchanged`);
      }
      const input = await readOperand(process, path);
      const origin = stat && !options.noName ? { name: baseName(path), mtimeMs: stat.mtimeMs } : undefined;
      const passes = options.force && !isGzip(input) && (options.stdout || isStream);
      const output = !unpacks ? compress(input, level, origin) : passes ? input : decompress(input);
      const [packed, plain] = unpacks ? [input, output] : [output, input];
      const sizes: (typeof totals)[0] = [
        packed.length,
        plain.length,
        8 + (packed[3] === "\x08" ? packed.indexOf("\0", 10) + 1 : 10),
      ];
      if (options.list) {
        if (totals.push(sizes) === 1) await listing("uncompressed_name", "compressed", "uncompressed", " ratio");
        return await listing(isStream ? "stdout" : plainName, sizes[0], sizes[1], saving(...sizes));
      }
      if (options.test) return void (options.verbose && say(`${name}:\t OK`));
      if (!stat || !isInPlace) return await process.stdout.write(output);
      name = unpacks ? plainName : path + suffix;
      if (files.find(name, false)) {
        if (!options.force) return warn(`${name} already exists;\tnot overwritten`);
        files.unlink(name);
      }
      await files.write(name, output, "create");
      files.utimes(name, stat.atimeMs, stat.mtimeMs);
      files.chmod(name, stat.mode);
      if (!options.keep) files.unlink(path);
      if (options.verbose)
        say(`${path}:\t${saving(...sizes)} -- ${options.keep ? "created" : "replaced with"} ${name}`);
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown;
      say(`${thrown instanceof SystemError ? "" : "\n"}gzip: ${name}: ${thrown.message}`);
      process.status = 1;
    }
  }

  for (const operand of operands.length > 0 ? operands : ["-"]) await convert(operand, false);
  const sum = (column: 0 | 1): number => totals.reduce((all, sizes) => all + sizes[column], 0);
  if (totals.length > 1) await listing("(totals)", sum(0), sum(1), saving(sum(0), sum(1), totals.at(-1)?.[2] ?? 0));
}

function saving(packed: number, plain: number, framing: number): Bytes {
  return `${(plain && (100 * (plain - packed + framing)) / plain).toFixed(1)}%`.padStart(6);
}

/** Runs grep on each file, unpacked if it is packed. */
export async function zgrep(process: Process): Promise<number> {
  const [flags, operands]: [Bytes[], Bytes[]] = [[], []];
  for (const words = [...process.args]; words.length > 0; ) {
    const word = words.shift() as Bytes;
    if (word === "--") operands.push(...words.splice(0));
    else if (!/^-./.test(word)) operands.push(word);
    else
      flags.push(
        word,
        ...words.splice(0, Number(/^-[^-ABCefm]*[ABCefm]$|^--(regexp|file|max-count|.*context)$/.test(word))),
      );
  }
  if (flags.some((flag) => /^-[^-ABCefm]*[rRd]|^--recursive/.test(flag)))
    throw new Failure("-r: option not supported", 2);
  if (!flags.some((flag) => /^-[^-ABCm]*[ef]|^--(regexp|file)(=|$)/.test(flag)))
    flags.push("-e", ...operands.splice(0, 1));
  const statuses: number[] = [];
  for (const path of operands.length > 0 ? operands : ["-"]) {
    let text = "";
    if (await process.run(["gzip", "-cdfq", "--", path], { stdout: Stream.to((bytes) => (text += bytes)) }))
      statuses.push(2);
    const naming = [...(operands.length > 1 ? ["-H"] : []), ...(path === "-" ? [] : [`--label=${path}`])];
    statuses.push(await process.run(["grep", ...naming, ...flags], { stdin: Stream.of(text) }));
  }
  return statuses.includes(2) ? 2 : Math.min(...statuses);
}
