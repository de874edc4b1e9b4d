import { type Bytes, compareBytes, Failure, quoteValue } from "../../system.ts";
import { UNITS } from "../shared/sizes.ts";
import { MONTHS } from "../shared/strftime.ts";
import { compareVersions } from "../shared/versions.ts";

/** A line's key is worked out once, as a string whose order is the one wanted. */
export interface Key {
  of(line: Bytes): string;
  compare(a: string, b: string): number;
}

const NUMBER = /^[ \t]*(-?)0*(\d*)(?:\.(\d*))?(.?)/;
const FLOAT = /^[ \t]*([-+]?)(?:(0x[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)|(inf)|nan)/i;
const MONTH_NAMES = MONTHS.map((month) => month.slice(0, 3).toUpperCase());

export const upperCase = (bytes: Bytes): Bytes => bytes.replace(/[a-z]+/g, (run) => run.toUpperCase());

/** Exact for any number of digits: the unit, the sign and length, and then the digits. */
function numberKey(text: Bytes, hasUnit: boolean): string {
  const [, minus, whole = "", fraction = "", unit = ""] = NUMBER.exec(text) ?? [];
  const digits = whole + fraction.replace(/0+$/, "");
  const sign = digits === "" ? 0 : minus ? -1 : 1;
  const power = hasUnit && unit ? UNITS.indexOf(unit === "k" ? "K" : unit) + 1 : 0;
  const start = String.fromCharCode(16 + sign * (power + 1), 0x8000 + sign * Math.min(whole.length, 0x7fff));
  return start + (sign < 0 ? `${digits.replace(/\d/g, (digit) => `${9 - Number(digit)}`)}~` : digits);
}

function floatKey(text: Bytes): string {
  const [found, sign, digits, infinite] = FLOAT.exec(text) ?? [];
  if (digits === undefined && !infinite) return found ? "1" : "0";
  const view = new DataView(new ArrayBuffer(8));
  const size = infinite ? Infinity : Number(digits);
  view.setFloat64(0, size);
  return `2${(2n ** 65n + 2n ** 64n + (sign === "-" ? -1n : 1n) * view.getBigUint64(0)).toString(16)}`;
}

function randomKeys(): (text: Bytes) => string {
  const keys = new Map<Bytes, string>();
  return (text) => keys.get(text) ?? (keys.set(text, `${Math.random()}`).get(text) as string);
}

/** `letters` are the ordering options, such as `nr`. */
function keyOf(letters: string, cut = (line: Bytes) => line): Key {
  const kinds = [..."ghMnRV"].filter((letter) => letters.includes(letter));
  if (kinds.length > 1) throw new Failure(`options '-${kinds.join("")}' are incompatible`, 2);
  const filter = /[di]/.exec(letters)?.[0];
  if (filter && /[ghMn]/.test(letters)) throw new Failure(`options '-${filter}${kinds[0]}' are incompatible`, 2);
  const conversions: Record<string, (text: Bytes) => string> = {
    d: (text) => text.replace(/[^A-Za-z\d \t]/g, ""),
    i: (text) => (letters.includes("d") ? text : text.replace(/[^ -~]/g, "")),
    f: upperCase,
    g: floatKey,
    h: (text) => numberKey(text, true),
    n: (text) => numberKey(text, false),
    M: (text) => String.fromCharCode(MONTH_NAMES.indexOf(upperCase(text.replace(/^[ \t]+/, "").slice(0, 3))) + 1),
    R: randomKeys(),
  };
  const steps = Object.entries(conversions).flatMap(([letter, step]) => (letters.includes(letter) ? step : []));
  const compare = letters.includes("V") ? compareVersions : compareBytes;
  return {
    of: (line) => steps.reduce((text, step) => step(text), cut(line)),
    compare: letters.includes("r") ? (a, b) => compare(b, a) : compare,
  };
}

function skip(line: Bytes, start: number, blanks: boolean): number {
  let at = start;
  while (at < line.length && (line[at] === " " || line[at] === "\t" || line[at] === "\n") === blanks) at++;
  return at;
}

/** Where the first `count` fields end. Without a separator, a field starts with the blanks before it. */
function fieldsEnd(line: Bytes, count: number, separator: Bytes | undefined): number {
  let at = 0;
  for (let field = 0; field < count && at < line.length; field++) {
    at = separator ? line.indexOf(separator, field ? at + 1 : 0) : skip(line, skip(line, at, true), false);
    if (at < 0) return line.length;
  }
  return at;
}

/** Reads the value of `-k`. A key with no options of its own takes the `shared` ones. */
export function parseKey(text: Bytes, shared: string, separator: Bytes | undefined): Key {
  const parts = /^(\d+)(?:\.(\d+))?([bdfghiMnRrV]*)(?:,(\d+)(?:\.(\d+))?([bdfghiMnRrV]*))?$/.exec(text);
  const invalid = (why: string): Failure => new Failure(`${why}: invalid field specification ${quoteValue(text)}`, 2);
  if (!parts) throw invalid("stray character in field spec");
  const [, first, firstColumn = 1, own = "", last, lastColumn = 0, ownAtEnd = ""] = parts;
  if (Number(first) === 0 || Number(last) === 0) throw invalid("field number is zero");
  if (Number(firstColumn) === 0) throw invalid("character offset is zero");
  const [atStart, atEnd] = own || ownAtEnd ? [own, ownAtEnd] : [shared, shared];

  function place(line: Bytes, field: number, offset: number, letters: string): number {
    const start = fieldsEnd(line, field - 1, separator) + (separator && field > 1 ? 1 : 0);
    return (letters.includes("b") ? skip(line, start, true) : start) + offset;
  }

  function endOf(line: Bytes): number {
    if (last === undefined) return line.length;
    return Number(lastColumn) ? place(line, +last, Number(lastColumn), atEnd) : fieldsEnd(line, +last, separator);
  }

  return keyOf(atStart + atEnd, (line) =>
    line.slice(place(line, Number(first), Number(firstColumn) - 1, atStart), endOf(line)),
  );
}
