import types from "node:util/types";
import { isObject } from "../../../util/values.ts";
import { load } from "../../kernel.ts";
import { bytesOf, isBinary } from "../shared/bytes.ts";
import { known } from "../shared/known.ts";
import { comparedKeys } from "./compared-keys.ts";

/** `shape` is strict but for prototypes. `partial` asks only that the first holds all that the second does. */
export type Mode = "loose" | "strict" | "shape" | "partial";

type KeyValue = [key: unknown, value: unknown];

/** The private fields of web classes that a strict comparison sees in Node. It does not compare a Blob's bytes. */
const WEB_FIELDS: Record<string, string[]> = {
  "[object AbortSignal]": ["aborted", "reason"],
  "[object Blob]": ["size", "type"],
  "[object CustomEvent]": ["type", "target", "detail"],
  "[object Event]": ["type", "target"],
  "[object File]": ["size", "type", "name", "lastModified"],
  "[object MessageEvent]": ["type", "target"],
  "[object TextDecoder]": ["encoding", "fatal", "ignoreBOM"],
};

const { getTime } = Date.prototype;
const isEnumerable = (owner: object, key: PropertyKey): boolean =>
  Object.prototype.propertyIsEnumerable.call(owner, key);
const tagOf = (value: object): string => Object.prototype.toString.call(value);

/** Node goes by the inherited `constructor`, and by the prototype only where there is none. */
function isSameClass(a: object, b: object): boolean {
  if (Object.getPrototypeOf(a) === Object.getPrototypeOf(b)) return true;
  return a.constructor !== undefined && !Object.hasOwn(a, "constructor") && a.constructor === b.constructor;
}

/** What a box holds, whatever its prototype says that it is. */
function unboxed(box: object): unknown {
  for (const Kind of [Number, String, Boolean, BigInt, Symbol]) {
    try {
      return Reflect.apply(Kind.prototype.valueOf, box, []);
    } catch {
      // It is of another kind.
    }
  }
  return box;
}

function fieldOf(owner: object, name: string): unknown {
  try {
    return Reflect.get(owner, name);
  } catch {
    // It has the class's prototype, and is no instance of it.
    return undefined;
  }
}

function partsOfKey(key: import("node:crypto").webcrypto.CryptoKey): unknown[] {
  return [
    key.extractable,
    key.algorithm,
    key.usages,
    load<typeof import("node:crypto")>("node/crypto").KeyObject.from(key),
  ];
}

function presentItems(list: ArrayLike<unknown>): unknown[] {
  return Object.keys(list).flatMap((key) => (`${Number(key) >>> 0}` === key ? [list[Number(key)]] : []));
}

function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return load<typeof import("node:buffer")>("node/buffer").Buffer.compare(a, b) === 0;
}

class DeepComparison {
  readonly #mode: Mode;
  readonly #partial: boolean;
  readonly #expectsCycles: boolean;
  /** The pairs being compared further up. */
  readonly #open: [object, object][] = [];
  hasMetCycle = false;

  constructor(mode: Mode, expectsCycles: boolean) {
    this.#mode = mode;
    this.#expectsCycles = expectsCycles;
    this.#partial = mode === "partial";
  }

  equal(a: unknown, b: unknown): boolean {
    if (Object.is(a, b)) return true;
    known(a);
    known(b);
    if (!isObject(a) || !isObject(b)) {
      // biome-ignore lint/suspicious/noDoubleEquals: this is what loose equality means.
      return this.#mode === "loose" && !isObject(a) && !isObject(b) && a == b;
    }
    if (this.#mode === "strict" && !isSameClass(a, b)) return false;
    if (tagOf(a) !== tagOf(b) || Array.isArray(a) !== Array.isArray(b)) return false;
    const verdict = this.#expectsCycles ? this.#closesCycle(a, b) : this.#repeats(a, b);
    if (verdict !== undefined) return verdict;
    this.#open.push([a, b]);
    const equal = this.#sameContents(a, b) && this.#sameProperties(a, b);
    this.#open.pop();
    return equal;
  }

  #repeats(a: object, b: object): true | undefined {
    this.hasMetCycle ||= this.#open.some((pair) => pair[0] === a && pair[1] === b);
    return this.hasMetCycle || undefined;
  }

  /** Node's rule: where one side comes back to an open object, the other must too. Undefined if neither does. */
  #closesCycle(a: object, b: object): boolean | undefined {
    const [top, inner] = this.#open;
    if (top && !inner) return top[0] === a || top[1] === b ? top[0] === a && top[1] === b : undefined;
    const [isAOpen, isBOpen] = [a, b].map((object) => this.#open.some((pair) => pair.includes(object)));
    return isAOpen || isBOpen ? isAOpen && isBOpen : undefined;
  }

