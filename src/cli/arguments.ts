import { InvalidArgumentError, Option } from "commander";

/** Parsers for options' values. Commander puts the option's name before each message. */

export const PLAN_ARGUMENT = "its id, or the start of it";

export function scopeOption(): Option {
  return new Option("--scope <scope>", "whose agents load, besides the shipped ones").choices([
    "user",
    "project",
    "both",
  ]);
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

export function portNumber(text: string): number {
  if (wholeNumber(text) > 65_535) throw new InvalidArgumentError("It must be a port, from 0 to 65535.");
  return Number(text);
}

/** A second file would replace the first, and so drop its restrictions. */
export function oneFile(text: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("It may be given only once. Put both in one file.");
  return text;
}

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

export function namedValues(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("It must be NAME=VALUE.");
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A date, or a span such as `2h`, which is that long ago. */
export function moment(text: string): Date {
  const [, amount, unit = ""] = /^(\d+)([smhd])$/.exec(text) ?? [];
  const date = amount ? new Date(Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0)) : dateIn(text);
  if (date && !Number.isNaN(date.getTime())) return date;
  throw new InvalidArgumentError("It must be a date such as 2026-03-01T09:00, or a span such as 30m, 2h or 7d.");
}

/** `new Date` finds a date in almost any text, takes February 31 for a day in March, and reads a bare day as UTC. */
function dateIn(text: string): Date | undefined {
  const [day] = /^\d{4}-\d\d-\d\d/.exec(text) ?? [];
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return undefined;
  return new Date(text === day ? `${day}T00:00` : text);
}
