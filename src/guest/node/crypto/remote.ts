import type { Handle } from "../../../protocol/codec-calls.ts";
import { CRYPTO_CLASSES, type CryptoClass, type CryptoValue } from "../../../protocol/crypto-calls.ts";
import { host } from "../../kernel.ts";
import { bytesOf, isBinary, tight } from "../shared/bytes.ts";
import { errors } from "../shared/checks.ts";
import { toBuffer } from "./data.ts";

/** Keys, ciphers and their like live in the worker's own node:crypto. A script holds an object that stands for each. */

const DEEPEST = 4;
const MOST_MEMBERS = 64;
const handles = new WeakMap<object, Handle>();
const makers = new Map<CryptoClass, (handle: Handle) => object>();

function pack(value: unknown, depth = 0): CryptoValue {
  if (typeof value === "symbol") return ["symbol", value.description];
  if (typeof value === "function") return ["function", value.name];
  if (typeof value !== "object" || value === null) return ["plain", value];
  if (handles.has(value)) return ["handle", handles.get(value) as Handle];
  if (isBinary(value)) {
    const type = !ArrayBuffer.isView(value) ? "ArrayBuffer" : "readUInt8" in value ? "Buffer" : "Uint8Array";
    return ["bytes", tight(bytesOf(value)), type];
  }
  const most = depth < DEEPEST ? MOST_MEMBERS : 0;
  if (Array.isArray(value)) return ["list", Array.from(value.slice(0, most), (item) => pack(item, depth + 1))];
  const members: [string, CryptoValue][] = [];
  for (const name in value) if (members.length < most) members.push([name, pack(Reflect.get(value, name), depth + 1)]);
  return ["record", members];
}

function unpack(packed: CryptoValue): unknown {
  switch (packed[0]) {
    case "bytes":
      return packed[2] === "Buffer" ? toBuffer(packed[1]) : packed[2] === "ArrayBuffer" ? packed[1].buffer : packed[1];
    case "list":
      return packed[1].map(unpack);
    case "record":
      return Object.fromEntries(packed[1].map(([name, member]) => [name, unpack(member)]));
    case "handle":
      return bind(makers.get(packed[2] as CryptoClass)?.(packed[1]) as object, packed[1]);
    case "error": {
      const { name, message, isDom, fields } = packed[1];
      if (isDom) throw new DOMException(message, name);
      const Kind = [TypeError, RangeError].find((kind) => kind.name === name) ?? Error;
      const code = `${Reflect.get(fields, "code")}`;
      // Only the errors of Node's JavaScript show their codes.
      const showsCode = /^ERR_(?!OSSL)/.test(code) && (Kind !== Error || !code.startsWith("ERR_CRYPTO"));
      throw Object.assign(
        showsCode ? errors().coded(Kind as ErrorConstructor, code, message) : new Kind(message),
        fields,
      );
    }
    default:
      return packed[1];
  }
}

function bind(object: object, handle: Handle): object {
  handles.set(object, handle);
  return object;
}

export function call(name: string, args: unknown[], self?: Handle): unknown {
  return unpack(host("codec", "crypto", name, self, pack(args)));
}

/** Has `object` stand for what the function `name` makes. */
export function construct(object: object, name: string, args: unknown[]): void {
  const made = host("codec", "crypto", name, undefined, pack(args));
  bind(object, (made[0] === "handle" ? made[1] : unpack(made)) as Handle);
}

export function use(object: object, name: string, args: unknown[] = []): unknown {
  const self = handles.get(object);
  if (self === undefined) throw errors().coded(TypeError, "ERR_INVALID_THIS", 'Value of "this" is of the wrong type');
  const result = host("codec", "crypto", name, self, pack(args));
  return result[0] === "handle" && result[1] === self ? object : unpack(result);
}

const spent = new Map<unknown, Handle>();

/** Frees an object that has done its work. The first of each class stays, and gives Node's errors for them all. */
export function retire(object: object): void {
  const own = handles.get(object) as Handle;
  const first = spent.get(Object.getPrototypeOf(object)) ?? own;
  spent.set(Object.getPrototypeOf(object), first);
  if (own !== first) host("codec", "close", own);
  handles.set(object, first);
}

/** Gives a class the members of its original that it does not define itself. */
export function mirror(
  kind: CryptoClass,
  { prototype }: { prototype: object },
  prototypeFor = (_: Handle): object => prototype,
): void {
  const { methods, fields } = CRYPTO_CLASSES[kind];
  makers.set(kind, (handle) => Object.create(prototypeFor(handle)));
  for (const name of methods.filter((method) => !Object.hasOwn(prototype, method))) {
    const { [name]: value } = {
      [name](this: object, ...args: unknown[]): unknown {
        return use(this, name, args);
      },
    };
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
  for (const name of fields) {
    const values = new WeakMap<object, unknown>();
    function get(this: object): unknown {
      if (!values.has(this)) values.set(this, use(this, name));
      return values.get(this);
    }
    Object.defineProperty(prototype, name, { get, configurable: true });
  }
}
