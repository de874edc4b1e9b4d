import { withoutInsertions } from "../../protocol/insertions.ts";
import type { NativeWebAssembly } from "../web/webassembly/types.ts";

declare const WebAssembly: Record<string, unknown>;

type Load = <Name extends keyof Units>(unit: Name) => Units[Name];

/** Marks a function with the one that it stands for. All the contexts of a process share one such class. */
interface StandIns {
  new (replacement: object, original: object): object;
  originalOf(replacement: unknown): object | undefined;
}

const { apply, defineProperty } = Reflect;
const originals = new Map<unknown, object>();
const wasm = WebAssembly;

/** The rest of WebAssembly is out of every guest's reach, because it can leave work for the isolate after the run. */
function webAssembly(): NativeWebAssembly {
  const { Module, Instance, Memory, Table, Global, Tag, JSTag, Exception, validate } = wasm;
  const { CompileError, LinkError, RuntimeError } = wasm;
  const classes = { Module, Instance, Memory, Table, Global, Tag, Exception, CompileError, LinkError, RuntimeError };
  return { ...classes, JSTag, validate } as unknown as NativeWebAssembly;
}

/** The built-ins by which a guest could make a promise, a function or a memory unseen. Units put their own forms in place. */
export const natives = {
  Promise,
  // biome-ignore lint/suspicious/noThenProperty: nothing awaits this table.
  then: Promise.prototype.then,
  AsyncDisposableStack,
  webAssembly,
  // biome-ignore lint/security/noGlobalEval: a guest may evaluate code.
  eval: globalThis.eval,
  /** Written in a unit, these functions would be rewritten to need kernel/async.ts. */
  asyncPrototypes: () => [async () => {}, async function* () {}].map(Object.getPrototypeOf),
  toString: Function.prototype.toString,
  /** Set by kernel/async.ts, which stands in for too many functions to list. */
  standIns: undefined as StandIns | undefined,
};

/** Makes `String(replacement)` give the text of the built-in that it replaces. */
export function disguise<Replacement extends object>(replacement: Replacement, original: object): Replacement {
  originals.set(replacement, original);
  return replacement;
}

function intercept<Original extends object>(original: Original, traps: ProxyHandler<Original>): Original {
  return disguise(new Proxy(original, traps), original);
}

/** Sends all that `Function`, or the constructor of another kind of function, compiles through kernel/eval.ts. */
export function interceptConstructor(prototype: object, load: Load): FunctionConstructor {
  const construct = (original: FunctionConstructor, args: unknown[], target: object): object =>
    load("kernel/eval").compiler.construct(original, args, target);
  const value = intercept(prototype.constructor as FunctionConstructor, {
    construct,
    apply: (original, _, args) => construct(original, args, original),
  });
  defineProperty(prototype, "constructor", { value });
  return value;
}

export function interceptNatives(load: Load): void {
  const { prototype } = Function;
  prototype.toString = intercept(natives.toString, {
    apply: (original, self) =>
      withoutInsertions(apply(original, originals.get(self) ?? natives.standIns?.originalOf(self) ?? self, [])),
  });
  Array.fromAsync = intercept(Array.fromAsync, { apply: (...call) => load("kernel/async").fromAsync(...call) });
  globalThis.Function = interceptConstructor(prototype, load);
  interceptConstructor(Reflect.getPrototypeOf(function* () {}) as object, load);
  defineProperty(globalThis, "eval", {
    get: () => load("kernel/eval").currentEval(),
    set: (value) => defineProperty(globalThis, "eval", { value, writable: true }),
  });
}
