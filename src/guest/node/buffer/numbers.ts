import { errors } from "../shared/checks.ts";
import { outOfBounds } from "./create.ts";

/** readUInt16LE, writeDoubleBE and their sixty relatives. */
export const numbers: Record<string, (this: Uint8Array, ...args: never[]) => number | bigint> = {};

const scratch = new DataView(new ArrayBuffer(8));

function checkOffset(bytes: Uint8Array, offset: unknown, size: number): void {
  if (typeof offset !== "number") throw errors().wrongType("offset", "of type number", offset);
  if (bytes[offset] !== undefined && bytes[offset + size - 1] !== undefined) return;
  if (Math.floor(offset) !== offset) throw errors().outOfRange("offset", "an integer", offset);
  if (bytes.length < size) throw outOfBounds();
  throw errors().outOfRange("offset", `>= 0 and <= ${bytes.length - size}`, offset);
}

function checkSize(size: unknown): number {
  if (typeof size !== "number") throw errors().wrongType("byteLength", "of type number", size);
  if (Math.floor(size) !== size) throw errors().outOfRange("byteLength", "an integer", size);
  if (size < 1 || size > 6) throw errors().outOfRange("byteLength", ">= 1 and <= 6", size);
  return size;
}

function checkValue(value: number | bigint, size: number, signed: boolean): void {
  const bits = size * 8 - (signed ? 1 : 0);
  const past = 2 ** bits;
  if (!(value < (signed ? -past : 0) || (size > 6 ? value >= past : value > past - 1))) return;
  const n = typeof value === "bigint" ? "n" : "";
  const power = `2${n} ** ${bits}${n}`;
  const range =
    size > 4 ? `>= ${signed ? `-(${power})` : `0${n}`} and < ${power}` : `>= ${signed ? -past : 0} and <= ${past - 1}`;
  throw errors().outOfRange("value", range, value);
}

function readInteger(bytes: Uint8Array, offset: number, size: number, signed: boolean, little: boolean): number {
  checkOffset(bytes, offset, size);
  let value = 0;
  for (let i = 0; i < size; i++) value = value * 256 + (bytes[offset + (little ? size - 1 - i : i)] as number);
  return signed && value >= 2 ** (size * 8 - 1) ? value - 2 ** (size * 8) : value;
}

function writeInteger(
  bytes: Uint8Array,
  value: number,
  offset: number,
  size: number,
  signed: boolean,
  little: boolean,
): number {
  checkValue(+value, size, signed);
  checkOffset(bytes, offset, size);
  for (let i = 0, rest = Math.trunc(value); i < size; i++, rest = Math.floor(rest / 256)) {
    bytes[offset + (little ? i : size - 1 - i)] = rest;
  }
  return offset + size;
}

function define(type: string, read: (typeof numbers)[string], write: (typeof numbers)[string]): void {
  const alias = type.replace("UInt", "Uint");
  numbers[`read${type}`] = numbers[`read${alias}`] = read;
  numbers[`write${type}`] = numbers[`write${alias}`] = write;
}

function defineInteger(type: string, fixedSize: number | undefined, signed: boolean, little: boolean): void {
  const sizeOf = (given: unknown): number => fixedSize ?? checkSize(given);
  define(
    type,
    function (offset = fixedSize && 0, size?: number) {
      return readInteger(this, offset as number, sizeOf(size), signed, little);
    },
    function (value: number, offset = fixedSize && 0, size?: number) {
      return writeInteger(this, value, offset as number, sizeOf(size), signed, little);
    },
  );
}

function defineWide(type: string, as: "Float32" | "Float64" | "BigInt64" | "BigUint64", little: boolean): void {
  const size = as === "Float32" ? 4 : 8;
  const get = scratch[`get${as}`];
  const set = scratch[`set${as}`] as (at: number, value: number | bigint, little: boolean) => void;
  define(
    type,
    function (offset: number = 0) {
      checkOffset(this, offset, size);
      for (let i = 0; i < size; i++) scratch.setUint8(i, this[offset + i] as number);
      return Reflect.apply(get, scratch, [0, little]);
    },
    function (value: number | bigint, offset: number = 0) {
      if (as.startsWith("Big")) {
        checkValue(value, size, as === "BigInt64");
        if (typeof value !== "bigint")
          throw new TypeError("Cannot mix BigInt and other types, use explicit conversions");
      }
      checkOffset(this, offset, size);
      set.call(scratch, 0, value, little);
      for (let i = 0; i < size; i++) this[offset + i] = scratch.getUint8(i);
      return offset + size;
    },
  );
}

defineInteger("Int8", 1, true, true);
defineInteger("UInt8", 1, false, true);
for (const order of ["LE", "BE"]) {
  const little = order === "LE";
  for (const size of [2, 4, undefined]) {
    defineInteger(`Int${size ? size * 8 : ""}${order}`, size, true, little);
    defineInteger(`UInt${size ? size * 8 : ""}${order}`, size, false, little);
  }
  defineWide(`Float${order}`, "Float32", little);
  defineWide(`Double${order}`, "Float64", little);
  defineWide(`BigInt64${order}`, "BigInt64", little);
  defineWide(`BigUInt64${order}`, "BigUint64", little);
}
