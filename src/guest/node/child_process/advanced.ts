import { Buffer } from "node:buffer";
import { bytesOf } from "../shared/bytes.ts";

/**
 * The `advanced` serialization, which carries what `structuredClone` does, and Buffers. A message is a line of JSON and
 * then the bytes that it refers to. What JSON lacks is a list of a kind and its parts.
 */

type Encoded = string | number | boolean | null | Encoded[];

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const BOXES = [Number, String, Boolean, BigInt];
const NEWLINE = 10;

export function serialize(message: unknown): Buffer {
  const seen = new Map<unknown, number>();
  const blocks: Uint8Array[] = [];
  const list = (kind: string, parts: unknown[]): Encoded => [kind, ...parts.map(encode)];
  const binary = (kind: string, data: ArrayBuffer | ArrayBufferView): Encoded => {
    blocks.push(bytesOf(data));
    return ["binary", kind, data.byteLength];
  };
  function encode(value: unknown): Encoded {
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number")
      return Number.isFinite(value) && !Object.is(value, -0) ? value : ["number", value === 0 ? "-0" : `${value}`];
    if (typeof value === "bigint" || value === undefined) return [typeof value, `${value}`];
    if (typeof value !== "object" || [Promise, WeakMap, WeakSet, WeakRef].some((Kind) => value instanceof Kind)) {
      throw new Error(`${String(value)} could not be cloned.`);
    }
    const known = seen.get(value);
    if (known !== undefined) return ["seen", known];
    seen.set(value, seen.size);
    if (value instanceof ArrayBuffer) return binary("ArrayBuffer", value);
    if (ArrayBuffer.isView(value))
      return binary(Buffer.isBuffer(value) ? "Buffer" : Reflect.get(value, Symbol.toStringTag), value);
    if (value instanceof Date) return list("Date", [value.getTime()]);
    if (value instanceof RegExp) return list("RegExp", [value.source, value.flags]);
    if (BOXES.some((Box) => value instanceof Box)) return list("boxed", [value.valueOf()]);
    if (value instanceof Map) return list("Map", [...value].flat());
    if (value instanceof Set) return list("Set", [...value]);
    if (value instanceof Error) {
      const own = ["message", "stack", "cause"].filter((key) => Object.hasOwn(value, key));
      return list("Error", [`${value.name}`, ...own.flatMap((key) => [key, Reflect.get(value, key)])]);
    }
    return list("object", [Array.isArray(value) && value.length, ...Object.entries(value).flat()]);
  }
  return Buffer.concat([Buffer.from(`${JSON.stringify(encode(message))}\n`), ...blocks]);
}

export function deserialize(bytes: Buffer): unknown {
  const seen: unknown[] = [];
  let at = bytes.indexOf(NEWLINE) + 1;
  const kept = <Value>(value: Value): Value => {
    seen.push(value);
    return value;
  };
  const pairs = (parts: Encoded[]): [unknown, unknown][] =>
    Array.from({ length: parts.length / 2 }, (_, index) => [decode(parts[2 * index]), decode(parts[2 * index + 1])]);
  const filled = (target: object, parts: Encoded[], enumerable: boolean): object => {
    kept(target);
    for (const [key, value] of pairs(parts))
      Reflect.defineProperty(target, `${key}`, { value, enumerable, writable: true, configurable: true });
    return target;
  };
  function binary(kind: string, length: number): unknown {
    const { buffer } = new Uint8Array(bytes.subarray(at, at + length));
    at += length;
    return kind === "ArrayBuffer"
      ? buffer
      : kind === "Buffer"
        ? Buffer.from(buffer)
        : new (Reflect.get(globalThis, kind))(buffer);
  }
  function decode(encoded: Encoded | undefined): unknown {
    if (!Array.isArray(encoded)) return encoded;
    const [kind, ...parts] = encoded;
    const [first, ...rest] = parts;
    switch (kind) {
      case "undefined":
        return undefined;
      case "number":
        return Number(first);
      case "bigint":
        return BigInt(`${first}`);
      case "seen":
        return seen[Number(first)];
      case "binary":
        return kept(binary(`${first}`, Number(rest[0])));
      case "Date":
        return kept(new Date(decode(first) as number));
      case "RegExp":
        return kept(new RegExp(`${first}`, `${rest[0]}`));
      case "boxed":
        return kept(Object(decode(first)));
      case "Map": {
        const map = kept(new Map());
        for (const [key, value] of pairs(parts)) map.set(key, value);
        return map;
      }
      case "Set": {
        const set = kept(new Set());
        for (const part of parts) set.add(decode(part));
        return set;
      }
      case "Error":
        return filled(new (ERRORS.find(({ name }) => name === first) ?? Error)(), rest, false);
      default:
        return filled(first === false ? {} : Array(first), rest, true);
    }
  }
  return decode(JSON.parse(bytes.toString("utf8", 0, at)));
}
