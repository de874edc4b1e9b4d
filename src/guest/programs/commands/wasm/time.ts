import { type Bytes, refuse } from "../../system.ts";
import { DAY_MS, DAYS, MONTHS, SHORTHANDS } from "../shared/strftime.ts";
import type { Imports, System } from "./system.ts";

/** The fields of C's `struct tm`. */
const [SECOND, MINUTE, HOUR, DAY, MONTH, YEAR, WEEKDAY] = [0, 1, 2, 3, 4, 5, 6] as const;

const COMPOUNDS: Record<string, string> = { ...SHORTHANDS, n: " ", t: " " };
const NUMBERS: Record<string, [field: number, min: number, max: number, store?: (value: number) => number]> = {
  S: [SECOND, 0, 61],
  M: [MINUTE, 0, 59],
  H: [HOUR, 0, 23],
  I: [HOUR, 1, 12, (hour) => hour % 12],
  d: [DAY, 1, 31],
  e: [DAY, 1, 31],
  m: [MONTH, 1, 12, (month) => month - 1],
  Y: [YEAR, 0, 9999, (year) => year - 1900],
  y: [YEAR, 0, 99, (year) => (year < 69 ? year + 100 : year)],
};

/** The C library's calendar, which Emscripten leaves to JavaScript. The zone is UTC. */
export function timeCalls(system: System): Imports {
  const fieldsAt = (at: number): Int32Array => new Int32Array(system.view.buffer, at, 10);
  const gmtime = (seconds: bigint, at: number): number => {
    const fields = fieldsOf(Number(seconds) * 1000);
    system.put32(at, ...fields, 0, 0);
    return fields.some(Number.isNaN) ? 1 : 0;
  };
  const timegm = (at: number): bigint => {
    const ms = timeOf(fieldsAt(at));
    if (Number.isNaN(ms)) return -1n;
    system.put32(at, ...fieldsOf(ms));
    return BigInt(ms / 1000);
  };
  return {
    date_now: () => Date.now(),
    gmtime,
    localtime: gmtime,
    timegm,
    mktime: timegm,
    tzset(offset: number, daylight: number, ...names: number[]) {
      const zone = system.process.env.get("TZ");
      if (zone && !/^(Etc\/)?(UTC|GMT)0?$/.test(zone)) refuse("jq: a time zone other than UTC");
      for (const at of [offset, daylight]) system.put32(at, 0);
      for (const at of names) system.putString(at, "UTC\0");
    },
    strptime(at: number, format: number, fields: number) {
      const text = system.string(at);
      const rest = strptime(text, system.string(format), fieldsAt(fields));
      return rest === undefined ? 0 : at + text.length - rest.length;
    },
  };
}

function timeOf([second = 0, minute = 0, hour = 0, day = 0, month = 0, year = 0]: Iterable<number>): number {
  return new Date(0).setUTCFullYear(year + 1900, month, day) + ((hour * 60 + minute) * 60 + second) * 1000;
}

function fieldsOf(ms: number): number[] {
  const date = new Date(ms);
  const year = date.getUTCFullYear() - 1900;
  const yearDay = Math.floor((ms - timeOf([0, 0, 0, 1, 0, year])) / DAY_MS);
  const time = [date.getUTCSeconds(), date.getUTCMinutes(), date.getUTCHours()];
  return [...time, date.getUTCDate(), date.getUTCMonth(), year, date.getUTCDay(), yearDay];
}

function expand(format: Bytes): Bytes {
  return format.replace(/%(.)/gs, (whole, letter) => (COMPOUNDS[letter] ? expand(COMPOUNDS[letter]) : whole));
}

/** Fills `fields` as glibc does, and gives what is left of the text. */
function strptime(text: Bytes, format: Bytes, fields: Int32Array): Bytes | undefined {
  let rest = text;
  let afternoon = false;
  const take = (pattern: string): string | undefined => {
    const found = RegExp(`^(?:${pattern})`, "i").exec(rest)?.[0];
    rest = rest.slice(found?.length);
    return found;
  };
  const name = (names: string[], field: number): boolean => {
    fields[field] = names.findIndex((each) => take(`${each}|${each.slice(0, 3)}`));
    return fields[field] !== -1;
  };
  const convert = (letter: string): unknown => {
    const [field, min = 0, max = 0, store = Number] = NUMBERS[letter] ?? [];
    if (field !== undefined) {
      const value = Number(take(` *\\d{1,${String(max).length}}`));
      fields[field] = store(value);
      return value >= min && value <= max;
    }
    if ("aA".includes(letter)) return name(DAYS, WEEKDAY);
    if ("bB".includes(letter)) return name(MONTHS, MONTH);
    if (letter === "z") return take(" *(?:Z|[-+]\\d\\d(?::?\\d\\d)?)");
    if (letter === "Z") return take(" *\\S*") !== undefined;
    if (letter === "%") return take("%");
    if (letter === "p") afternoon = /^p/i.test(rest);
    if (letter === "p") return take("[AP]M");
    const seconds = letter === "s" ? take("\\d+") : refuse(`jq: %${letter} in strptime`);
    fields.set(fieldsOf(Number(seconds) * 1000));
    return seconds;
  };
  const expanded = expand(format);
  for (const [part = "", letter] of expanded.matchAll(/%(.)|./gs)) {
    if (part === " ") take("\\s*");
    else if (letter ? !convert(letter) : !(rest.startsWith(part) && take("[^]"))) return undefined;
  }
  if (afternoon && expanded.includes("%I")) fields[HOUR] = Number(fields[HOUR]) + 12;
  const [weekday = 0, yearDay = 0] = fieldsOf(timeOf(fields.slice().fill(0, SECOND, DAY))).slice(WEEKDAY);
  const named = /%[aA]/.test(expanded) ? fields[WEEKDAY] : undefined;
  if (/%[deYymbB]/.test(expanded)) fields.set([named ?? weekday, yearDay], WEEKDAY);
  return rest;
}
