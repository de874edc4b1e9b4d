import { type Bytes, Failure, type Process, parseOptions, quoteValue, refuse } from "../system.ts";
import { conversionOf, type Exact, formatFloat, roundToLongDouble } from "./shared/format.ts";
import { expectOperands, usageError } from "./shared/operands.ts";

const OPTIONS = { format: "-f --format=", separator: "-s --separator=", equalWidth: "-w --equal-width" } as const;
const BATCH_BYTES = 8192;

/** `digits` divided by ten to the power of `places`. */
interface Decimal {
  digits: bigint;
  places: number;
  wholeWidth: number;
}

function parseDecimal(process: Process, text: Bytes): Decimal {
  if (/^[-+]?(inf|0x)/i.test(text)) refuse(`seq: the number ${text}`);
  const [found, sign = "", whole = "", fraction = "", exponent = "0"] =
    /^ *\+?(-?)(?=\.?\d)(\d*)\.?(\d*)(?:e([-+]?\d{1,3}))?$/i.exec(text) ?? [];
  if (!found) throw usageError(process, `invalid floating point argument: ${quoteValue(text)}`);
  const places = fraction.length - Number(exponent);
  const digits = BigInt(sign + whole + fraction) * 10n ** BigInt(Math.max(0, -places));
  return {
    digits,
    places: Math.max(0, places),
    wholeWidth: sign.length + Math.max(1, whole.length + Number(exponent)),
  };
}

type Fraction = [numerator: bigint, denominator: bigint];

function exactOf([numerator, denominator]: Fraction): Exact {
  return { negative: numerator < 0n, numerator: numerator < 0n ? -numerator : numerator, denominator };
}

function rounded(value: Fraction): Fraction {
  const { negative, numerator, denominator } = roundToLongDouble(exactOf(value));
  return [negative ? -numerator : numerator, denominator];
}

/** `first + count * step`, as `long double`s give it. */
function inBinary(first: Fraction, step: Fraction, count: bigint): Fraction {
  const [[a, b], [c, d]] = [rounded(first), rounded(step)];
  const [e, f] = rounded([c * count, d]);
  return rounded([a * f + e * b, b * f]);
}

export async function seq(process: Process): Promise<void> {
  // A negative number ends the options.
  const negative = process.args.findIndex(
    (arg, index, all) => /^-[\d.]/.test(arg) && !/^-[fs-]$/.test(all[index - 1] ?? ""),
  );
  const head = negative < 0 ? process.args : process.args.slice(0, negative);
  const { options, operands } = parseOptions({ name: "seq", args: head }, OPTIONS, { inOrder: true });
  operands.push(...process.args.slice(head.length));
  expectOperands(process, operands, 1, 3);
  const texts = [operands.length > 1 ? operands[0] : "1", operands.length > 2 ? operands[1] : "1", operands.at(-1)];
  const numbers = texts.map((text = "") => parseDecimal(process, text));
  const [from, by, to] = numbers as [Decimal, Decimal, Decimal];
  const scale = Math.max(from.places, by.places, to.places);
  const [first = 0n, step = 0n, last = 0n] = numbers.map(
    ({ digits, places }) => digits * 10n ** BigInt(scale - places),
  );
  if (step === 0n) throw usageError(process, `invalid Zero increment value: ${quoteValue(texts[1] ?? "")}`);
  const precision = Math.max(from.places, by.places);
  const width = options.equalWidth ? Math.max(from.wholeWidth, to.wholeWidth) + (precision && precision + 1) : 0;
  const format = options.format ?? `%0${width}.${precision}f`;
  const [, before = "", flags = "", size, digits, letter, after = ""] =
    /^((?:[^%]|%%)*)%([-+ #0]*)(\d*)(?:\.(\d*))?L?([efgEFG])((?:[^%]|%%)*)$/.exec(format) ?? [];
  if (!letter)
    throw new Failure(
      `format ${quoteValue(format)} has ${/%[^%]/.test(format) ? `unknown %${/%[-+ #\d.]*(.)/.exec(format)?.[1]}` : "no %"} directive`,
    );
  const conversion = conversionOf(flags, Number(size), Number(digits ?? -1), letter);
  const [prefix, suffix] = [before.replaceAll("%%", "%"), after.replaceAll("%%", "%")];
  const isPlain = options.format === undefined && scale === 0 && width === 0;
  const denominator = 10n ** BigInt(scale);
  // Where a format drops digits, the errors of GNU's binary arithmetic decide which way a half is rounded.
  const dropsDigits = scale > 0 && options.format !== undefined;
  const exactAt = (value: bigint): Exact =>
    exactOf(
      dropsDigits ? inBinary([first, denominator], [step, denominator], (value - first) / step) : [value, denominator],
    );
  let [batch, separator] = ["", ""];
  for (let value = first; step > 0n ? value <= last : value >= last; value += step) {
    batch += separator + (isPlain ? value : prefix + formatFloat(exactAt(value), conversion) + suffix);
    separator = options.separator ?? "\n";
    if (batch.length < BATCH_BYTES) continue;
    await process.stdout.write(batch);
    batch = "";
  }
  if (step > 0n ? first <= last : first >= last) await process.stdout.write(`${batch}\n`);
}

export async function yes(process: Process): Promise<void> {
  const { operands } = parseOptions(process, {});
  const line = `${operands.length > 0 ? operands.join(" ") : "y"}\n`;
  const batch = line.repeat(Math.ceil(BATCH_BYTES / line.length));
  for (;;) {
    await process.stdout.write(batch);
    // Only a pipe makes its writer wait, and `timeout` needs a turn to end this.
    if (process.stdout.channel.kind !== "pipe") await process.sleep(0);
  }
}
