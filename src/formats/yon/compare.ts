import { StepFailure } from "./failure.ts";
import { quote } from "./report.ts";
import { asNumber, asText } from "./values.ts";

type Magnitude = number | bigint;

const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:(?<=:\d\d:\d\d)\.(\d{1,9}))?(Z|[+-]\d\d:?\d\d)?)?$/;

/** Two numbers or two dates, as values that `<` orders. It is false for NaN, which stands for a missing value. */
export function magnitudes(left: unknown, right: unknown): [Magnitude, Magnitude] {
  if (isMissing(left) || isMissing(right)) return [Number.NaN, Number.NaN];
  for (const read of [numberIn, instantIn]) {
    const [a, b] = [read(left), read(right)];
    if (a !== undefined && b !== undefined) return [a, b];
  }
  const advice = "Only two numbers, or two dates such as 2030-01-31 or 2030-01-31T09:00Z, have an order";
  throw new StepFailure("E107", `Cannot compare ${quote(asText(left))} with ${quote(asText(right))}. ${advice}.`);
}

function isMissing(value: unknown): boolean {
  return value === null || (typeof value === "string" && value.trim() === "");
}

/** A long integer is compared by all of its digits. */
function numberIn(value: unknown): Magnitude | undefined {
  if (typeof value === "string" && /^-?\d{16,300}$/.test(value)) return BigInt(value);
  const number = asNumber(value);
  return Number.isNaN(number) ? undefined : number;
}

/** In nanoseconds. With no zone it is in UTC, so that a workflow gives one answer on every machine. */
function instantIn(value: unknown): bigint | undefined {
  const [, day, time = "00:00", fraction = "", zone = "Z"] =
    ISO_DATE.exec(typeof value === "string" ? value.trim() : "") ?? [];
  const ms = day === undefined ? Number.NaN : Date.parse(`${day}T${time}${zone}`);
  // Date takes 30 February for a day in March.
  if (Number.isNaN(ms) || !new Date(`${day}`).toISOString().startsWith(`${day}`)) return undefined;
  return BigInt(ms) * 1_000_000n + BigInt(fraction.padEnd(9, "0"));
}
