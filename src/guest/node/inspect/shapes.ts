import { load } from "../../kernel.ts";
import { isIndex, nonIndexKeys } from "../shared/keys.ts";
import type { Fn } from "../shared/types.ts";
import { errorShape } from "./errors.ts";
import { arrayItems, bufferItems, limited } from "./items.ts";
import { preview } from "./iterators.ts";
import { extraTag, type TypeNames, title } from "./names.ts";
import { showPrimitive } from "./primitives.ts";
import type { ObjectShape, Printer } from "./printer.ts";

/** How each kind of object prints. */

const types = (): typeof import("node:util/types") => load("node/util.types");
const BOXES = { Number, String, Boolean, BigInt, Symbol };
const TYPED_ARRAY = Object.getPrototypeOf(Int8Array.prototype) as Int8Array;
const TYPED_FIELDS = ["BYTES_PER_ELEMENT", "length", "byteLength", "byteOffset", "buffer"];

function keysOf(value: object, showHidden: boolean): PropertyKey[] {
  if (showHidden) return Reflect.ownKeys(value);
  const symbols = Object.getOwnPropertySymbols(value);
  return symbols.length === 0 ? Object.keys(value) : [...Object.keys(value), ...enumerable(value, symbols)];
}

function enumerable(value: object, keys: PropertyKey[]): PropertyKey[] {
  return keys.filter((key) => Object.prototype.propertyIsEnumerable.call(value, key));
}

function listShape(list: ArrayLike<unknown>, name: string, items: () => string[], printer: Printer): ObjectShape {
  const { showHidden, stylize } = printer.options;
  const found = nonIndexKeys(list);
  const keys = showHidden ? (found ?? []) : enumerable(list, found ?? []);
  const isEmpty = 0 in list ? false : !list.length && !showHidden;
  // The note joins the last entry, so the items keep their columns.
  const noted = (entries: string[]): string[] =>
    found ? entries : entries.with(-1, `${entries.at(-1)} ${stylize("<other properties unknown>", "special")}`);
  const shown = isEmpty ? undefined : (): string[] => noted(items());
  return { open: name ? `${name} [` : "[", close: "]", keys, items: shown, list };
}

function typedArrayShape(list: Int8Array, names: TypeNames, printer: Printer): ObjectShape {
  const [builtIn, length] = [
    Reflect.get(TYPED_ARRAY, Symbol.toStringTag, list),
    Reflect.get(TYPED_ARRAY, "length", list),
  ];
  const field = (key: string): string => {
    const text = key === "buffer" ? `ArrayBuffer { [byteLength]: ${printer.show(list.buffer.byteLength)} }` : undefined;
    return `[${key}]: ${text ?? printer.show(Reflect.get(list, key))}`;
  };
  const items = (): string[] => [
    ...limited(TYPED_ARRAY.values.call(list), length, printer, (item) => printer.show(item)),
    ...(printer.options.showHidden ? TYPED_FIELDS.map(field) : []),
  ];
  return listShape(list, title(names, builtIn, length), items, printer);
}

