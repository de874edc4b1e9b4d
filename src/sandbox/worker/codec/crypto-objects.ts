import { types } from "node:util";
import type { Handle } from "../../../protocol/codec-calls.ts";
import {
  CRYPTO_CLASSES,
  CRYPTO_FUNCTIONS,
  CRYPTO_OPTIONS,
  type CryptoClass,
  type CryptoValue,
} from "../../../protocol/crypto-calls.ts";
import { MB } from "../../../protocol/limits.ts";
import { unpooled } from "../../../util/bytes.ts";
import type { RunScope } from "../scope.ts";
import { bytes, count, oneOf, text } from "./checks.ts";
import { COSTS } from "./crypto-costs.ts";
import type { Handles } from "./handles.ts";

type Callable = (...args: unknown[]) => unknown;

const MOST = { inputBytes: 64 * MB, values: 1000, depth: 6 };
const OBJECT_BYTES = 1024;
const CLASSES = Object.keys(CRYPTO_CLASSES) as CryptoClass[];
const ERROR_FIELDS = ["code", "library", "reason", "function", "opensslErrorStack"];

const crypto = (): typeof import("node:crypto") => process.getBuiltinModule("crypto");
const classNamed = (name: CryptoClass): Callable => Reflect.get(name === "CryptoKey" ? globalThis : crypto(), name);
const classOf = (value: unknown): CryptoClass | undefined => CLASSES.find((name) => value instanceof classNamed(name));

function functionNamed(name: string): Callable {
  if (name === "X509Certificate") return (source) => new (crypto().X509Certificate)(source as Buffer);
  return name.split(".").reduce<object>((owner, part) => Reflect.get(owner, part), crypto()) as Callable;
}

function binary(data: Buffer, type: unknown): unknown {
  if (type === "Buffer") return data;
  const copy = new Uint8Array(data);
  return type === "ArrayBuffer" ? copy.buffer : copy;
}

/** Calls one of the listed functions, or uses a listed member of an object that an earlier call made. */
export function cryptoObjects(
  scope: RunScope,
  handles: Handles,
): (name: string, self: Handle | undefined, args: CryptoValue) => CryptoValue {
  const held = (handle: unknown): object => handles.get<object>(handle, ...CLASSES.map(classNamed));
  const handleOf = new WeakMap<object, Handle>();
  let inputBytes = 0;
  let values = 0;

  /** Builds the value anew from what is known, so that nothing of the guest's making reaches Node as it is. */
  function unpack(untrusted: unknown, depth: number): unknown {
    count(++values, MOST.values, "The number of values");
    count(depth, MOST.depth, "The depth of the options");
    const [kind, content, type] = untrusted as unknown[];
    if (kind === "handle") return held(content);
    if (kind === "symbol") return Symbol(text(content ?? ""));
    if (kind === "function") return Object.defineProperty(() => {}, "name", { value: text(content) });
    if (kind === "list") return Array.prototype.map.call(content, (item) => unpack(item, depth + 1));
    if (kind === "record") {
      const known = (content as [string, unknown][]).filter(([name]) => CRYPTO_OPTIONS.includes(name));
      return Object.fromEntries(known.map(([name, member]) => [name, unpack(member, depth + 1)]));
    }
    if (kind !== "bytes" && Object(content) === content) throw new TypeError("Expected a primitive value.");
    const data = kind === "bytes" ? bytes(content, MOST.inputBytes) : content;
    inputBytes += kind === "bytes" || typeof data === "string" ? (data as string).length : 0;
    count(inputBytes, MOST.inputBytes, "The number of bytes");
    return kind === "bytes" ? binary(data as Buffer, type) : data;
  }

  function pack(value: unknown): CryptoValue {
    if (typeof value !== "object" || value === null || types.isDate(value)) return ["plain", value];
    if (types.isUint8Array(value))
      return ["bytes", unpooled(Buffer.from(value)), Buffer.isBuffer(value) ? "Buffer" : "Uint8Array"];
    if (types.isAnyArrayBuffer(value)) return ["bytes", new Uint8Array(value), "ArrayBuffer"];
    if (Array.isArray(value)) return ["list", value.map(pack)];
    const kind = classOf(value);
    if (!kind) return ["record", Object.entries(value).map(([name, member]) => [name, pack(member)])];
    const size = OBJECT_BYTES + inputBytes + Number(Reflect.get(value, "symmetricKeySize") ?? 0);
    if (!handleOf.has(value)) handleOf.set(value, handles.open(size, value));
    return ["handle", handleOf.get(value) as Handle, kind];
  }

  function workFor(name: string, self: Handle | undefined, args: unknown[]): () => unknown {
    if (self === undefined) {
      COSTS[oneOf(name, CRYPTO_FUNCTIONS)]?.(args, scope);
      return () => functionNamed(name)(...args);
    }
    const object = held(self);
    const { methods, fields } = CRYPTO_CLASSES[classOf(object) as CryptoClass];
    if ((fields as string[]).includes(name)) return () => Reflect.get(object, name);
    const method = Reflect.get(object, oneOf(name, methods)) as Callable;
    return () => method.apply(object, args);
  }

  return (name, self, packed) => {
    inputBytes = values = 0;
    const work = workFor(name, self, unpack(packed, 0) as unknown[]);
    let result: unknown;
    try {
      result = work();
    } catch (thrown) {
      const error = thrown as Error;
      const isDom = error instanceof DOMException;
      const fields = ERROR_FIELDS.filter((field) => Object.hasOwn(error, field)).map((field) => [
        field,
        Reflect.get(error, field),
      ]);
      return ["error", { name: error.name, message: error.message, isDom, fields: Object.fromEntries(fields) }];
    } finally {
      // OpenSSL keeps errors for each thread, and another run would be told of this one's. This call clears them.
      crypto().getFips();
    }
    return pack(result);
  };
}
