import { type Bytes, refuse } from "../../system.ts";
import { DAYS, MINUTE_MS, MONTHS } from "./strftime.ts";
import { zoneAt } from "./zones.ts";

/** The dates that `date -d` and `touch -d` read. */

const [YEARS, MONTH, DAY, HOUR, MINUTE, SECOND] = [0, 1, 2, 3, 4, 5];
const UNITS: Record<string, [field: number, size: number]> = {
  year: [YEARS, 1],
  month: [MONTH, 1],
  fortnight: [DAY, 14],
  week: [DAY, 7],
  day: [DAY, 1],
  hour: [HOUR, 1],
  minute: [MINUTE, 1],
  min: [MINUTE, 1],
  second: [SECOND, 1],
  sec: [SECOND, 1],
};
const ORDINALS: Record<string, number> = { last: -1, this: 0, next: 1, yesterday: -1, today: 0, now: 0, tomorrow: 1 };
const ZONE_HOURS: Record<string, number> = {
  z: 0,
  utc: 0,
  gmt: 0,
  est: -5,
  edt: -4,
  cst: -6,
  cdt: -5,
  mst: -7,
  mdt: -6,
  pst: -8,
  pdt: -7,
  cet: 1,
  cest: 2,
  jst: 9,
};

const namesOf = (names: string[]): string =>
  `(${names.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|")})\\b\\.?`;
const indexIn = (names: string[], name: string): number =>
  names.findIndex((each) => each.toLowerCase().startsWith(name));
const UNIT = `(${Object.keys(UNITS).join("|")})s?\\b`;
const YEAR = String.raw`(?:,? *(\d{4})\b(?! *${UNIT}))?`;
/** GNU's parser knows more forms than this one, such as short names of zones, but no other long words. */
const UNKNOWN_WORD =
  /^[ ,]*(?!first|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|hence|wednes|thurs)[a-z]{5}/;

interface Moment {
  date?: [year: number | undefined, month: number, day: number];
  year?: number;
  time?: number[];
  /** Minutes ahead of UTC. */
  offset?: number;
  weekday?: [day: number, ordinal: number];
  shift: number[];
  isRelative?: boolean;
  isInvalid?: boolean;
}

type Reader = (moment: Moment, ...groups: string[]) => unknown;

/** Two different values for one part make no date. */
function set<Part extends keyof Moment>(moment: Moment, part: Part, value: Moment[Part]): void {
  moment.isInvalid ||= moment[part] !== undefined && `${moment[part]}` !== `${value}`;
  moment[part] = value;
}

function setDate(moment: Moment, year: string, month: number, day: string): void {
  const century = year.length === 2 ? (Number(year) < 69 ? 2000 : 1900) : 0;
  set(moment, "date", [year ? century + Number(year) : undefined, month, Number(day)]);
}

function setTime(
  moment: Moment,
  hour = "",
  minute = "",
  second = "",
  half = "",
  sign = "",
  hours = "",
  minutes = "",
): void {
  moment.isInvalid ||= half !== "" && (Number(hour) < 1 || Number(hour) > 12);
  set(moment, "time", [
    half ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour),
    Number(minute),
    Number(second),
  ]);
  if (!sign) return;
  const offset = Number(hours) * 60 + Number(minutes);
  moment.isInvalid ||= offset > 24 * 60;
  set(moment, "offset", sign === "-" ? -offset : offset);
}

function shift(moment: Moment, unit: string, count: number): void {
  const [field, size] = UNITS[unit] as [number, number];
  moment.shift[field] = Number(moment.shift[field]) + count * size;
  moment.isRelative = true;
}

