import { plural } from "../../../../util/words.ts";
import { type Bytes, refuse } from "../../system.ts";
import { parseDate } from "../shared/dates.ts";
import { strftime } from "../shared/strftime.ts";
import { formatLocal } from "../shared/zones.ts";
import type { Repository, Signature } from "./repository.ts";

const FORMATS = new Map(
  Object.entries({
    default: "%a %b %-d %H:%M:%S %Y %z",
    iso: "%F %T %z",
    iso8601: "%F %T %z",
    "iso-strict": "%FT%T%:z",
    "iso8601-strict": "%FT%T%:z",
    rfc: "%a, %-d %b %Y %T %z",
    rfc2822: "%a, %-d %b %Y %T %z",
    short: "%F",
    raw: "%s %z",
    unix: "%s",
  }),
);

function ago(seconds: number): string {
  if (seconds < 0) return "in the future";
  let count = seconds;
  for (const [unit, below, next] of [
    ["second", 90, 60],
    ["minute", 90, 60],
    ["hour", 36, 24],
  ] as const) {
    if (count < below) return `${plural(count, unit)} ago`;
    count = Math.round(count / next);
  }
  if (count < 14) return `${plural(count, "day")} ago`;
  if (count < 365)
    return `${count < 70 ? plural(Math.round(count / 7), "week") : plural(Math.round(count / 30), "month")} ago`;
  if (count >= 1825) return `${plural(Math.floor((count + 183) / 365), "year")} ago`;
  const months = Math.round((count * 12) / 365);
  return `${plural(Math.floor(months / 12), "year")}${months % 12 > 0 ? `, ${plural(months % 12, "month")}` : ""} ago`;
}

export function formatDate(repo: Repository, { seconds, zone }: Signature, given = "default"): Bytes {
  const style = given === "local" ? "default" : given.replace(/^([^:]*)-local(?=:|$)/, "$1");
  if (style === "relative") return ago(Math.floor(Date.now() / 1000) - seconds);
  const format = /^format:(.*)/s.exec(style)?.[1] ?? FORMATS.get(style) ?? refuse(`git: the date format ${given}`);
  if (style !== given) {
    const local = style === "default" ? format.replace(" %z", "") : format;
    return formatLocal(local, seconds * 1000, repo.process.env.get("TZ"));
  }
  const offset = Math.trunc(Number(zone) / 100) * 60 + (Number(zone) % 100);
  return strftime(format, seconds * 1000, { offset, name: "" });
}

/** In seconds. To git, a day with no time has the present one, and `2.weeks` is in the past. */
export function parseMoment(repo: Repository, text: Bytes): number {
  const zone = repo.process.env.get("TZ");
  const clock = /^\d{4}-\d\d-\d\d$/.test(text) ? formatLocal(" %T", Date.now(), zone) : "";
  const words = text.replace(/^(\d+)[. ]?((?:second|minute|hour|day|week|month|year)s?)(?:[. ]ago)?$/, "$1 $2 ago");
  return Math.floor(
    (parseDate(words + clock, zone) ?? refuse(`git: the date ${text}`, "Write it as 2024-01-31 12:00.")) / 1000,
  );
}
