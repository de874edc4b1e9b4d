import type { Effect } from "../protocol/changes.ts";
import { type DataPath, encodeData, partAt, putAt, type Reference, spellPlace, withBytes } from "../protocol/data.ts";
import { MB } from "../protocol/limits.ts";
import type { RegisteredFunction } from "./functions.ts";

/** An effect's input may have holes, where the commit puts parts of earlier effects' results. */

export type EffectInput = Pick<Effect, "input" | "bytes" | "holes">;

/** Each hole may repeat a large result, so a small plan could otherwise fill the host's memory. */
const MAX_FILLED_MB = 64;
/** The codes of zod issues on an object or a list that no value in its holes could cure. */
const CERTAIN_FAULTS = ["unrecognized_keys", "invalid_type", "too_big", "too_small"];

/** The input as a host function gets it, apart from its holes. The plan's own copy is left as it is. */
export function revived({ input, bytes, holes }: EffectInput): unknown {
  return bytes || holes ? withBytes(structuredClone(input), bytes) : input;
}

/** An id of 64 bits that was parsed as a number would name some other record. */
function mayBeRounded(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64;
}

/** Throws, with the end of a sentence about the effect, if a result lacks what is asked of it. */
export function filled(effect: EffectInput, resultOf: (key: string) => unknown): unknown {
  let size = 0;
  const part = ({ key, path }: Reference, isInText = false): unknown => {
    const value = partAt(resultOf(key), path);
    const what = `${path.length > 0 ? `${spellPlace(path)} from ` : ""}an earlier result`;
    if (value === undefined) throw new Error(`needs ${what}, and there is no such value`);
    if (isInText && typeof value === "object") throw new Error(`puts ${what} in a text, but it is no text or number`);
    if (mayBeRounded(value)) throw new Error(`needs ${what}, an integer so large that it may have been rounded`);
    size += encodeData(value)?.length ?? 0;
    if (size > MAX_FILLED_MB * MB) throw new Error(`takes more than ${MAX_FILLED_MB} MB from earlier results`);
    return structuredClone(value);
  };
  const text = (piece: string | Reference): string => {
    if (typeof piece === "string") return piece;
    const value = String(part(piece, true));
    if (piece.inUrl && /^\.{0,2}$/.test(value))
      throw new Error(`would put '${value}' in a URL, which changes its path`);
    return piece.inUrl ? encodeURIComponent(value) : value;
  };
  return (effect.holes ?? []).reduce(
    (input, { at, filling }) => putAt(input, at, Array.isArray(filling) ? filling.map(text).join("") : part(filling)),
    revived(effect),
  );
}

/** The issues that no value in the holes could put right. */
export function certainIssues<Issue extends { code: string; path: PropertyKey[] }>(
  issues: Issue[],
  { holes = [] }: EffectInput,
): Issue[] {
  const name = (place: PropertyKey[]): string => JSON.stringify(place.map(String));
  const leadingTo = (place: PropertyKey[]): string[] => place.map((_, length) => name(place.slice(0, length)));
  const places = new Set(holes.map(({ at }) => name(at)));
  const parents = new Set(holes.flatMap(({ at }) => leadingTo(at)));
  return issues.filter(
    ({ code, path }) =>
      ![...leadingTo(path), name(path)].some((place) => places.has(place)) &&
      (!parents.has(name(path)) || CERTAIN_FAULTS.includes(code)),
  );
}

/** The effect's resource, if it does not depend on a hole. The commit works it out again. */
export function resourceAhead(declared: RegisteredFunction, effect: EffectInput): string | undefined {
  const places = (effect.holes ?? []).map(({ at }) => at);
  if (declared.resourceAhead) return declared.resourceAhead(effect.input, places);
  if (!declared.resource) return "";
  if (places.some((at) => at.length === 0)) return undefined;
  const input = revived(effect);
  let isNeeded = false;
  const get = (): void => {
    isNeeded = true;
  };
  const parentOf = (at: DataPath): unknown => partAt(input, at.slice(0, -1));
  for (const at of places) Object.defineProperty(parentOf(at), at.at(-1) as string, { get });
  try {
    const resource = declared.resource(input);
    return !isNeeded && typeof resource === "string" ? resource : undefined;
  } catch {
    // It was written for an input that its schema has parsed.
    return undefined;
  }
}
