import { refuse } from "../../system.ts";
import { conversionOf, formatFloat, formatInteger, pad } from "../shared/format.ts";
import { fatal, lengthOf, settled, slice, toNumber, type Value } from "./values.ts";

const CONVERSION = /%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?[hlLjzt]*(.?)|[^%]+/gs;
const MAX_CACHED = 256;

const parsed = new Map<string, string[][]>();

/** Any number that is not finite, as gawk prints it. */
export const nonFinite = (value: number): string => (value > 0 ? "+inf" : value < 0 ? "-inf" : "-nan");

export function sprintf(format: string, args: Value[], text: (value: Value) => string): string {
  if (parsed.size > MAX_CACHED) parsed.clear();
  const parts = parsed.get(format) ?? [...format.matchAll(CONVERSION)];
  parsed.set(format, parts);
  let result = "";
  let used = 0;
  const next = (): Value => args[used++] ?? fatal("not enough arguments to satisfy format string");
  const amount = (given: string): number => (given === "*" ? Math.trunc(toNumber(next())) : Number(given));
  for (const [whole, flags, givenWidth = "", givenPrecision, letter = ""] of parts) {
    if (letter === "$" || letter === "a" || letter === "A") refuse(`awk: ${whole} in a format`);
    if (flags === undefined || letter === "" || !"cdiouxXeEfFgGs".includes(letter)) {
      result += letter === "%" ? "%" : whole;
      continue;
    }
    const width = amount(givenWidth);
    const precision = givenPrecision === undefined ? -1 : amount(givenPrecision);
    const conversion = conversionOf(flags, width, precision, letter);
    const value = next();
    if (letter === "s" || letter === "c") {
      const all = letter === "s" ? text(value) : character(settled(value));
      const shown = letter === "s" && precision >= 0 ? slice(all, 0, precision) : all;
      result += pad(shown, {
        flags: conversion.flags,
        width: width && conversion.width + shown.length - lengthOf(shown),
      });
      continue;
    }
    const number = toNumber(value);
    if (!Number.isFinite(number)) result += pad(nonFinite(number), conversion);
    else if ("eEfFgG".includes(letter)) result += formatFloat(number, conversion);
    else if (!"di".includes(letter) && (number >= 2 ** 64 || number < -(2 ** 63)))
      result += formatFloat(number, { ...conversion, letter: "g" });
    else result += formatInteger(BigInt(Math.trunc(number)), conversion);
  }
  return result;
}

function character(value: Value): string {
  if (typeof value === "string") return slice(value.slice(0, 2), 0, 1) || "\0";
  const code = Math.trunc(toNumber(value));
  const isCharacter = code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return String.fromCodePoint(isCharacter ? code : (code & 255) + (code & 128 ? 0xdc00 : 0));
}
