import { load } from "../../kernel.ts";
import { checkFunction, checkString, errors } from "../shared/checks.ts";
import { PROMISIFIED } from "../shared/symbols.ts";

type Promisifiable = ((...args: unknown[]) => unknown) & { [PROMISIFIED]?: Promisifiable };

const process = (): NodeJS.Process => load("node/process");

export function promisify(original: Promisifiable): Promisifiable {
  checkFunction(original, "original");
  const custom = original[PROMISIFIED];
  if (custom) {
    checkFunction(custom, "util.promisify.custom");
    return Object.defineProperty(custom, PROMISIFIED, { value: custom, configurable: true });
  }
  function promising(this: unknown, ...args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value)));
    });
  }
  Object.setPrototypeOf(promising, Object.getPrototypeOf(original));
  Object.defineProperty(promising, PROMISIFIED, { value: promising, configurable: true });
  return Object.defineProperties(promising, { ...Object.getOwnPropertyDescriptors(original) });
}
promisify.custom = PROMISIFIED;

export function callbackify(original: Promisifiable): Promisifiable {
  checkFunction(original, "original");
  function callingBack(this: unknown, ...args: unknown[]): void {
    checkFunction(args.at(-1), "last argument");
    const callback = (args.pop() as Promisifiable).bind(this);
    (original.apply(this, args) as Promise<unknown>).then(
      (value) => process().nextTick(callback, null, value),
      (reason) => {
        const falsy = (): Error =>
          errors().coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value");
        process().nextTick(callback, reason || Object.assign(falsy(), { reason }));
      },
    );
  }
  return Object.defineProperties(callingBack, {
    name: { value: `${original.name}Callbackified` },
    length: { value: original.length + 1 },
  });
}

const warnedCodes = new Set<string>();

export function deprecate(original: Promisifiable, message: string, code?: string): Promisifiable {
  if (code !== undefined) checkString(code, "code");
  let warned = false;
  function deprecated(this: unknown, ...args: unknown[]): unknown {
    if (!warned && !warnedCodes.has(code ?? "")) process().emitWarning(message, "DeprecationWarning", code);
    warned = true;
    if (code) warnedCodes.add(code);
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}
