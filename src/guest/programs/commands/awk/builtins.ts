import { changeCase, fromText, refuse } from "../../system.ts";
import { type Match, type Regex, replace } from "../regex.ts";
import { strftime } from "../shared/strftime.ts";
import { byContent, bySeparator, type Splitter } from "./fields.ts";
import { sortedKeys } from "./order.ts";
import { sprintf } from "./printf.ts";
import type { Runtime } from "./runtime.ts";
import {
  fatal,
  fill,
  fromInput,
  lengthOf,
  NumericText,
  settled,
  slice,
  type Table,
  toBoolean,
  toNumber,
  UNSET,
  type Value,
} from "./values.ts";

/** The functions that syntax.ts lists. Their arguments arrive converted. */
export function builtinsOf(runtime: Runtime) {
  const { io } = runtime;
  const sort =
    (indexes: boolean, order: string) =>
    (source: Table, target = source, how = order) =>
      fill(
        target,
        sortedKeys(source, how, runtime.text).map((key) => (indexes ? key : (source.get(key) as Value))),
      );
  return {
    ...strings(runtime),
    ...numbers(),
    ...times(runtime),
    asort: sort(false, "@val_type_asc"),
    asorti: sort(true, "@ind_str_asc"),
    isarray: (value: Value) => Number(value instanceof Map),
    typeof(given: Value) {
      const value = settled(given);
      if (value instanceof NumericText) return value === UNSET ? "untyped" : "strnum";
      return value instanceof Map ? "array" : typeof value;
    },
    system: (command: string) => io.system(command),
    close: (name: string) => io.close(name),
    fflush() {
      io.flush();
      return 0;
    },
  };
}

function strings(runtime: Runtime) {
  const { globals, record, text: toText } = runtime;
  const substitute = (last: number) => (regex: Regex, template: string, text: string) => {
    let count = 0;
    const isPlain = !/[\\&]/.test(template);
    const expand = (match: Match): string => {
      count++;
      if (isPlain) return template;
      const meanings: Record<string, string> = {
        "\\\\\\&": "\\&",
        "\\\\\\\\": "\\\\",
        "\\\\&": `\\${match[0]}`,
        "\\&": "&",
      };
      return template.replace(/\\{0,3}&|\\{4}/g, (part) => meanings[part] ?? match[0]);
    };
    return { text: replace(regex, text, expand, 1, last), count };
  };
  const splitInto = (table: Table, text: string, splitter: Splitter, between?: Table, keepsEnds = false): number => {
    const separators: string[] | undefined = between && [];
    const count = fill(table, splitter(text, separators).map(fromInput));
    if (between && separators) fill(between, separators.map(fromInput), 0);
    for (const end of keepsEnds ? [] : ["0", `${count}`]) if (between?.get(end) === "") between.delete(end);
    return count;
  };
  return {
    length: (value: Value = record.string(0)) => (value instanceof Map ? value.size : lengthOf(toText(value))),
    substr(text: string, start: number, length = Infinity) {
      const from = start >= 1 ? Math.trunc(start) - 1 : 0;
      return length >= 1 ? slice(text, from, from + Math.trunc(length)) : "";
    },
    index(text: string, part: string) {
      const at = runtime.folded(text).indexOf(runtime.folded(part));
      return at < 0 ? 0 : lengthOf(text.slice(0, at)) + 1;
    },
    tolower: (text: string) => changeCase(text, false),
    toupper: (text: string) => changeCase(text, true),
    sprintf: (format: string, ...args: Value[]) => sprintf(format, args, toText),
    split(text: string, table: Table, separator: Value | Regex = globals.$FS ?? "", between?: Table) {
      const by = typeof separator === "object" && "exec" in separator ? separator : toText(separator);
      return splitInto(table, text, bySeparator(by, runtime.regex), between);
    },
    patsplit: (text: string, table: Table, pattern = runtime.regex(toText(globals.$FPAT ?? "")), between?: Table) =>
      splitInto(table, text, byContent(pattern), between, true),
    sub: substitute(1),
    gsub: substitute(Infinity),
    gensub(regex: Regex, template: string, how: Value, text = record.string(0)) {
      const which = /^g/i.test(toText(how)) ? undefined : Math.max(1, Math.trunc(toNumber(how)));
      const expand = (match: Match): string =>
        template.replace(/\\(\d)|\\(.)|&/gsu, (_, group, escaped) => escaped ?? match[group ?? 0] ?? "");
      return replace(regex, text, expand, which ?? 1, which ?? Infinity) ?? text;
    },
    match(text: string, regex: Regex, groups?: Table) {
      const match = regex.exec(text, 0, groups !== undefined);
      globals.$RSTART = match ? lengthOf(text.slice(0, match.index)) + 1 : 0;
      globals.$RLENGTH = match ? lengthOf(match[0]) : -1;
      if (groups) fill(groups, []);
      for (const [index, part] of (groups && match?.entries()) ?? []) {
        if (part === undefined) continue;
        const prefix = index + toText(globals.$SUBSEP);
        const start = lengthOf(text.slice(0, match?.starts?.[index])) + 1;
        groups?.set(`${index}`, fromInput(part)).set(`${prefix}start`, start).set(`${prefix}length`, lengthOf(part));
      }
      return globals.$RSTART;
    },
  };
}

