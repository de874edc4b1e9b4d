import type { InspectOptions } from "node:util";
import { checkObject } from "../shared/checks.ts";
import { withLazy } from "../shared/lazy.ts";
import { INSPECT } from "../shared/symbols.ts";
import { makeColors, styles } from "./colors.ts";
import { formatArguments } from "./format.ts";
import type { PrintOptions } from "./printer.ts";
import { Walk } from "./walk.ts";

/** `util.inspect` and `util.format`, to the letter of Node's output. */

export { preview } from "./iterators.ts";
export { widthOf } from "./layout.ts";

const defaults: Omit<PrintOptions, "stylize"> = Object.seal({
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10_000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
});

const plain = (text: string): string => text;

function colored(text: string, style: string): string {
  const codes = statics.colors[statics.styles[style] as string];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

/** Before it took options, it took `showHidden`, `depth` and `colors` in a row. */
export function inspect(value: unknown, given?: InspectOptions | boolean, ...older: [number?, boolean?]): string {
  const [depth = defaults.depth, colors = defaults.colors] = older;
  const chosen = typeof given === "boolean" ? { showHidden: given } : given;
  const options = { stylize: plain, ...defaults, depth, colors, ...chosen } as PrintOptions;
  if (options.colors) options.stylize = colored;
  options.maxArrayLength ??= Infinity;
  options.maxStringLength ??= Infinity;
  return new Walk(options, inspect).show(value, 0);
}

Object.defineProperty(Object.assign(inspect, { custom: INSPECT }), "defaultOptions", {
  get: () => defaults,
  set(options: unknown): void {
    checkObject(options, "options");
    Object.assign(defaults, options);
  },
});

export const statics = Object.assign(withLazy(inspect, { colors: makeColors }), { styles });

export function formatWithOptions(options: InspectOptions, ...args: unknown[]): string {
  checkObject(options, "inspectOptions");
  const numericSeparator = options.numericSeparator ?? defaults.numericSeparator;
  return formatArguments(args, { numericSeparator }, (value, own) => inspect(value, { ...options, ...own }));
}

export function format(...args: unknown[]): string {
  return formatWithOptions({}, ...args);
}
