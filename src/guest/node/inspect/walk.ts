import { proxied } from "../../kernel.ts";
import { INSPECT } from "../shared/symbols.ts";
import { arrange, widthOf } from "./layout.ts";
import { className, isBuiltIn, ownConstructor, type TypeNames, tagOf, title } from "./names.ts";
import { escaped, quoted, showPrimitive } from "./primitives.ts";
import { indented, type ObjectShape, type Printer, type PrintOptions } from "./printer.ts";
import { shapeOf } from "./shapes.ts";

/** With `showHidden`, the members of this many prototypes are printed too. */
const PROTOTYPES_SHOWN = 3;

const isObject = (value: unknown): value is object => Object(value) === value;

/** One call of `inspect`. It follows properties to the depth that is asked for, and notices cycles. */
export class Walk implements Printer {
  readonly options: PrintOptions;
  indent = 0;
  /** The public function, which a custom inspector is given. */
  readonly #inspect: unknown;
  /** The objects that the current value lies in, outermost first. */
  readonly #path: object[] = [];
  /** The number of each object that contains itself. */
  readonly #cycles = new Map<object, number>();
  /** How deep the object lies that was opened last. */
  #lastDepth = 0;

  constructor(options: PrintOptions, inspect: unknown) {
    this.options = options;
    this.#inspect = inspect;
  }

  show(value: unknown, step = 2): string {
    this.indent += step;
    try {
      return isObject(value) ? this.#showObject(value) : showPrimitive(value, this.options, this.indent);
    } finally {
      this.indent -= step;
    }
  }

  showEntry(entry: unknown[]): string {
    const parts = entry.map((part) => this.show(part));
    const shape = { open: "[", close: "]", keys: [] };
    return arrange(shape, parts, this.#lastDepth - this.#path.length, this.options, this.indent + 2);
  }

  showElement(owner: object, key: PropertyKey): string {
    return this.#showSlot(Object.getOwnPropertyDescriptor(owner, key) ?? {}, owner, 2);
  }

  #showProperty(
    owner: object,
    key: PropertyKey,
    { list, readsAccessors }: Partial<ObjectShape>,
    receiver = owner,
  ): string {
    const { stylize, compact, breakLength } = this.options;
    const slot = Object.getOwnPropertyDescriptor(owner, key) ?? { value: Reflect.get(owner, key) };
    const isHanging = compact === true && !list && slot.value !== undefined;
    const text = readsAccessors ? this.#showExport(owner, key) : this.#showSlot(slot, receiver, isHanging ? 3 : 2);
    const gap = isHanging && widthOf(text) > breakLength ? `\n${" ".repeat(this.indent + 3)}` : " ";
    let name: string;
    if (typeof key === "symbol") name = stylize(escaped(key.toString()), "symbol");
    else if (key === "__proto__") name = "['__proto__']";
    else
      name = /^[a-zA-Z_]\w*$/.test(key as string)
        ? stylize(key as string, "name")
        : stylize(quoted(key as string), "string");
    return `${slot.enumerable ? name : `[${name}]`}:${gap}${text}`;
  }