  #sameContents(a: object, b: object): boolean {
    if (Array.isArray(b)) return this.#sameItems(a as unknown[], b);
    if (tagOf(b) === "[object Object]" && !(Symbol.toStringTag in b)) return true;
    if (isBinary(b)) {
      const asNumbers = this.#mode === "loose" && tagOf(b).includes("Float");
      const itemsOf = (data: object): Uint8Array => (asNumbers ? (data as Uint8Array) : bytesOf(data as ArrayBuffer));
      const [mine, theirs] = [itemsOf(a), itemsOf(b)];
      if (asNumbers) return mine.length === theirs.length && mine.every((item, at) => item === theirs[at]);
      return this.#partial ? this.#sameItems(mine, theirs) : sameBytes(mine, theirs);
    }
    if (types.isDate(b)) return types.isDate(a) && Object.is(getTime.call(a), getTime.call(b));
    if (types.isRegExp(b)) return `${a}` === `${b}` && (a as RegExp).lastIndex === b.lastIndex;
    if (types.isBoxedPrimitive(a) || types.isBoxedPrimitive(b)) return Object.is(unboxed(a), unboxed(b));
    if (types.isMap(b) || types.isSet(b)) return this.#sameEntries(a as typeof b, b);
    if (b instanceof Error || Error.isError(b)) return this.#sameError(a as Error, b);
    if (types.isKeyObject(b)) return types.isKeyObject(a) && b.equals(a);
    if (types.isCryptoKey(b)) return this.equal(partsOfKey(a as typeof b), partsOfKey(b));
    if (tagOf(b) === "[object URL]") return `${a}` === `${b}`;
    const fields = this.#mode === "loose" ? undefined : WEB_FIELDS[tagOf(b)];
    if (fields) return fields.every((name) => this.equal(fieldOf(a, name), fieldOf(b, name)));
    return !types.isWeakMap(b) && !types.isWeakSet(b) && !types.isPromise(b);
  }

  #sameError(a: Error, b: Error): boolean {
    return ["message", "name", "cause", "errors"].every((key) => {
      const wanted: unknown = Reflect.get(b, key);
      const isAskedFor = key === "cause" ? key in b : wanted !== undefined && wanted !== "";
      if (this.#partial && !isAskedFor) return true;
      return this.equal(Reflect.get(a, key), wanted) && (key !== "cause" || key in a === key in b);
    });
  }

  #sameItems(a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean {
    if (!this.#partial && a.length !== b.length) return false;
    // To a partial comparison, a hole asks for nothing.
    if (this.#partial && Array.isArray(b)) {
      if (a.length < b.length) return false;
      [a, b] = [presentItems(a), presentItems(b)];
    }
    let matched = 0;
    for (let i = 0; i < a.length && matched < b.length; i++) {
      const bothHoles = a[i] !== undefined || i in a === matched in b;
      if (bothHoles && this.equal(a[i], b[matched])) matched++;
      else if (!this.#partial) return false;
    }
    return matched === b.length;
  }

  #sameEntries(a: Set<unknown> | Map<unknown, unknown>, b: Set<unknown> | Map<unknown, unknown>): boolean {
    if (this.#partial ? a.size < b.size : a.size !== b.size) return false;
    const unmatched = new Map(a.entries());
    const sought: KeyValue[] = [];
    for (const [key, value] of b.entries()) {
      if (unmatched.has(key) && this.equal(unmatched.get(key), value)) unmatched.delete(key);
      else sought.push([key, value]);
    }
    return sought.every(([key, value]) => {
      const match = unmatched
        .entries()
        .find(([k, v]) => this.equal(k, key) && ((k === v && key === value) || this.equal(v, value)));
      return match !== undefined && unmatched.delete(match[0]);
    });
  }

  #keysOf(owner: object): PropertyKey[] {
    return comparedKeys(owner).filter(
      (key) => isEnumerable(owner, key) && (this.#mode !== "loose" || typeof key === "string"),
    );
  }

  #sameProperties(a: object, b: object): boolean {
    const keys = this.#keysOf(b);
    if (!this.#partial && this.#keysOf(a).length !== keys.length) return false;
    return keys.every((key) => isEnumerable(a, key) && this.equal(Reflect.get(a, key), Reflect.get(b, key)));
  }
}

/** As in Node, the rule for cycles applies only where there is one. It would misjudge an object that both sides share. */
export function isDeepEqual(actual: unknown, expected: unknown, mode: Mode): boolean {
  const first = new DeepComparison(mode, false);
  const equal = first.equal(actual, expected);
  return first.hasMetCycle ? new DeepComparison(mode, true).equal(actual, expected) : equal;
}