function numbers() {
  let [seed, state] = [1, 1];
  const bits = (value: number): bigint =>
    value >= 0 ? BigInt(Math.trunc(value)) : fatal("negative values are not allowed");
  const bitwise =
    (combine: (a: bigint, b: bigint) => bigint) =>
    (...values: number[]) =>
      Number(BigInt.asUintN(64, values.map(bits).reduce(combine)));
  const { sqrt, exp, log, sin, cos, atan2, trunc } = Math;
  return {
    ...{ sqrt, exp, log, sin, cos, atan2, int: trunc },
    and: bitwise((a, b) => a & b),
    or: bitwise((a, b) => a | b),
    xor: bitwise((a, b) => a ^ b),
    lshift: bitwise((a, b) => a << b),
    rshift: bitwise((a, b) => a >> b),
    compl: (value: number) => Number(BigInt.asUintN(53, ~bits(value))),
    strtonum(given: Value) {
      const value = settled(given);
      const text = value instanceof NumericText ? value.text : value;
      const [, hex, octal] = (typeof text === "string" && /^0x([\da-f]+)|^0([0-7]+)(?![\d.e])/i.exec(text)) || [];
      return hex || octal ? Number.parseInt(hex ?? (octal as string), hex ? 16 : 8) : toNumber(value);
    },
    rand() {
      state = (state + 0x9e3779b9) | 0;
      const mixed = [0x85ebca6b, 0xc2b2ae35, 1].reduce((x, factor) => Math.imul(x ^ (x >>> 16), factor), state);
      return (mixed >>> 0) / 2 ** 32;
    },
    srand(next = Date.now() / 1000) {
      const previous = seed;
      seed = state = trunc(next);
      return previous;
    },
  };
}

function times({ process, locale }: Runtime) {
  const systime = (): number => Math.floor(Date.now() / 1000);
  const checkZone = (utc: Value): void => {
    if (!toBoolean(utc) && !/^(UTC0?)?$/.test(process.env.get("TZ") ?? "")) refuse("awk: a time zone other than UTC");
  };
  return {
    systime,
    strftime(format = "%a %b %e %H:%M:%S %Z %Y", seconds = systime(), utc: Value = 0) {
      checkZone(utc);
      return locale.decode(strftime(fromText(format), Math.trunc(seconds) * 1000));
    },
    mktime(date: string, utc: Value = 0) {
      checkZone(utc);
      const [year = 0, month = 0, ...rest] = date
        .trim()
        .split(/\s+/, 6)
        .map((each) => Number.parseInt(each, 10));
      const time = Date.UTC(year, month - 1, ...rest) / 1000;
      return rest.length < 4 || Number.isNaN(time) ? -1 : time;
    },
  };
}
