import { isBuiltIn, ownConstructor } from "./names.ts";
import { numberText } from "./primitives.ts";
import type { PrintOptions } from "./printer.ts";

/** The placeholders of `util.format`. */

type Show = (value: unknown, options?: Partial<PrintOptions>) => string;

/** Whether a script, or a class that is not the language's own, says how the object becomes a string. */
function hasOwnWording(value: object): boolean {
  for (let link: object | null = value; link; link = Object.getPrototypeOf(link)) {
    const words = (key: PropertyKey): boolean =>
      Object.hasOwn(link as object, key) && typeof Reflect.get(value, key) === "function";
    if (words("toString") || words(Symbol.toPrimitive)) return link === value || !isBuiltIn(ownConstructor(link));
  }
  return false;
}

function asJson(value: unknown): string {
  try {
    return `${JSON.stringify(value)}`;
  } catch (error) {
    // V8 gives this error no code.
    if (error instanceof TypeError && error.message.startsWith("Converting circular structure")) return "[Circular]";
    throw error;
  }
}

function fill(letter: string, value: unknown, options: Partial<PrintOptions>, show: Show): string {
  if (letter === "c") return "";
  if (letter === "j") return asJson(value);
  if (letter === "O") return show(value);
  if (letter === "o") return show(value, { showHidden: true, showProxy: true, depth: 4 });
  if (letter === "s") {
    if (typeof value === "number" || typeof value === "bigint") return numberText(value, options);
    if (typeof value !== "object" || value === null || hasOwnWording(value)) return String(value);
    return show(value, { depth: 0, colors: false, compact: 3 });
  }
  if (typeof value === "symbol") return "NaN";
  if (letter === "f") return numberText(Number.parseFloat(value as string), options);
  if (typeof value === "bigint") return numberText(value, options);
  // biome-ignore lint/correctness/useParseIntRadix: as in Node, "0x10" is sixteen
  return numberText(letter === "d" ? Number(value) : Number.parseInt(value as string), options);
}

export function formatArguments(args: unknown[], options: Partial<PrintOptions>, show: Show): string {
  const parts: string[] = [];
  let used = 0;
  if (typeof args[0] === "string" && args.length > 1) {
    used = 1;
    const filled = args[0].replace(/%[sdifjoOc%]/g, (placeholder) => {
      if (placeholder === "%%") return "%";
      return used < args.length ? fill(placeholder.charAt(1), args[used++], options, show) : placeholder;
    });
    parts.push(filled);
  }
  for (const value of args.slice(used)) parts.push(typeof value === "string" ? value : show(value));
  return parts.join(" ");
}
