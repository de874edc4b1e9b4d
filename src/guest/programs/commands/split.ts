import {
  type Bytes,
  Failure,
  insist,
  isSameFile,
  type Process,
  parseOptions,
  quote,
  quoteIfNeeded,
  refuse,
  statStream,
} from "../system.ts";
import { expectOperands, usageError } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

const OPTIONS = {
  length: "-a --suffix-length=",
  extension: "--additional-suffix=",
  bytes: "-b --bytes=",
  lineBytes: "-C --line-bytes=",
  digits: "-d",
  digitsFrom: "--numeric-suffixes=?",
  noEmpty: "-e --elide-empty-files",
  lines: "-l --lines=",
  chunks: "-n --number=",
  verbose: "--verbose",
} as const;

const LETTERS = "abcdefghijklmnopqrstuvwxyz";

/** If it may `grow`, the last letter starts longer suffixes, so that the names still sort: yz, zaaa. */
function suffixOf(index: number, alphabet: string, length: number, grows: boolean): string {
  const { length: base } = alphabet;
  const room = (grows ? base - 1 : base) * base ** (length - 1);
  if (index >= room && !grows) throw new Failure("output file suffixes exhausted");
  if (index >= room) return alphabet.slice(-1) + suffixOf(index - room, alphabet, length + 1, true);
  return index
    .toString(base)
    .padStart(length, "0")
    .replace(/./g, (digit) => alphabet.charAt(Number.parseInt(digit, base)));
}

export async function split(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS, { number: "lines" });
  expectOperands(process, operands, 0, 2);
  const [name = "-", prefix = "x"] = operands;
  const [way = "lines", another] = (["bytes", "lineBytes", "lines", "chunks"] as const).filter(
    (each) => options[each] !== undefined,
  );
  if (another) throw usageError(process, "cannot split in more than one way");
  const [, byLine, amount = ""] = /^(l\/)?(.*)$/s.exec(options[way] ?? "1000") ?? [];
  if (amount.includes("/")) refuse(`split: -n ${options.chunks}`, "Use -n N or -n l/N.");
  const size = parseSize(amount, `invalid number of ${way === "lineBytes" ? "bytes" : way}`, 1);
  using input = insist(`cannot open ${quote(name)} for reading`, () => process.input(name));
  const source = statStream(input);
  const text = await insist(quoteIfNeeded(name), () => input.readAll());
  if (way === "chunks" && input.channel.kind !== "file")
    throw new Failure(`${quoteIfNeeded(name)}: cannot determine file size`);
  const lineEnd = (at: number): number => text.indexOf("\n", at) + 1 || text.length;

  function endOf(start: number, index: number): number {
    if (way === "bytes" || (way === "lineBytes" && text.length - start < size)) return start + size;
    if (way === "lineBytes") return start + (text.slice(start, start + size).lastIndexOf("\n") + 1 || size);
    if (way === "chunks") {
      const end = index === size - 1 ? text.length : (index + 1) * Math.max(1, Math.floor(text.length / size));
      return byLine ? Math.max(start, lineEnd(end - 1)) : end;
    }
    let end = start;
    for (let line = 0; line < size && end < text.length; line++) end = lineEnd(end);
    return end;
  }

  const alphabet = options.digits || options.digitsFrom !== undefined ? "0123456789" : LETTERS;
  const least = way === "chunks" ? Math.max(2, (size - 1).toString(alphabet.length).length) : 2;
  const length = options.length === undefined ? least : parseSize(options.length, "invalid suffix length", 1);
  const grows = options.length === undefined && !options.digitsFrom && way !== "chunks";
  let number = parseSize(options.digitsFrom || "0", "invalid start value for numerical suffix");
  for (let [start, index] = [0, 0]; way === "chunks" ? index < size : start < text.length; index++) {
    const piece = text.slice(start, endOf(start, index));
    start += piece.length;
    if (piece === "" && options.noEmpty) continue;
    const path: Bytes = prefix + suffixOf(number++, alphabet, length, grows) + (options.extension ?? "");
    if (options.verbose) await process.stdout.write(`creating file ${quote(path)}\n`);
    const old = process.files.find(path);
    if (old && isSameFile(old, source)) throw new Failure(`${quote(path)} would overwrite input; aborting`);
    await insist(quoteIfNeeded(path), () => process.files.write(path, piece));
  }
}
