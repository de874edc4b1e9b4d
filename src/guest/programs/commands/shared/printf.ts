import { type Bytes, Failure, refuse, toText } from "../../system.ts";
import { backslashQuoted, readEscapes } from "./escapes.ts";
import { type Conversion, conversionOf, type Exact, formatFloat, formatInteger, longDouble, pad } from "./format.ts";
import { formatLocal } from "./zones.ts";

const PIECE = /((?:\\[^%]?|[^%\\])+)|%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?[hjlLtz]*(?:\(([^)]*)\))?(.?)/gs;
const INTEGER = /^[ \t\n]*([-+]?)(0[xX][\da-fA-F]+|0[0-7]*|\d+)/;
const DECIMAL = /^[ \t\n]*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?)/;

/** The output of `printf`, and its complaints. */
export function printfText(
  [format, ...args]: readonly Bytes[],
  variable: (name: Bytes) => Bytes | undefined,
): { text: Bytes; problems: Bytes[] } {
  if (format === undefined) throw new Failure("usage: printf [-v var] format [arguments]", 2);
  const problems: Bytes[] = [];
  let text = "";
  let used = 0;

  function integer(isSigned = true): bigint {
    const given = args[used++] ?? "";
    if (/^['"]/.test(given)) return BigInt(toText(given).codePointAt(1) ?? 0);
    const [whole = "", sign, digits = "0"] = INTEGER.exec(given) ?? [];
    if (whole !== given) problems.push(`${given}: invalid ${/^0\d/.test(given) ? "octal " : ""}number`);
    const value = BigInt(digits.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
    if (value !== BigInt.asIntN(64, value) && (isSigned || value >> 64n !== 0n))
      refuse(`printf: ${given}, which needs more than 64 bits,`);
    return value;
  }

  function float(): number | Exact {
    const given = args[used] ?? "";
    if (/^['"]|^[-+]?0x/i.test(given)) return Number(integer());
    used++;
    if (/^[-+]?(inf|infinity|nan)$/i.test(given))
      return /nan/i.test(given) ? Number.NaN : given[0] === "-" ? -Infinity : Infinity;
    const [whole = "", decimal = "0"] = DECIMAL.exec(given) ?? [];
    if (whole !== given) problems.push(`${given}: invalid number`);
    return longDouble(decimal);
  }

  /** Says whether to go on. */
  function convert(conversion: Conversion, timeFormat: Bytes | undefined): boolean {
    const { letter, precision } = conversion;
    const add = (bytes: Bytes): void => {
      text += pad(bytes.slice(0, precision), conversion);
    };
    if (letter === "") problems.push("`%': missing format character");
    else if ("diouxX".includes(letter)) text += formatInteger(integer("di".includes(letter)), conversion);
    else if ("eEfFgG".includes(letter)) text += formatFloat(float(), conversion);
    else if (letter === "s") add(args[used++] ?? "");
    else if (letter === "c") add(args[used++]?.charAt(0) || "\0");
    else if (letter === "q") add(backslashQuoted(args[used++] ?? ""));
    else if (letter === "T" && timeFormat !== undefined) {
      const seconds = used < args.length ? Number(integer()) : -1;
      const time = seconds === -1 || seconds === -2 ? Date.now() : seconds * 1000;
      add(formatLocal(timeFormat || "%X", time, variable("TZ")));
    } else if (letter === "b") {
      const { bytes, stops } = readEscapes(args[used++] ?? "", "argument");
      add(bytes);
      return !stops;
    } else if ("aAnQ".includes(letter)) refuse(`printf: %${letter}`);
    else problems.push(`\`${letter}': invalid format character`);
    return /[diouxXeEfFgGscqT]/.test(letter);
  }

  do {
    for (const [whole, plain, flags = "", width, precision, timeFormat, letter = ""] of format.matchAll(PIECE)) {
      if (plain !== undefined || whole === "%%") {
        text += plain === undefined ? "%" : readEscapes(plain, "format").bytes;
        continue;
      }
      const size = Number(width === "*" ? integer() : width);
      const digits = Number(precision === "*" ? integer() : (precision ?? -1));
      if (!convert(conversionOf(flags, size, digits, letter), timeFormat)) return { text, problems };
    }
  } while (used > 0 && used < args.length);
  return { text, problems };
}
