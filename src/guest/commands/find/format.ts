import { SYMLINK } from "../../../protocol/file-calls.ts";
import { type Bytes, type Process, refuse } from "../../lib/command.ts";
import { readEscapes } from "../shared/escapes.ts";
import { pad } from "../shared/format.ts";
import { describeMode } from "../shared/modes.ts";
import { strftime } from "../shared/strftime.ts";
import { zoneAt } from "../shared/zones.ts";
import type { Entry } from "./search.ts";
import { TIMES, TYPES } from "./tests.ts";

type Field = (entry: Entry) => Bytes | number;

const PIECE = /%([-+ #0]*)(\d*)(?:\.(\d*))?([ACT].|.|$)|\\c.*|(?:\\[^c%]|[^%\\])+|\\/gs;
/** GNU gives seconds ten decimals. */
const CLOCKS: Record<string, string> = { "@": "%s.%N0", "+": "%F+%T.%N0", S: "%S.%N0", T: "%T.%N0", X: "%T.%N0" };

const letterOf = (type: number): Bytes => Object.keys(TYPES).find((letter) => TYPES[letter] === type) ?? "U";

function fieldOf(directive: Bytes, { files, env }: Process): Field {
  if (/^([ACT].|[act])$/.test(directive)) {
    const [which = "", part] = directive.replace(/^t/i, "m");
    const format = part ? (CLOCKS[part] ?? `%${part}`) : "%a %b %e %T.%N0 %Y";
    return ({ stat }) => {
      const time = stat()[TIMES[which.toLowerCase() as keyof typeof TIMES]];
      return strftime(format, time, zoneAt(env.get("TZ"), time));
    };
  }
  const fields: Record<string, Field> = {
    "%": () => "%",
    b: ({ stat }) => Math.ceil(stat().size / 4096) * 8,
    d: ({ depth }) => depth,
    f: ({ path }) => /[^/]+\/*$/.exec(path)?.[0] ?? path,
    h: ({ path }) => /^(.*)\/[^/]+\/*$/s.exec(path)?.[1] ?? ".",
    H: ({ start }) => start,
    i: ({ stat }) => stat().ino,
    k: ({ stat }) => Math.ceil(stat().size / 4096) * 4,
    l: ({ type, path }) => (type === SYMLINK ? files.readlink(path) : ""),
    m: ({ stat }) => stat().mode.toString(8),
    M: ({ stat }) => describeMode(stat()),
    n: ({ stat }) => stat().nlink,
    p: ({ path }) => path,
    P: ({ path, start }) => path.slice(start.length).replace(/^\//, ""),
    s: ({ stat }) => stat().size,
    y: ({ type }) => letterOf(type),
    Y: ({ path }) => letterOf(files.find(path)?.type ?? 0).replace("U", "N"),
  };
  return fields[directive] ?? refuse(`find: %${directive} in a format`);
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
