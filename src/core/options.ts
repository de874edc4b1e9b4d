import { misuse } from "../protocol/errors.ts";

export function checkKeys(options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) misuse(`There is no option '${unknown}'. The options are ${known.join(", ")}.`);
}

export function checkCounts(counts: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(counts)) {
    if (value !== undefined && !(Number.isSafeInteger(value) && (value as number) >= 0)) {
      misuse(`${name} must be a whole number, 0 or more.`);
    }
  }
}
