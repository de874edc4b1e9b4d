import { DIRECTORY, FILE, SYMLINK } from "../../../../protocol/file-calls.ts";
import {
  type Bytes,
  baseName,
  Failure,
  fail,
  insist,
  isSameFile,
  patternMatcher,
  quoteValue,
  refuse,
  type Stat,
  toText,
} from "../../system.ts";
import { compile } from "../regex.ts";
import { parseDate } from "../shared/dates.ts";
import { FILE_TYPES } from "../shared/file-types.ts";
import { applyMode } from "../shared/modes.ts";
import { DAY_MS, MINUTE_MS } from "../shared/strftime.ts";
import { zoneAt } from "../shared/zones.ts";
import type { Predicate, Search } from "./search.ts";

export const TIMES = { a: "atimeMs", c: "ctimeMs", m: "mtimeMs" } as const;
const UNITS: Record<string, number> = { "": 512, b: 512, c: 1, w: 2, k: 2 ** 10, M: 2 ** 20, G: 2 ** 30 };
const ACCESS: Record<string, number> = { "-readable": 4, "-writable": 2, "-executable": 1 };

const timeOf = (stat: Stat, letter = "m"): number => stat[TIMES[letter as keyof typeof TIMES]];

export function readTest(search: Search, name: Bytes): Predicate | undefined {
  const { files, env } = search.process;
  const argument = (): Bytes => search.take(name);
  const ignoreCase = name.startsWith("-i");

  function reference(): Stat {
    const path = argument();
    return insist(quoteValue(path), () => files.stat(path, search.followsTo >= 0));
  }

  /** Reads `+N`, `-N` or `N`. `order` is the sign that a value minus N must have. */
  function amount(text: Bytes): { order: number; number: number } {
    const [, sign, digits] = /^([-+]?)(\d+\.?\d*|\.\d+)$/.exec(text) ?? [];
    if (digits === undefined) throw new Failure(`invalid argument \`${text}' to \`${name}'`);
    return { order: sign ? Number(`${sign}1`) : 0, number: Number(digits) };
  }

  function counts(text: Bytes, measure: (stat: Stat) => number): Predicate {
    const { order, number } = amount(text);
    return (entry) => Math.sign(measure(entry.stat()) - number) === order;
  }

  if (name === "-true" || name === "-false") return () => name === "-true";
  if (name in ACCESS) return ({ path }) => files.canAccess(path, ACCESS[name] as number);
  if (name === "-empty") {
    return ({ type, path, stat }) =>
      type === DIRECTORY ? files.list(path).length === 0 : type === FILE && stat().size === 0;
  }
  if (/^-i?(name|lname|path|wholename)$/.test(name)) {
    const pattern = argument();
    if (/path|whole/.test(name) && /.\/$/.test(pattern))
      search.process.warn(`warning: ${name} ${pattern} will not match anything because it ends with /.`);
    const matches = patternMatcher(pattern, { ignoreCase });
    if (name.endsWith("lname")) return ({ type, path }) => type === SYMLINK && matches(files.readlink(path));
    return /^-i?name/.test(name) ? ({ path }) => matches(baseName(path)) : ({ path }) => matches(path);
  }
  if (/^-i?regex$/.test(name)) return regexTest(argument(), search.regexType, ignoreCase);
  if (/^-x?type$/.test(name)) {
    const types = argument()
      .split(",")
      .map((letter) => FILE_TYPES[letter] ?? fail(`Unknown argument to ${name}: ${letter}`));
    if (name === "-type") return ({ type }) => types.includes(type);
    return ({ path, depth }) => types.includes(files.find(path, depth > search.followsTo)?.type ?? SYMLINK);
  }
  if (name === "-size") {
    const [, number = "", suffix = ""] = /^(.*?)([a-z]?)$/is.exec(argument()) ?? [];
    const unit = UNITS[suffix] ?? fail(`invalid -size type \`${suffix}'`);
    if (number.includes(".")) fail(`Invalid argument \`${number}${suffix}' to -size`);
    return counts(number, ({ size }) => Math.ceil(size / unit));
  }
  if (name === "-links" || name === "-inum")
    return counts(argument(), ({ nlink, ino }) => (name === "-links" ? nlink : ino));
  if (name === "-perm") return permissionTest(argument());
  if (name === "-samefile") {
    const other = reference();
    return ({ stat }) => isSameFile(stat(), other);
  }
  if (/^-[acm](time|min)$/.test(name)) {
    const { order, number } = amount(argument());
    const { startedMs } = search;
    const local = startedMs + zoneAt(env.get("TZ"), startedMs).offset * MINUTE_MS;
    const now = search.countsFromDayStart ? startedMs + DAY_MS - (local % DAY_MS) : startedMs;
    // Days are rounded down and minutes up, except that "less than" is exact.
    const [unit, from] = name.endsWith("min") ? [MINUTE_MS, number - 1] : [DAY_MS, number];
    return ({ stat }) => {
      const age = (now - timeOf(stat(), name[1])) / unit;
      return order < 0 ? age < number : order > 0 ? age > from + 1 : age > from - 1e-6 && age <= from + 1;
    };
  }
  const newer = /^-(?:([ac])?newer|newer([acm])([acmt]))$/.exec(name);
  if (!newer) return undefined;
  const dateOf = (text: Bytes): number =>
    parseDate(text, env.get("TZ")) ??
    fail(`I cannot figure out how to interpret ${quoteValue(text)} as a date or time`);
  const since = newer[3] === "t" ? dateOf(argument()) : timeOf(reference(), newer[3]);
  return ({ stat }) => timeOf(stat(), newer[1] ?? newer[2]) > since;
}

function permissionTest(text: Bytes): Predicate {
  const bits =
    applyMode(text.replace(/^[-/]/, ""), 0, { umask: 0, isDirectory: false }) ??
    fail(`invalid mode ${quoteValue(text)}`);
  if (text.startsWith("/")) return ({ stat }) => bits === 0 || (stat().mode & bits) !== 0;
  return ({ stat }) => (stat().mode & (text.startsWith("-") ? bits : 0o7777)) === bits;
}

function regexTest(pattern: Bytes, type: Bytes, ignoreCase: boolean): Predicate {
  const isEmacs = type === "emacs" || type === "findutils-default";
  const isExtended = /^(posix-(extended|egrep|awk)|egrep|gnu-awk)$/.test(type);
  if (!isEmacs && !isExtended && !/^(posix-basic|grep|sed|ed)$/.test(type))
    refuse(`find: -regextype ${type}`, "Use posix-extended.");
  if (isEmacs && /\[:\w+:\]|\\\{/.test(pattern)) {
    refuse(
      "find: a class or an interval in the default -regextype",
      "GNU find has neither. Use -regextype posix-extended.",
    );
  }
  // Emacs's syntax is the basic one, with `+` and `?` escaped the other way round.
  const swap = (token: string): string => (/^[+?]/.test(token) ? `\\${token}` : token.replace(/^\\(?=[+?])/, ""));
  const source = isEmacs ? pattern.replace(/\[\^?\]?[^\]]*\]|\\.|[+?]/gs, swap) : pattern;
  const options = { syntax: isExtended ? "extended" : "basic", ignoreCase, whole: "line" } as const;
  const invalid = (message: string): never => fail(`failed to compile regular expression '${pattern}': ${message}`);
  const regex = compile(toText(source), options, invalid);
  return ({ path }) => regex.test(toText(path));
}
