import { INSPECT } from "./symbols.ts";

type Inspect = (value: unknown, options: object) => string;

/** Gives a class of the web platform its tag, and has it print its `fields`, which are getters. */
export function describeClass(Kind: { name: string; prototype: object }, ...fields: string[]): void {
  Object.defineProperty(Kind.prototype, Symbol.toStringTag, { value: Kind.name, configurable: true });
  if (fields.length === 0) return;
  function show(this: object, depth: number, options: object, inspect: Inspect): unknown {
    if (depth < 0) return `[${this.constructor.name}]`;
    const values = Object.fromEntries(fields.map((field) => [field, Reflect.get(this, field)]));
    return `${this.constructor.name} ${inspect(values, { ...options, depth })}`;
  }
  Object.defineProperty(Kind.prototype, INSPECT, { value: show, configurable: true, writable: true });
}
