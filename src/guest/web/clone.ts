import types from "node:util/types";
import { checkGiven } from "../node/shared/checks.ts";
import { DOMException } from "./dom-exception.ts";

type Copies = Map<unknown, unknown>;

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const UNCLONABLE = /^\[object (Weak(Map|Set|Ref)|Promise|Symbol|(Async)?Generator|.* Iterator|Intl\..*)\]$/;
/** Their data is in no property, so a copy would be empty. */
const WEB_CLASSES =
  /^\[object (URL|URLSearchParams|FormData|MessagePort|Headers|Request|Response|(Readable|Writable|Transform)Stream)\]$/;

function refusal(value: unknown): DOMException {
  const shown = typeof value === "object" ? `#<${value?.constructor?.name ?? "Object"}>` : String(value);
  return new DOMException(`${shown} could not be cloned.`, "DataCloneError");
}

function cloneError(error: Error, copies: Copies): Error {
  if (error instanceof DOMException) return new DOMException(error.message, error.name);
  const Kind = ERRORS.find(({ name }) => name === error.name) ?? Error;
  const copy = new Kind(Object.hasOwn(error, "message") ? error.message : undefined);
  copies.set(error, copy);
  copy.stack = error.stack;
  if (!Object.hasOwn(error, "cause")) return copy;
  return Object.defineProperty(copy, "cause", {
    value: clone(error.cause, copies),
    writable: true,
    configurable: true,
  });
}

function cloneView(view: ArrayBufferView, copies: Copies): unknown {
  const Kind = Reflect.get(globalThis, Reflect.get(view, Symbol.toStringTag)) as Uint8ArrayConstructor;
  return new Kind(
    clone(view.buffer, copies) as ArrayBuffer,
    view.byteOffset,
    (view as Uint8Array).length ?? view.byteLength,
  );
}

/** The copy of a value that is more than its properties. */
function cloneBuiltIn(value: object, copies: Copies): unknown {
  const tag = Object.prototype.toString.call(value);
  if (UNCLONABLE.test(tag)) throw refusal(value);
  if (WEB_CLASSES.test(tag)) throw new DOMException("Cannot clone object of unsupported type.", "DataCloneError");
  // None of these can be changed, and shared memory stays shared.
  if (/^\[object (Blob|File|KeyObject|CryptoKey|SharedArrayBuffer)\]$/.test(tag)) return value;
  if (types.isDate(value)) return new Date(value.getTime());
  if (types.isRegExp(value)) return new RegExp(value.source, value.flags);
  if (types.isBoxedPrimitive(value)) return Object(value.valueOf());
  if (types.isArrayBuffer(value)) return value.slice(0);
  if (ArrayBuffer.isView(value)) return cloneView(value, copies);
  if (value instanceof Error) return cloneError(value, copies);
  if (!types.isMap(value) && !types.isSet(value)) return undefined;
  const copy = types.isMap(value) ? new Map() : new Set();
  copies.set(value, copy);
  for (const [key, item] of value.entries()) {
    if (copy instanceof Map) copy.set(clone(key, copies), clone(item, copies));
    else copy.add(clone(item, copies));
  }
  return copy;
}

function clone(value: unknown, copies: Copies): unknown {
  if (typeof value === "function" || typeof value === "symbol") throw refusal(value);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (types.isProxy(value)) throw refusal({});
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  const builtIn = isPlain ? undefined : cloneBuiltIn(value, copies);
  const copy = (builtIn ?? (Array.isArray(value) ? new Array(value.length) : {})) as Record<string, unknown>;
  copies.set(value, copy);
  if (builtIn) return builtIn;
  for (const key of Object.keys(value)) {
    const item = clone(Reflect.get(value, key), copies);
    if (key !== "__proto__") copy[key] = item;
    else Object.defineProperty(copy, key, { value: item, writable: true, enumerable: true, configurable: true });
  }
  return copy;
}

export function structuredClone(...args: [value?: unknown, options?: { transfer?: ArrayBuffer[] }]): unknown {
  checkGiven(args, "value");
  const copy = clone(args[0], new Map());
  for (const buffer of args[1]?.transfer ?? []) buffer.transfer(0);
  return copy;
}