  #showExport(namespace: object, key: PropertyKey): string {
    let value: unknown;
    try {
      value = Reflect.get(namespace, key);
    } catch {
      return this.options.stylize("<uninitialized>", "special");
    }
    return this.show(value);
  }

  #showSlot({ value, get, set }: PropertyDescriptor, receiver: object, step: number): string {
    if (!get && !set) return this.show(value, step);
    const { stylize, getters } = this.options;
    const special = (text: string): string => stylize(text, "special");
    const label = get ? (set ? "Getter/Setter" : "Getter") : "Setter";
    if (!get || (getters !== true && getters !== (set ? "set" : "get"))) return special(`[${label}]`);
    let got: unknown;
    try {
      got = get.call(receiver);
    } catch (error) {
      return `${special(`[${label}:`)} <Inspection threw (${this.show(error)})>${special("]")}`;
    }
    if (isObject(got)) return `${special(`[${label}]`)} ${this.show(got)}`;
    return `${special(`[${label}:`)} ${this.show(got)}${special("]")}`;
  }

  get #depthLeft(): number {
    return (this.options.depth ?? Infinity) - this.#path.length;
  }

  #showObject(given: object): string {
    const { customInspect, depth, showProxy, stylize } = this.options;
    let value = given;
    for (let parts = proxied.get(value); parts; parts = proxied.get(value)) {
      if (parts[0] === null) return stylize("<Revoked Proxy>", "special");
      if (showProxy) return this.#showProxy(given, parts);
      value = parts[0];
    }
    const custom: unknown = customInspect && Reflect.get(value, INSPECT);
    if (typeof custom === "function" && custom !== this.#inspect && ownConstructor(value)?.prototype !== value) {
      const result: unknown = custom.call(
        given,
        depth === null ? null : this.#depthLeft,
        { ...this.options },
        this.#inspect,
      );
      if (typeof result === "string") return indented(result, this.indent);
      if (result !== given) return this.show(result, 0);
    }
    if (this.#path.includes(value)) {
      if (!this.#cycles.has(value)) this.#cycles.set(value, this.#cycles.size + 1);
      return stylize(`[Circular *${this.#cycles.get(value)}]`, "special");
    }
    const names: TypeNames = { kind: this.#kindOf(value), tag: tagOf(value, this.options.showHidden) };
    const shape = shapeOf(value, names, this);
    const inherited = this.options.showHidden && this.#depthLeft >= 0 ? inheritedMembers(value) : [];
    if (!shape.items && shape.keys.length + inherited.length === 0)
      return shape.head ?? `${shape.open}${shape.close ?? "}"}`;
    if (this.#depthLeft >= 0) return this.#open(value, names, shape, inherited);
    if (shape.keepsHead) return stylize(shape.head as string, "regexp");
    const name = title(names, Array.isArray(value) ? "Array" : "Object");
    return stylize(names.kind === null ? name : `[${name}]`, "special");
  }

  #showProxy(proxy: object, parts: unknown[]): string {
    if (this.#depthLeft < 0) return this.options.stylize("Proxy [Array]", "special");
    const items = (): string[] => parts.map((part) => this.show(part));
    return this.#open(proxy, { kind: "Proxy", tag: "" }, { open: "Proxy [", close: "]", keys: [], items }, []);
  }

  #kindOf(value: object): string | null {
    const name = className(value);
    const prototype: object | null = name === undefined ? Object.getPrototypeOf(value) : null;
    if (!prototype) return name ?? null;
    if (this.#depthLeft < 0) return "Object <Complex prototype>";
    const bare = new Walk({ ...this.options, customInspect: false, depth: -1 }, this.#inspect);
    return `Object <${this.#kindOf(prototype) ?? bare.show(prototype, 0)}>`;
  }

  #open(value: object, names: TypeNames, shape: ObjectShape, inherited: [object, PropertyKey][]): string {
    const { options } = this;
    const depth = this.#path.push(value);
    this.#lastDepth = depth;
    let entries: string[];
    try {
      const items = shape.items?.() ?? [];
      const properties = shape.keys.map((key) => this.#showProperty(value, key, shape));
      for (const [owner, key] of inherited) {
        const text = this.#showProperty(owner, key, {}, value);
        properties.push(options.colors ? `\x1b[2m${text}\x1b[22m` : text);
      }
      const order = options.sorted === true ? undefined : options.sorted || undefined;
      entries = [...items, ...(options.sorted ? properties.sort(order) : properties)];
      if (options.sorted && !shape.list) entries.sort(order);
    } catch (error) {
      if (!(error instanceof RangeError) || error.message !== STACK_OVERFLOW) throw error;
      const note = `[${names.kind}: Inspection interrupted prematurely. ${STACK_OVERFLOW}.]`;
      return options.stylize(note, "special");
    } finally {
      this.#path.length = depth - 1;
    }
    const cycle = this.#cycles.get(value);
    const mark = cycle === undefined ? "" : options.stylize(`<ref *${cycle}>`, "special");
    const { head, open = "{" } = shape;
    let marked = shape;
    if (mark && options.compact === true) marked = { ...shape, open: `${mark} ${open}` };
    else if (mark) marked = { ...shape, head: head ? `${mark} ${head}` : mark };
    return arrange(marked, entries, this.#lastDepth - depth, options, this.indent);
  }
}

/** V8 gives this error no code. */
const STACK_OVERFLOW = "Maximum call stack size exceeded";

/** What an object's own classes give it, other than methods. */
function inheritedMembers(value: object): [owner: object, key: PropertyKey][] {
  const members = new Map<PropertyKey, object>();
  let owner: object | null = Object.getPrototypeOf(value);
  for (let count = 0; owner && count < PROTOTYPES_SHOWN && !isBuiltIn(ownConstructor(owner)); count++) {
    for (const key of Reflect.ownKeys(owner)) {
      const isMethod = typeof Object.getOwnPropertyDescriptor(owner, key)?.value === "function";
      if (!isMethod && !Object.hasOwn(value, key) && !members.has(key)) members.set(key, owner);
    }
    owner = Object.getPrototypeOf(owner);
  }
  return Array.from(members, ([key, from]) => [from, key]);
}
