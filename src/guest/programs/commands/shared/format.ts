/** C's `printf` conversions, digit for digit. */

export interface Conversion {
  /** Any of `-+ #0`. */
  flags: string;
  width: number;
  precision: number | undefined;
  letter: string;
}

/** A finite number held exactly, which is how a `long double` keeps the digits that a double would lose. */
export interface Exact {
  negative: boolean;
  numerator: bigint;
  denominator: bigint;
}

/** As a `*` gives them, a negative width pads on the right and a negative precision is none. */
export function conversionOf(flags: string, width: number, precision: number, letter: string): Conversion {
  return {
    flags: width < 0 ? `${flags}-` : flags,
    width: Math.abs(width),
    precision: precision < 0 ? undefined : precision,
    letter,
  };
}

export function pad(text: string, { flags, width }: Pick<Conversion, "flags" | "width">): string {
  return flags.includes("-") ? text.padEnd(width) : text.padStart(width);
}

function signOf(negative: boolean, flags: string): string {
  return negative ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
}

function padNumber(prefix: string, digits: string, conversion: Conversion, mayUseZeros: boolean): string {
  const { flags, width } = conversion;
  const usesZeros = mayUseZeros && flags.includes("0") && !flags.includes("-");
  return pad(prefix + (usesZeros ? digits.padStart(width - prefix.length, "0") : digits), conversion);
}

/** For `d`, `i`, `o`, `u`, `x` and `X`. The last four read a negative value as 64 bits. */
export function formatInteger(value: bigint, conversion: Conversion): string {
  const { flags, precision, letter } = conversion;
  const isSigned = letter === "d" || letter === "i";
  const size = value >= 0n ? value : isSigned ? -value : BigInt.asUintN(64, value);
  const radix = letter === "o" ? 8 : letter === "x" || letter === "X" ? 16 : 10;
  let digits = (size === 0n ? "" : size.toString(radix)).padStart(precision ?? 1, "0");
  let prefix = isSigned ? signOf(value < 0n, flags) : "";
  if (flags.includes("#") && radix === 8 && !digits.startsWith("0")) digits = `0${digits}`;
  if (flags.includes("#") && radix === 16 && size !== 0n) prefix = "0x";
  const text = padNumber(prefix, digits, conversion, precision === undefined);
  return letter === "X" ? text.toUpperCase() : text;
}

/** For `e`, `f`, `g` and their capitals. */
export function formatFloat(value: number | Exact, conversion: Conversion): string {
  const { flags, precision = 6, letter } = conversion;
  let text: string;
  if (typeof value === "number" && !Number.isFinite(value)) {
    text = padNumber(signOf(value < 0, flags), Number.isNaN(value) ? "nan" : "inf", conversion, false);
  } else {
    const exact = typeof value === "number" ? exactOf(value) : value;
    const digits = floatDigits(exact, letter.toLowerCase(), precision, flags.includes("#"));
    text = padNumber(signOf(exact.negative, flags), digits, conversion, true);
  }
  return letter < "a" ? text.toUpperCase() : text;
}

function floatDigits(value: Exact, letter: string, precision: number, keepsPoint: boolean): string {
  const withPoint = (digits: string, decimals: number): string => {
    const padded = digits.padStart(decimals + 1, "0");
    const whole = padded.length - decimals;
    const text = `${padded.slice(0, whole)}.${padded.slice(whole)}`;
    return keepsPoint ? text : text.replace(letter === "g" ? /\.?(?<=\..*)0*$/ : /\.$/, "");
  };
  if (letter === "f") return withPoint(`${scaled(value, precision)}`, precision);
  const decimals = letter === "g" ? Math.max(precision, 1) - 1 : precision;
  const exponent = exponentOf(value, decimals);
  const digits = `${scaled(value, decimals - exponent)}`;
  if (letter === "g" && exponent >= -4 && exponent <= decimals) return withPoint(digits, decimals - exponent);
  return `${withPoint(digits, decimals)}e${exponent < 0 ? "-" : "+"}${`${Math.abs(exponent)}`.padStart(2, "0")}`;
}

/** The power of ten of the first digit, once the value is rounded to `decimals` more. */
function exponentOf(value: Exact, decimals: number): number {
  if (value.numerator === 0n) return 0;
  let exponent = `${value.numerator}`.length - `${value.denominator}`.length - 1;
  while (scaled(value, decimals - exponent) >= 10n ** BigInt(decimals + 1)) exponent++;
  return exponent;
}

function scaled({ numerator, denominator }: Exact, power: number): bigint {
  const factor = 10n ** BigInt(Math.abs(power));
  return power < 0
    ? roundedQuotient(numerator, denominator * factor)
    : roundedQuotient(numerator * factor, denominator);
}

/** A tie goes to the even neighbour. */
function roundedQuotient(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const twice = 2n * (numerator % denominator);
  return twice > denominator || (twice === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function exactOf(value: number): Exact {
  let whole = Math.abs(value);
  let doublings = 0;
  for (; !Number.isInteger(whole); doublings++) whole *= 2;
  return {
    negative: value < 0 || Object.is(value, -0),
    numerator: BigInt(whole),
    denominator: 1n << BigInt(doublings),
  };
}

/** Reads a decimal, such as `-1.5e3`, into the 64 binary digits of x86's `long double`. */
export function longDouble(decimal: string): Exact {
  const [, sign, whole = "", fraction = "", exponent = "0"] = /^([-+]?)(\d*)\.?(\d*)(?:e(.+))?$/i.exec(decimal) ?? [];
  const power = Number(exponent) - fraction.length;
  return roundToLongDouble({
    negative: sign === "-",
    numerator: BigInt(whole + fraction) * 10n ** BigInt(Math.max(power, 0)),
    denominator: 10n ** BigInt(Math.max(-power, 0)),
  });
}

export function roundToLongDouble({ negative, numerator, denominator }: Exact): Exact {
  const shiftedBy = (shift: number): [bigint, bigint] => [
    1n << BigInt(Math.max(shift, 0)),
    1n << BigInt(Math.max(-shift, 0)),
  ];
  const shift = 64 - (numerator.toString(2).length - denominator.toString(2).length);
  let [up, down] = shiftedBy(shift);
  if ((numerator * up) / (denominator * down) >= 1n << 64n) [up, down] = shiftedBy(shift - 1);
  return {
    negative,
    numerator: roundedQuotient(numerator * up, denominator * down) * down,
    denominator: up,
  };
}
