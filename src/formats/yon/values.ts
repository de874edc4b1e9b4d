import { isLargeInteger, parseExactJson } from "../../util/json.ts";
import { isObject, isRecord } from "../../util/values.ts";
import { StepFailure } from "./failure.ts";
import { WORKFLOW_LIMITS } from "./limits.ts";

// A document's values are text unless it says otherwise, so whatever wants a number or a structure also reads text.

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** What JSON text stands for. Any other value is itself. */
export function asData(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    const data = parseExactJson(value);
    // What is nested too deep stays text, so nothing that walks a value can overflow the stack.
    return Number.isFinite(weigh(data, Number.MAX_SAFE_INTEGER)) ? data : value;
  } catch {
    return value;
  }
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !isLargeInteger(value);
}

/** The value with each large integer as text, for all that does not write it as JSON. Other parts are not copied. */
export function asPlain(value: unknown): unknown {
  if (isLargeInteger(value)) return value.rawJSON;
  if (!isObject(value) || ArrayBuffer.isView(value)) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, asPlain(inner)] as const);
  if (entries.every(([key, inner]) => Object.is(inner, value[key]))) return value;
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2);
}

/** NaN for what is no number. */
export function asNumber(value: unknown): number {
  if (isLargeInteger(value)) return Number(value.rawJSON);
  if (typeof value === "string" && NUMBER.test(value.trim())) return Number(value);
  return typeof value === "number" ? value : Number.NaN;
}

function only<T>(value: T, test: (value: T) => boolean): T | undefined {
  return test(value) ? value : undefined;
}

const CONVERSIONS: [names: string, convert: (value: unknown) => unknown][] = [
  [
    "string str text path url",
    (value) => (isLargeInteger(value) ? value.rawJSON : typeof value === "object" ? undefined : String(value)),
  ],
  ["int integer", (value) => only(asNumber(value), Number.isSafeInteger)],
  ["float number", (value) => only(asNumber(value), Number.isFinite)],
  ["bool boolean", (value) => only(asData(asText(value).toLowerCase()), (data) => typeof data === "boolean")],
  ["list array", (value) => only(asData(value), Array.isArray)],
  ["object map", (value) => only(asData(value), isMap)],
  ["json", asData],
  ["any", (value) => value],
];
const TYPES = new Map(CONVERSIONS.flatMap(([names, convert]) => names.split(" ").map((name) => [name, convert])));

export function isKnownType(type: string): boolean {
  return TYPES.has(type);
}

/** The value as that type, or undefined if it is not one. */
export function convert(value: unknown, type: string | undefined): unknown {
  const conversion = TYPES.get(type ?? "");
  return conversion ? conversion(value) : value;
}

const planned = new WeakSet<object>();

/** Marks what an effect gave, whose other properties are not missing but unknown. */
export function asPlanned(answer: unknown): unknown {
  planned.add(answer as object);
  return answer;
}

/** Follows own properties only, also into JSON text. What is not there is null. */
export function access(root: unknown, path: readonly string[]): unknown {
  let value = root;
  for (const key of path) {
    if (planned.has(value as object) && !Object.hasOwn(value as object, key)) {
      const advice = "A workflow has only its planned and key. A script can pass the rest to a later effect";
      throw new StepFailure("E107", `An effect's result is known only after the commit. ${advice}.`);
    }
    const parsed = asData(value);
    // Text has a length of its own, unless it is a JSON list, or a JSON map with that key.
    const data = key === "length" && !(isObject(parsed) && Object.hasOwn(parsed, key)) ? value : parsed;
    const holder = isLargeInteger(data) ? data.rawJSON : data;
    value = holder !== null && Object.hasOwn(Object(holder), key) ? Object(holder)[key] : null;
  }
  return value ?? null;
}

/** About the length of the value as JSON. It is Infinity, found quickly, if above `max` or nested too deep. */
export function weigh(value: unknown, max: number, depth = 0): number {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value.length + 2 : 8;
  if (depth > WORKFLOW_LIMITS.valueDepth) return Number.POSITIVE_INFINITY;
  let weight = 2;
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    weight += (typeof key === "string" ? key.length : 0) + weigh(inner, max - weight, depth + 1);
    if (weight > max) return Number.POSITIVE_INFINITY;
  }
  return weight;
}