const ITEMS = (
  [
    [String.raw`(\d{4})[-/](\d\d?)[-/](\d\d?)t?`, (moment, year, month, day) => setDate(moment, year, +month - 1, day)],
    [
      String.raw`(\d{4})(\d\d)(\d\d)\b(?! *${UNIT})`,
      (moment, year, month, day) => setDate(moment, year, +month - 1, day),
    ],
    [String.raw`(\d\d?)/(\d\d?)(?:/(\d+))?`, (moment, month, day, year) => setDate(moment, year, +month - 1, day)],
    [
      String.raw`(\d\d?)[ -]*${namesOf(MONTHS)}-?${YEAR}`,
      (moment, day, month, year) => setDate(moment, year, indexIn(MONTHS, month), day),
    ],
    [
      String.raw`${namesOf(MONTHS)} *(\d\d?)\b${YEAR}`,
      (moment, month, day, year) => setDate(moment, year, indexIn(MONTHS, month), day),
    ],
    [String.raw`(\d\d?)(?::(\d\d))?(?::(\d\d))? *([ap])m\b`, setTime],
    // As in GNU's, a signed number after a time is its zone, even in `10:00 +1 day`.
    [String.raw`(\d\d?):(\d\d?)(?::(\d\d?(?:\.\d+)?))?()(?: *([-+]) *(\d\d?|\d+(?=\d\d)):?(\d\d)?\b)?`, setTime],
    [
      String.raw`(?:([-+]?) *(\d+)|(last|this|next))? *${UNIT}( +ago)?`,
      (moment, sign, count, ordinal, unit, ago) =>
        shift(moment, unit, (ORDINALS[ordinal] ?? Number(sign + (count || 1))) * (ago ? -1 : 1)),
    ],
    ["(yesterday|today|now|tomorrow)\\b", (moment, word) => shift(moment, "day", Number(ORDINALS[word]))],
    [
      `(last|this|next)? *${namesOf(DAYS)}`,
      (moment, ordinal, day) => set(moment, "weekday", [indexIn(DAYS, day), ORDINALS[ordinal] ?? 0]),
    ],
    [
      `(${Object.keys(ZONE_HOURS).join("|")})\\b`,
      (moment, name) => set(moment, "offset", Number(ZONE_HOURS[name]) * 60),
    ],
    [String.raw`(?<=:\d\d +(?:[a-z]+ +)?)(\d{4})$`, (moment, year) => set(moment, "year", Number(year))],
  ] as [string, (moment: Moment, ...groups: [string, string, string, string, string]) => unknown][]
).map(([source, read]) => ({ pattern: new RegExp(`[ ,]*(?:${source})`, "iy"), read: read as Reader }));

function readMoment(text: string): Moment | undefined {
  const moment: Moment = { shift: [0, 0, 0, 0, 0, 0] };
  for (let at = 0; at < text.length; ) {
    const start = at;
    for (const { pattern, read } of ITEMS) {
      pattern.lastIndex = start;
      const [found, ...groups] = pattern.exec(text) ?? [];
      if (!found) continue;
      read(moment, ...groups.map((group) => group ?? ""));
      at += found.length;
      break;
    }
    if (at > start) continue;
    if (UNKNOWN_WORD.test(text.slice(at))) return undefined;
    refuse(`The date '${text}'`, "Use a form such as '2026-01-31 14:00', '3 days ago' or @SECONDS.");
  }
  return moment;
}

/** Gives milliseconds, or `undefined` for what is no date. */
export function parseDate(text: Bytes, zone: Bytes | undefined, now = Date.now()): number | undefined {
  if (/^ *@-?\d+(\.\d+)? *$/.test(text)) return Number(text.replace("@", "")) * 1000;
  const moment = readMoment(text.toLowerCase().trim());
  if (!moment || moment.isInvalid) return undefined;
  const offsetAt = (time: number): number => (moment.offset ?? zoneAt(zone, time).offset) * MINUTE_MS;
  /** A time that the clocks skip reads as if they had not yet changed. */
  const instantOf = (wall: number): number => {
    const guess = wall - offsetAt(wall - offsetAt(wall));
    return Math.max(guess, wall - offsetAt(guess));
  };
  const local = new Date(now + zoneAt(zone, now).offset * MINUTE_MS);
  const [year = moment.year ?? local.getUTCFullYear(), month = local.getUTCMonth(), day = local.getUTCDate()] =
    moment.date ?? [];
  if (year < 100) refuse(`The year of '${text}'`, "Write it with four digits, from 0100 on.");
  const keepsClock = !moment.date && !moment.weekday && moment.isRelative;
  const clock = [local.getUTCHours(), local.getUTCMinutes(), local.getUTCSeconds() + local.getUTCMilliseconds() / 1000];
  const [hour = 0, minute = 0, second = 0] = moment.time ?? (keepsClock ? clock : []);
  const date = new Date(Date.UTC(year, month, day));
  if (date.getUTCMonth() !== month || hour > 23 || minute > 59 || second >= 60) return undefined;
  const stated = Date.UTC(year, month, day, hour, minute);
  if (moment.time && instantOf(stated) + offsetAt(instantOf(stated)) !== stated) return undefined;
  const [years = 0, months = 0, days = 0, hours = 0, minutes = 0, seconds = 0] = moment.shift;
  const toWeekday = moment.weekday && !moment.date ? daysUntil(date.getUTCDay(), ...moment.weekday) : 0;
  const wall = Date.UTC(year + years, month + months, day + toWeekday + days, hour, minute) + second * 1000;
  return instantOf(wall) + ((hours * 60 + minutes) * 60 + seconds) * 1000;
}

function daysUntil(today: number, weekday: number, ordinal: number): number {
  return ((weekday - today + 7) % 7) + 7 * (ordinal - Number(ordinal > 0 && today !== weekday));
}