function functionHead(value: Fn, names: TypeNames): string {
  const { kind } = names;
  const source = Function.prototype.toString.call(value);
  if (/^class\b(?!\s*\()/.test(source) && source.endsWith("}")) {
    const name = (Object.hasOwn(value, "name") && value.name) || "(anonymous)";
    const parent = kind === null ? "[null prototype]" : Object.getPrototypeOf(value).name;
    const own = kind === null || kind === "Function" ? "" : ` [${kind}]`;
    return `[class ${String(name)}${own}${extraTag(names)}${parent ? ` extends ${parent}` : ""}]`;
  }
  const builtIn = /^(Async)?(Generator)?Function$/.test(names.tag) ? names.tag : "Function";
  const name = value.name === "" ? " (anonymous)" : `: ${String(value.name)}`;
  const own = kind === null || kind === builtIn ? "" : ` ${kind}`;
  return `[${builtIn}${kind === null ? " (null prototype)" : ""}${name}]${own}${extraTag(names)}`;
}

function collectionShape(
  value: Map<unknown, unknown>,
  names: TypeNames,
  keys: PropertyKey[],
  printer: Printer,
): ObjectShape {
  const Kind = (types().isMap(value) ? Map : Set) as MapConstructor;
  const size = Reflect.get(Kind.prototype, "size", value);
  const show = ([key, item]: [unknown, unknown]): string =>
    Kind === Map ? `${printer.show(key)} => ${printer.show(item)}` : printer.show(item);
  const items = (): string[] => limited(Kind.prototype.entries.call(value), size, printer, show);
  return { open: `${title(names, Kind.name, size)} {`, keys, items: size === 0 ? undefined : items };
}

function iteratorShape(
  value: Iterator<unknown>,
  { tag }: TypeNames,
  keys: PropertyKey[],
  printer: Printer,
): ObjectShape {
  const { items, areEntries } = preview(value) ?? {};
  const showEntry = (entry: unknown): string => printer.showEntry(entry as unknown[]);
  return {
    open: `[${areEntries ? tag.replace("Iterator", "Entries") : tag}] {`,
    keys,
    items: () =>
      items
        ? limited(items, items.length, printer, areEntries ? showEntry : (item) => printer.show(item))
        : unknown(printer),
  };
}

function unknown({ options }: Printer): string[] {
  return [options.stylize("<items unknown>", "special")];
}

function promiseContent(promise: object, printer: Printer): string {
  const { stylize } = printer.options;
  const state = load("kernel/promises").stateOf(promise) ?? "state unknown";
  if (typeof state === "string") return stylize(`<${state}>`, "special");
  const shown = printer.show(state.value);
  return state.isRejected ? `${stylize("<rejected>", "special")} ${shown}` : shown;
}

function boxShape(value: object, names: TypeNames, keys: PropertyKey[], { options }: Printer): ObjectShape | undefined {
  for (const [builtIn, { prototype }] of Object.entries(BOXES)) {
    if (!types()[`is${builtIn as "Number"}Object`](value)) continue;
    const inner: unknown = (prototype as object).valueOf.call(value);
    const own = names.kind === builtIn ? "" : ` (${names.kind ?? "null prototype"})`;
    const text = `[${builtIn}${own}: ${showPrimitive(inner, { ...options, stylize: String }, 0)}]${extraTag(names)}`;
    const others =
      typeof inner === "string" ? keys.filter((key) => !isIndex(key) || Number(key) >= inner.length) : keys;
    return { head: others.length > 0 ? text : options.stylize(text, typeof inner), keys: others };
  }
  return undefined;
}

/** For the kinds that keep their content where properties do not show it. */
function builtInShape(value: object, names: TypeNames, keys: PropertyKey[], printer: Printer): ObjectShape | undefined {
  const is = types();
  const { stylize } = printer.options;
  const holding = (builtIn: string, items: () => string[], fields: string[] = []): ObjectShape => ({
    open: `${title(names, builtIn)} {`,
    keys: [...fields, ...keys],
    items,
  });
  const standing = (builtIn: string, text: string): ObjectShape => {
    const head = title(names, builtIn) === builtIn ? text : `${title(names, builtIn)} ${text}`;
    const keepsHead = builtIn === "RegExp";
    return { head: keys.length > 0 ? head : stylize(head, builtIn.toLowerCase()), keys, keepsHead };
  };
  if (value instanceof Error || is.isNativeError(value)) return errorShape(value, names, keys, printer);
  if ((is.isMap(value) || is.isSet(value)) && (names.kind === null || Symbol.iterator in value)) {
    return collectionShape(value as Map<unknown, unknown>, names, keys, printer);
  }
  if (is.isMapIterator(value) || is.isSetIterator(value)) return iteratorShape(value as never, names, keys, printer);
  if (is.isDate(value)) {
    const date = new Date(Date.prototype.getTime.call(value));
    return standing("Date", date.toJSON() ?? "Invalid Date");
  }
  if (is.isRegExp(value))
    return standing("RegExp", RegExp.prototype.toString.call(names.kind ? value : new RegExp(value)));
  if (is.isArrayBuffer(value)) return holding("ArrayBuffer", () => bufferItems(value, printer), ["byteLength"]);
  if (is.isDataView(value)) return holding("DataView", () => [], ["byteLength", "byteOffset", "buffer"]);
  if (is.isPromise(value)) return holding("Promise", () => [promiseContent(value, printer)]);
  if (is.isWeakMap(value)) return holding("WeakMap", () => unknown(printer));
  if (is.isWeakSet(value)) return holding("WeakSet", () => unknown(printer));
  if (is.isModuleNamespaceObject(value)) return { ...holding("Module", () => []), readsAccessors: true };
  return boxShape(value, names, keys, printer);
}

export function shapeOf(value: object, names: TypeNames, printer: Printer): ObjectShape {
  const isList = names.kind === null || Symbol.iterator in value;
  if (isList && Array.isArray(value)) {
    const name = names.kind === "Array" && names.tag === "" ? "" : title(names, "Array", value.length);
    return listShape(value, name, () => arrayItems(value, printer), printer);
  }
  if (isList && ArrayBuffer.isView(value) && types().isTypedArray(value)) {
    return typedArrayShape(value as Int8Array, names, printer);
  }
  const keys = keysOf(value, printer.options.showHidden);
  if (typeof value === "function") {
    const head = functionHead(value as Fn, names);
    return { head: keys.length > 0 ? head : printer.options.stylize(head, "special"), keys };
  }
  if (names.kind !== "Object" || names.tag) {
    return builtInShape(value, names, keys, printer) ?? { open: `${title(names, "Object")} {`, keys };
  }
  if (isList && types().isArgumentsObject(value)) return { open: "[Arguments] {", keys };
  return { open: "{", keys };
}
