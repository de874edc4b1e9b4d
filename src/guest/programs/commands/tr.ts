import { type Bytes, Failure, fromArray, type Process, parseOptions, quoteValue } from "../system.ts";
import { C_ESCAPES } from "./shared/escapes.ts";
import { copyStream, expectOperands, usageError } from "./shared/operands.ts";

const OPTIONS = {
  complement: "-c -C --complement",
  remove: "-d --delete",
  squeeze: "-s --squeeze-repeats",
  truncate: "-t --truncate-set1",
} as const;

const ALL = String.fromCharCode(...Array(256).keys());
const CLASSES: Record<string, RegExp> = {
  alnum: /[\dA-Za-z]/g,
  alpha: /[A-Za-z]/g,
  blank: /[\t ]/g,
  cntrl: /[^ -~\x80-\xff]/g,
  digit: /\d/g,
  graph: /[!-~]/g,
  lower: /[a-z]/g,
  print: /[ -~]/g,
  punct: /[!-/:-@[-`{-~]/g,
  space: /[\t-\r ]/g,
  upper: /[A-Z]/g,
  xdigit: /[\dA-Fa-f]/g,
};
const BYTE = String.raw`(\\(?:[0-3][0-7]{2}|[0-7]{1,2}|.)|.)`;
const ITEM = new RegExp(String.raw`\[:(\w+):\]|\[=${BYTE}=\]|\[${BYTE}\*(\d*)\]|${BYTE}(?:-${BYTE})?`, "gs");
/** Stands for `[c*]` until the set's length is known. */
const FILL = "\u0100";

function byteOf(text: Bytes): Bytes {
  const rest = text.slice(1) || text;
  if (text.length === 1) return text;
  return /^[0-7]/.test(rest) ? String.fromCharCode(Number.parseInt(rest, 8)) : (C_ESCAPES[rest] ?? rest);
}

/** `length` is what a `[c*]` fills the set to. Without one, the set may have none. */
function expandSet(set: Bytes, length?: number): Bytes {
  let filler = "";
  const bytes = set.replace(
    ITEM,
    (_, name?: string, equal?: Bytes, repeated?: Bytes, times = "", low = "", high = low) => {
      if (name !== undefined) {
        if (!Object.hasOwn(CLASSES, name)) throw new Failure(`invalid character class ${quoteValue(name)}`);
        return ALL.match(CLASSES[name] as RegExp)?.join("") ?? "";
      }
      if (equal !== undefined) return byteOf(equal);
      if (repeated !== undefined) {
        if (Number(times)) return byteOf(repeated).repeat(Number.parseInt(times, times[0] === "0" ? 8 : 10));
        if (length === undefined) throw new Failure("the [c*] repeat construct may not appear in string1");
        if (filler) throw new Failure("only one [c*] repeat construct may appear in string2");
        filler = byteOf(repeated);
        return FILL;
      }
      const range = ALL.slice(byteOf(low).charCodeAt(0), byteOf(high).charCodeAt(0) + 1);
      if (range === "")
        throw new Failure(`range-endpoints of '${low}-${high}' are in reverse collating sequence order`);
      return range;
    },
  );
  return bytes.replace(FILL, () => filler.repeat(Math.max(0, Number(length) - bytes.length + 1)));
}

/** Where each class of a case starts in a set. */
const caseStarts = (set = ""): number[] =>
  Array.from(set.matchAll(/\[:(lower|upper):\]/g), ({ index }) => expandSet(set.slice(0, index), 0).length);

const classOf = (set: Bytes): string => `[${set.replace(/[\\\]^-]/g, "\\$&")}]`;

export async function tr(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS, { inOrder: true });
  const [first, second] = operands;
  if (first !== undefined && second === undefined && !options.remove === !options.squeeze) {
    const when = options.remove ? "both deleting and squeezing repeats" : "translating";
    throw usageError(process, `missing operand after ${quoteValue(first)}\nTwo strings must be given when ${when}.`);
  }
  if (second !== undefined && options.remove && !options.squeeze) {
    const reason = "Only one string may be given when deleting without squeezing repeats.";
    throw usageError(process, `extra operand ${quoteValue(second)}\n${reason}`);
  }
  expectOperands(process, operands, 1, 2);
  const listed = expandSet(first ?? "");
  const from = options.complement ? ALL.replace(new RegExp(classOf(listed), "g"), "") : listed;
  const to = second === undefined ? undefined : expandSet(second, from.length);
  const table = Uint8Array.from(ALL, (_, code) => code);
  const translates = to !== undefined && !options.remove;
  if (translates) {
    if (/\[:(?!lower|upper)\w+:\]/.test(second ?? "")) {
      throw new Failure(
        "when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'",
      );
    }
    if (!options.complement && caseStarts(second).some((at) => at <= from.length && !caseStarts(first).includes(at))) {
      throw new Failure("misaligned [:upper:] and/or [:lower:] construct");
    }
    if (from && !to && !options.truncate) throw new Failure("when not truncating set1, string2 must be non-empty");
    for (let index = 0; index < (options.truncate ? Math.min(to.length, from.length) : from.length); index++) {
      table[from.charCodeAt(index)] = to.charCodeAt(Math.min(index, to.length - 1));
    }
  }
  const removed = new RegExp(`${classOf(from)}+`, "g");
  const repeated = new RegExp(`(${classOf(to ?? from)})\\1+`, "g");
  let last = "";
  await copyStream(process.stdin, process, (chunk) => {
    const changed = translates ? translate(chunk, table) : options.remove ? chunk.replace(removed, "") : chunk;
    if (!options.squeeze) return changed;
    const squeezed = (last + changed).replace(repeated, "$1").slice(last.length);
    last = squeezed.at(-1) ?? last;
    return squeezed;
  });
}

function translate(chunk: Bytes, table: Uint8Array): Bytes {
  const bytes = new Uint8Array(chunk.length);
  for (let at = 0; at < chunk.length; at++) bytes[at] = table[chunk.charCodeAt(at)] as number;
  return fromArray(bytes);
}
