import { type Bytes, refuse } from "../../system.ts";
import { strftime, UTC, type Zone } from "./strftime.ts";

/** `strftime` in the zone that `TZ` names. */
export function formatLocal(format: Bytes, timeMs: number, name: Bytes | undefined): Bytes {
  return strftime(format, timeMs, zoneAt(name, timeMs));
}

/** The zone that `TZ` names, at a moment. */
export function zoneAt(name: Bytes | undefined, timeMs: number): Zone {
  if (!name || /^(Etc\/)?UTC0?$/.test(name)) return UTC;
  let label: string | undefined;
  try {
    const parts = new Intl.DateTimeFormat("en", { timeZone: name, timeZoneName: "longOffset" }).formatToParts(timeMs);
    label = name.includes("/") ? parts.find(({ type }) => type === "timeZoneName")?.value : undefined;
  } catch {
    // Refused below.
  }
  if (label === undefined) refuse(`The time zone ${name}`, "Use UTC or a name such as Europe/Paris.");
  const [, sign, hours = 0, minutes = 0] = /([-+])(\d+):(\d+)/.exec(label) ?? [];
  return {
    offset: (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)),
    get name(): string {
      return refuse(`The abbreviation of the time zone ${name}`, "Use a format with %z in place of %Z.");
    },
  };
}
