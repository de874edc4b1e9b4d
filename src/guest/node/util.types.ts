import { proxied } from "../kernel.ts";

/** V8 can tell what a value is made of. JavaScript can only try a method that works on that kind alone. */

type Test = (value: unknown) => boolean;

const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);
const tagged = (...tags: string[]): Test => {
  return (value) => Object(value) === value && tags.includes(tagOf(value));
};

function branded(Kind: { prototype: object }, member: string): Test {
  const { get, value: method } = Object.getOwnPropertyDescriptor(Kind.prototype, member) as PropertyDescriptor;
  return (value) => {
    if (typeof value !== "object" || value === null) return false;
    // A throw is slow, so only what descends from the kind, or from nothing, is tried.
    if (value instanceof Object && !Object.prototype.isPrototypeOf.call(Kind.prototype, value)) return false;
    try {
      (get ?? method).call(value);
      return true;
    } catch {
      return false;
    }
  };
}

const typedArrayTag = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), Symbol.toStringTag)
  ?.get as (this: unknown) => string | undefined;
const TYPED_ARRAYS = "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64";

const boxes = {
  isNumberObject: branded(Number, "valueOf"),
  isStringObject: branded(String, "valueOf"),
  isBooleanObject: branded(Boolean, "valueOf"),
  isBigIntObject: branded(BigInt, "valueOf"),
  isSymbolObject: branded(Symbol, "valueOf"),
};
const boxTests = Object.values(boxes);
const isArrayBuffer = branded(ArrayBuffer, "byteLength");
const isSharedArrayBuffer = branded(SharedArrayBuffer, "byteLength");
const isRegExp = branded(RegExp, "source");
/** For what a guest cannot hold. */
const never: Test = () => false;

export default {
  ...boxes,
  ...Object.fromEntries(
    TYPED_ARRAYS.split(" ").map((name): [string, Test] => [
      `is${name}Array`,
      (value) => typedArrayTag.call(value) === `${name}Array`,
    ]),
  ),
  isBoxedPrimitive: (value: unknown): boolean => boxTests.some((test) => test(value)),
  isTypedArray: (value: unknown): boolean => typedArrayTag.call(value) !== undefined,
  isArrayBufferView: ArrayBuffer.isView,
  isArrayBuffer,
  isAnyArrayBuffer: (value: unknown): boolean => isArrayBuffer(value) || isSharedArrayBuffer(value),
  isDataView: branded(DataView, "buffer"),
  isDate: branded(Date, "getTime"),
  isRegExp: (value: unknown): boolean => value !== RegExp.prototype && isRegExp(value),
  isMap: branded(Map, "size"),
  isSet: branded(Set, "size"),
  isWeakMap: branded(WeakMap, "has"),
  isWeakSet: branded(WeakSet, "has"),
  isNativeError: (value: unknown): boolean => Error.isError(value),
  isPromise: (value: unknown): boolean =>
    value instanceof Promise || (!(value instanceof Object) && tagOf(value) === "Promise"),
  isArgumentsObject: tagged("Arguments"),
  isAsyncFunction: tagged("AsyncFunction", "AsyncGeneratorFunction"),
  isGeneratorFunction: tagged("GeneratorFunction", "AsyncGeneratorFunction"),
  isGeneratorObject: tagged("Generator", "AsyncGenerator"),
  isMapIterator: tagged("Map Iterator"),
  isSetIterator: tagged("Set Iterator"),
  isModuleNamespaceObject: tagged("Module"),
  isKeyObject: tagged("KeyObject"),
  isSharedArrayBuffer,
  isExternal: never,
  isCryptoKey: tagged("CryptoKey"),
  isProxy: (value: unknown): boolean => proxied.has(value as object),
};
