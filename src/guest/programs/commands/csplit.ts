import { linesOf } from "../../../util/lines.ts";
import { type Bytes, Failure, fail, type Process, parseOptions, quoteValue, refuse, toText } from "../system.ts";
import { compile } from "./regex.ts";
import { expectOperands, readInput } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

const OPTIONS = {
  prefix: "-f --prefix=",
  suffix: "-b --suffix-format=",
  digits: "-n --digits=",
  keep: "-k --keep-files",
  quiet: "-s -q --quiet --silent",
  noEmpty: "-z --elide-empty-files",
} as const;

/** The pieces, and the fault that ended them early if there was one. */
function cut(lines: Bytes[], patterns: Bytes[]): [pieces: Bytes[], fault?: Bytes] {
  const pieces: Bytes[] = [];
  let [start, searched] = [0, 0];
  const withRest = (): Bytes[] => [...pieces, lines.slice(start).join("")];
  for (let pattern = patterns.shift(); pattern !== undefined; pattern = patterns.shift()) {
    const [, mark, source = "", offset = "0"] = /^([/%])(.*)\1([-+]?\d+)?$/s.exec(pattern) ?? [];
    if (!mark && !/^[1-9]\d*$/.test(pattern)) throw new Failure(`${quoteValue(pattern)}: invalid pattern`);
    const [, times = "0"] = /^\{(\d+|\*)\}$/.exec(patterns[0] ?? "") ?? [];
    if (patterns[0] === `{${times}}`) patterns.shift();
    const invalid = (message: string): never => fail(`${quoteValue(pattern)}: invalid regular expression: ${message}`);
    const regex = mark ? compile(toText(source), { syntax: "basic" }, invalid) : undefined;
    for (let round = 0; times === "*" || round <= Number(times); round++) {
      const fault = (what: string): Bytes =>
        `${quoteValue(pattern)}: ${what}${round > 0 ? ` on repetition ${round}` : ""}`;
      let at = regex ? searched : Number(pattern) * (round + 1) - 1;
      while (regex && at < lines.length && !regex.test(toText((lines[at] as Bytes).replace(/\n$/, "")))) at++;
      if (regex && at >= lines.length) {
        return [mark === "%" ? pieces : withRest(), times === "*" ? undefined : fault("match not found")];
      }
      const end = at + Number(offset);
      if (end < start || end > lines.length - (regex ? 0 : 1)) return [withRest(), fault("line number out of range")];
      if (mark !== "%") pieces.push(lines.slice(start, end).join(""));
      [start, searched] = [end, regex ? Math.max(at, end) + 1 : end];
    }
  }
  return [withRest()];
}

export async function csplit(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  expectOperands(process, operands, 2);
  const suffix = options.suffix ?? `%0${parseSize(options.digits ?? "2", "invalid number")}d`;
  const [, before = "", digits, after = ""] =
    /^([^%]*)%(0\d{1,2})?d([^%]*)$/.exec(suffix) ?? refuse(`csplit: the suffix ${suffix}`);
  const [all, fault] = cut(linesOf(await readInput(process, operands[0] as Bytes)), operands.slice(1));
  if (fault) process.fail(fault);
  for (const [n, piece] of all.filter((each) => each || !options.noEmpty).entries()) {
    const name = `${options.prefix ?? "xx"}${before}${String(n).padStart(Number(digits ?? 0), "0")}${after}`;
    if (!fault || options.keep) await process.files.write(name, piece);
    if (!options.quiet) await process.stdout.write(`${piece.length}\n`);
  }
}
