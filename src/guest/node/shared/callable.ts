import { load } from "../../kernel.ts";

/** Node's older classes can also be called without `new`. To call a `deprecated` one gives a warning. */
export function callable<Kind extends new (...args: never[]) => object>(
  Class: Kind,
  deprecated?: [name: string, code: string],
): Kind {
  function construct(target: Kind, args: unknown[], made: object = target): object {
    if (deprecated && (made === target || made === either))
      load("node/shared/warnings").warn(`${deprecated[0]} constructor is deprecated.`, deprecated[1]);
    return Reflect.construct(target, args, made as Kind);
  }
  const either: Kind = new Proxy(Class, { construct, apply: (target, _, args) => construct(target, args) });
  Class.prototype.constructor = either;
  return either;
}
