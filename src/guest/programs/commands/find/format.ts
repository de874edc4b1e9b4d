import { GUEST_OWNER, SYMLINK } from "../../../../protocol/file-calls.ts";
import { type Bytes, type Process, refuse } from "../../system.ts";
import { readEscapes } from "../shared/escapes.ts";
import { letterOf } from "../shared/file-types.ts";
import { pad } from "../shared/format.ts";
import { USER } from "../shared/machine.ts";
import { describeMode } from "../shared/modes.ts";
import { diskBytes } from "../shared/sizes.ts";
import { DAY_MS, HOUR_MS } from "../shared/strftime.ts";
import { formatLocal } from "../shared/zones.ts";
import type { Entry } from "./search.ts";
import { TIMES } from "./tests.ts";

type Field = (entry: Entry) => Bytes | number;

const PIECE = /%([-+ #0]*)(\d*)(?:\.(\d*))?([ACT].|.|$)|\\c.*|(?:\\[^c%]|[^%\\])+|\\/gs;
/** GNU gives seconds ten decimals. */
const CLOCKS: Record<string, string> = { "@": "%s.%N0", "+": "%F+%T.%N0", S: "%S.%N0", T: "%T.%N0", X: "%T.%N0" };

const HALF_YEAR_MS = 180 * DAY_MS;

function fieldOf(directive: Bytes, { files, env }: Process): Field {
  if (/^([ACT].|[act])$/.test(directive)) {
    const [which = "", part] = directive.replace(/^t/i, "m");
    const format = part ? (CLOCKS[part] ?? `%${part}`) : "%a %b %e %T.%N0 %Y";
    return ({ stat }) => {
      const time = stat()[TIMES[which.toLowerCase() as keyof typeof TIMES]];
      return formatLocal(format, time, env.get("TZ"));
    };
  }
  const fields: Record<string, Field> = {
    "%": () => "%",
    b: ({ stat }) => diskBytes(stat()) / 512,
    d: ({ depth }) => depth,
    f: ({ path }) => /[^/]+\/*$/.exec(path)?.[0] ?? path,
    g: () => USER,
    G: () => GUEST_OWNER,
    h: ({ path }) => /^(.*)\/[^/]+\/*$/s.exec(path)?.[1] ?? ".",
    H: ({ start }) => start,
    i: ({ stat }) => stat().ino,
    k: ({ stat }) => diskBytes(stat()) / 1024,
    l: ({ type, path }) => (type === SYMLINK ? files.readlink(path) : ""),
    m: ({ stat }) => stat().mode.toString(8),
    M: ({ stat }) => describeMode(stat()),
    n: ({ stat }) => stat().nlink,
    p: ({ path }) => path,
    P: ({ path, start }) => path.slice(start.length).replace(/^\//, ""),
    s: ({ stat }) => stat().size,
    u: () => USER,
    U: () => GUEST_OWNER,
    y: ({ type }) => letterOf(type) ?? "U",
    Y: ({ path }) => letterOf(files.find(path)?.type ?? 0) ?? "N",
  };
  return fields[directive] ?? refuse(`find: %${directive} in a format`);
}

/** A line of `-ls`, which gives an old file's year in place of its time. */
export function compileListing(process: Process): (entry: Entry) => Bytes {
  const [recent, old] = ["%TH:%TM", " %TY"].map((time) =>
    compileFormat(`%9i %6k %M %3n %-8u %-8g %8s %Tb %Te ${time} `, process),
  );
  const shown = (name: Bytes): Bytes => name.replace(/[ "\\]/g, "\\$&");
  return (entry) => {
    const age = Date.now() - entry.stat().mtimeMs;
    const target = entry.type === SYMLINK ? ` -> ${shown(process.files.readlink(entry.path))}` : "";
    return `${(age > HALF_YEAR_MS || age < -HOUR_MS ? old : recent)?.(entry)}${shown(entry.path)}${target}\n`;
  };
}

/** The format of `-printf`. */
export function compileFormat(format: Bytes, process: Process): (entry: Entry) => Bytes {
  const pieces = Array.from(format.matchAll(PIECE), ([whole, flags = "", width, precision, directive]): Field => {
    if (directive === undefined) {
      const text = whole.startsWith("\\c")
        ? ""
        : whole.replace(/\\([0-7]{1,3}|[abfnrtv\\])/g, (code) => readEscapes(code, "format").bytes);
      return () => text;
    }
    const field = fieldOf(directive, process);
    const fill = flags.includes("0") && !flags.includes("-") && /^[dm]$/.test(directive) ? Number(width) : 0;
    const prefix = directive === "m" && flags.includes("#") ? "0" : "";
    return (entry) => {
      const text = `${prefix}${field(entry)}`.slice(0, precision === undefined ? undefined : Number(precision));
      return pad(text.padStart(fill, "0"), { flags, width: Number(width) });
    };
  });
  return (entry) => pieces.map((piece) => piece(entry)).join("");
}
