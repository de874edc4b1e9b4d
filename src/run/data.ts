import * as z from "zod";
import { type Marked, partAt, withBytes } from "../protocol/data.ts";

/** Deeper data would overflow the stack of whatever in the host walks it, `JSON.stringify` included. */
const MAX_DEPTH = 1000;

/** A guest's encoded data, with its bytes, as data that is safe to hand on. */
export function parseData(untrustedText: string): { data: unknown } | { fault: string } {
  const parsed = parseMarked(untrustedText);
  return "fault" in parsed ? parsed : { data: withBytes(parsed.data, parsed.bytes) };
}

function parseJson(untrustedJson: string): { data: unknown } | { fault: string } {
  let data: unknown;
  try {
    data = JSON.parse(untrustedJson);
  } catch {
    return { fault: "is not JSON" };
  }
  const tooDeep = untrustedJson.length > 2 * MAX_DEPTH && isDeeperThan(MAX_DEPTH, data);
  return tooDeep ? { fault: `is nested deeper than the limit of ${MAX_DEPTH} levels` } : { data };
}

let marksSchema: z.ZodType<Omit<Marked, "data">> | undefined;

function parseMarks(untrusted: unknown): Omit<Marked, "data"> | undefined {
  if (!marksSchema) {
    const place = z.array(z.string());
    const reference = z.object({ key: z.uuid(), path: place, inUrl: z.literal(true).optional() });
    const filling = z.union([reference, z.tuple([z.string()], z.union([z.string(), reference]))]);
    marksSchema = z.object({
      bytes: z.array(place).optional(),
      holes: z
        .array(z.object({ at: place, filling }))
        .min(1)
        .optional(),
    });
  }
  return marksSchema.safeParse(untrusted).data;
}

/** The same for text that may have a line of marks. Each mark must fit its own part of the data. */
export function parseMarked(untrustedText: string): Marked | { fault: string } {
  const end = untrustedText.indexOf("\n");
  if (end < 0) return parseJson(untrustedText);
  const parsed = parseJson(untrustedText.slice(0, end));
  const second = parseJson(untrustedText.slice(end));
  if ("fault" in parsed) return parsed;
  const marks = "data" in second ? parseMarks(second.data) : undefined;
  const { bytes = [], holes = [] } = marks ?? {};
  const places = [...bytes, ...holes.map(({ at }) => at)];
  const fits =
    new Set(places.map((place) => JSON.stringify(place))).size === places.length &&
    places.every((place) => place.length === 0 || typeof partAt(parsed.data, place.slice(0, -1)) === "object") &&
    bytes.every((place) => typeof partAt(parsed.data, place) === "string") &&
    holes.every(({ at, filling }) => partAt(parsed.data, at) === (Array.isArray(filling) ? filling[0] : null));
  return marks && fits ? { ...parsed, ...marks } : { fault: "is not JSON" };
}

/** About how many values JSON text holds. It costs no memory, where parsing can take thirty times the text's size. */
export function countValues(untrustedJson: string): number {
  let values = 1;
  let inString = false;
  for (let at = 0; at < untrustedJson.length; at++) {
    const char = untrustedJson[at];
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (!inString && (char === "," || char === "[" || char === "{")) values++;
  }
  return values;
}

function isDeeperThan(levels: number, data: unknown): boolean {
  if (typeof data !== "object" || data === null) return false;
  return (
    levels === 0 || (Array.isArray(data) ? data : Object.values(data)).some((item) => isDeeperThan(levels - 1, item))
  );
}
