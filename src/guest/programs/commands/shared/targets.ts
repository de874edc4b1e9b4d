import { DIRECTORY } from "../../../../protocol/file-calls.ts";
import {
  type Bytes,
  baseName,
  dirName,
  Failure,
  insist,
  joinPath,
  type Parsed,
  type Process,
  quote,
  refuse,
  SystemError,
} from "../../system.ts";
import { usageError } from "./operands.ts";

/** What `cp`, `mv`, `ln` and `install` share: where each source goes, and what becomes of a file that is there. */

export const TARGET_OPTIONS = {
  simpleBackup: "-b",
  backup: "--backup=?",
  suffix: "-S --suffix=",
  folder: "-t --target-directory=",
  noFolder: "-T --no-target-directory",
  verbose: "-v --verbose",
} as const;

export type TargetOptions = Parsed<typeof TARGET_OPTIONS>["options"];

export interface Pair {
  source: Bytes;
  target: Bytes;
}

export function pairsOf(
  process: Process,
  operands: Bytes[],
  { folder, noFolder }: TargetOptions,
  nameIn = (source: Bytes): Bytes => baseName(source).replace(/^\.\.$/, "."),
): Pair[] {
  const [first, second, third] = operands;
  if (first === undefined) throw usageError(process, "missing file operand");
  if (folder === undefined) {
    if (second === undefined) throw usageError(process, `missing destination file operand after ${quote(first)}`);
    if (noFolder && third !== undefined) throw usageError(process, `extra operand ${quote(third)}`);
    if (third === undefined && (noFolder || !process.files.isDirectory(second)))
      return [{ source: first, target: second }];
  } else if (noFolder) throw new Failure("cannot combine --target-directory (-t) and --no-target-directory (-T)");
  const into = folder ?? (operands.at(-1) as Bytes);
  insist(`target ${folder === undefined ? "" : "directory "}${quote(into)}`, () => {
    if (process.files.stat(into).type !== DIRECTORY) throw new SystemError("ENOTDIR");
  });
  const sources = folder === undefined ? operands.slice(0, -1) : operands;
  return sources.map((source) => ({ source, target: joinPath(into, nameIn(source)) }));
}

/** The name that the file at `target` is to be kept under, if any. */
export function backupName({ files, name }: Process, target: Bytes, options: TargetOptions): Bytes | undefined {
  const method = options.backup ?? (options.simpleBackup || options.suffix !== undefined ? "" : "none");
  if (method === "none" || method === "off") return undefined;
  if (!/^(|t|numbered|nil|existing|never|simple)$/.test(method)) refuse(`${name}: the backup type ${method}`);
  const start = `${baseName(target)}.~`;
  const numbers = files
    .list(dirName(target))
    .map(({ name }) => (name.startsWith(start) && Number(name.slice(start.length, -1))) || 0);
  const last = numbers.reduce((a, b) => Math.max(a, b), 0);
  const isNumbered = /^(t|numbered)$/.test(method) || (last > 0 && !/^(never|simple)$/.test(method));
  return isNumbered ? `${target}.~${last + 1}~` : target + (options.suffix ?? "~");
}

export function announce(process: Process, { source, target }: Pair, backup?: Bytes, verb = ""): void {
  process.stdout.write(`${verb}${quote(source)} -> ${quote(target)}${backup ? ` (backup: ${quote(backup)})` : ""}\n`);
}
