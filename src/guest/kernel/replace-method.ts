import { disguise } from "../kernel.ts";

export type Method = (this: unknown, ...args: unknown[]) => unknown;

/** The replacement has the built-in's name, length and text. `make` gives a method, which unlike a function is no constructor. */
export function replaceMethod(owner: object, key: PropertyKey, make: (original: Method) => { method: Method }): void {
  const original: unknown = Reflect.get(owner, key);
  if (typeof original !== "function") return;
  const { method } = make(original as Method);
  Object.defineProperties(method, { name: { value: original.name }, length: { value: original.length } });
  // A `vm` context's method inherits from that context's `Function`.
  Object.setPrototypeOf(method, Object.getPrototypeOf(original));
  Reflect.set(owner, key, disguise(method, original));
}
