import { disguise } from "../../kernel.ts";

/** Stands in for a native class. The two share a prototype, so what V8 makes by itself is an instance too. */
export function replaceConstructor<Native extends { new (...args: never): object; prototype: object }>(
  native: Native,
  construct: (args: ConstructorParameters<Native>, target: Native) => object,
): Native {
  const value = new Proxy(native, {
    construct: (_, args, target) => construct(args as ConstructorParameters<Native>, target as Native),
  });
  Object.defineProperty(native.prototype, "constructor", { value });
  return disguise(value, native);
}

export function replaceMethod<Owner extends object>(
  owner: Owner,
  name: keyof Owner,
  call: (self: Owner, args: unknown[]) => unknown,
): void {
  const native = owner[name] as object;
  Reflect.set(owner, name, disguise(new Proxy(native, { apply: (_, self, args) => call(self, args) }), native));
}
