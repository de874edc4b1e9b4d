import { refuse } from "../../system.ts";

/** GNU's `strftime` in the C locale. */

export interface Zone {
  /** Minutes ahead of UTC. */
  offset: number;
  name: string;
}

export const UTC: Zone = { offset: 0, name: "UTC" };
export const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const SHORTHANDS: Record<string, string> = {
  c: "%a %b %e %H:%M:%S %Y",
  D: "%m/%d/%y",
  F: "%Y-%m-%d",
  h: "%b",
  r: "%I:%M:%S %p",
  R: "%H:%M",
  T: "%H:%M:%S",
  x: "%m/%d/%y",
  X: "%H:%M:%S",
};

type Field = string | [value: number, width: number, padding?: " "];

function fieldOf(letter: string, timeMs: number, zone: Zone): Field | undefined {
  const date = new Date(Math.floor(timeMs) + zone.offset * MINUTE_MS);
  const [year, weekday, hour] = [date.getUTCFullYear(), date.getUTCDay(), date.getUTCHours()];
  const dayOfYear = (day: Date): number => Math.floor((+day - Date.UTC(day.getUTCFullYear(), 0)) / DAY_MS);
  const sinceMonday = (weekday + 6) % 7;
  // An ISO week belongs to the year of its Thursday.
  const thursday = new Date(+date + (3 - sinceMonday) * DAY_MS);
  const fields: Record<string, Field | undefined> = {
    "%": "%",
    a: DAYS[weekday]?.slice(0, 3),
    A: DAYS[weekday],
    b: MONTHS[date.getUTCMonth()]?.slice(0, 3),
    B: MONTHS[date.getUTCMonth()],
    C: [Math.floor(year / 100), 2],
    d: [date.getUTCDate(), 2],
    e: [date.getUTCDate(), 2, " "],
    g: [thursday.getUTCFullYear() % 100, 2],
    G: [thursday.getUTCFullYear(), 4],
    H: [hour, 2],
    I: [hour % 12 || 12, 2],
    j: [dayOfYear(date) + 1, 3],
    k: [hour, 2, " "],
    l: [hour % 12 || 12, 2, " "],
    m: [date.getUTCMonth() + 1, 2],
    M: [date.getUTCMinutes(), 2],
    n: "\n",
    p: hour < 12 ? "AM" : "PM",
    P: hour < 12 ? "am" : "pm",
    q: [Math.floor(date.getUTCMonth() / 3) + 1, 1],
    s: [Math.floor(timeMs / 1000), 1],
    S: [date.getUTCSeconds(), 2],
    t: "\t",
    u: [weekday || 7, 1],
    U: [Math.floor((dayOfYear(date) + 7 - weekday) / 7), 2],
    V: [Math.floor(dayOfYear(thursday) / 7) + 1, 2],
    w: [weekday, 1],
    W: [Math.floor((dayOfYear(date) + 7 - sinceMonday) / 7), 2],
    y: [year % 100, 2],
    Y: [year, 4],
    Z: letter === "Z" ? zone.name : "",
  };
  const shorthand = SHORTHANDS[letter];
  return shorthand ? strftime(shorthand, timeMs, zone) : fields[letter];
}

function offsetOf({ offset }: Zone, colons: number): string {
  const [hours, minutes] = [Math.floor(Math.abs(offset) / 60), Math.abs(offset) % 60].map((n) =>
    `${n}`.padStart(2, "0"),
  );
  const rest = [minutes, `:${minutes}`, `:${minutes}:00`, minutes === "00" ? "" : `:${minutes}`][colons];
  return `${offset < 0 ? "-" : "+"}${hours}${rest}`;
}

export function strftime(format: string, timeMs: number, zone = UTC): string {
  if (Number.isNaN(new Date(timeMs).getTime())) refuse("A date more than 270,000 years away");
  return format.replace(
    /%([-_0^#]*)(\d*)[EO]?(:{1,3}z|[^:])/gs,
    (whole, flags: string, width: string, letter: string) => {
      const isPadded = /[-_]/.test(flags) || width !== "";
      if (letter.endsWith("z") && isPadded) refuse(`${whole} in the format of a date`);
      if (letter.endsWith("z")) return offsetOf(zone, letter.length - 1);
      if (letter === "N") {
        // A double holds today's time to a quarter of a microsecond, so further digits would be noise.
        const nanoseconds = Math.min(Math.round((timeMs - Math.floor(timeMs / 1000) * 1000) * 1e3), 999_999) * 1e3;
        const digits = Number(width || 9);
        return `${nanoseconds}`.padStart(9, "0").padEnd(digits, "0").slice(0, digits);
      }
      const field = fieldOf(letter, timeMs, zone);
      if (field === undefined) return whole;
      const asked = { "-": "", _: " ", 0: "0" }[flags.replace(/[#^]/g, "").slice(-1)];
      if (typeof field !== "string") return `${field[0]}`.padStart(Number(width || field[1]), asked ?? field[2] ?? "0");
      const isLower = flags.includes("#") && "pZ".includes(letter);
      const text = isLower ? field.toLowerCase() : /[#^]/.test(flags) ? field.toUpperCase() : field;
      return text.padStart(Number(width), asked ?? " ");
    },
  );
}
