/**
 * How data crosses between a guest and a host function. It is JSON, and for what JSON cannot hold a second line of
 * marks follows. The marks stand apart from the data, so nothing that a server or a file says can pass for one.
 */

/** The keys that lead to a part of a value. */
export type DataPath = string[];

/** A part of an effect's result, which is known after the commit. */
export interface Reference {
  /** The effect's key. */
  key: string;
  path: DataPath;
  /** It is percent-encoded as it is filled in. */
  inUrl?: true;
}

/** What the commit fills in: a part of a result as it is, or a text that is joined from pieces. */
export type Filling = Reference | (string | Reference)[];

export interface Marks {
  /** Where base64 stands for bytes. */
  bytes?: DataPath[];
  /** Where the commit fills in a value. Until then there is `null`, or the start of a text. */
  holes?: { at: DataPath; filling: Filling }[];
}

export interface Marked extends Marks {
  data: unknown;
}

type Container = Record<string, unknown>;

function isObject(part: unknown): part is object {
  return (typeof part === "object" && part !== null) || typeof part === "function";
}

/** Most inputs and answers are a few plain fields, and need no walk. */
function isFlat(value: unknown, fillingOf?: (part: object) => Filling | undefined): boolean {
  if (!isObject(value)) return true;
  return (
    !fillingOf?.(value) && Object.getPrototypeOf(value) === Object.prototype && !Object.values(value).some(isObject)
  );
}

function bytesIn(value: object): Buffer | undefined {
  if (value instanceof ArrayBuffer) return Buffer.from(value);
  const isBytes = value instanceof Uint8Array || value instanceof DataView;
  return isBytes ? Buffer.from(value.buffer, value.byteOffset, value.byteLength) : undefined;
}

/** JSON would make an empty object of each. A Map whose keys would collide, as `1` and `"1"`, becomes pairs. */
function contentsOf(collection: Map<unknown, unknown> | Set<unknown>): object {
  const isKey = (key: unknown): boolean =>
    typeof key === "string" || (typeof key === "number" && !collection.has(`${key}`));
  return collection instanceof Map && collection.keys().every(isKey) ? Object.fromEntries(collection) : [...collection];
}

/** `value` as JSON can hold it. Only the objects on the way to a mark are copied. */
export function mark(value: unknown, fillingOf?: (part: object) => Filling | undefined): Marked {
  const marks: Marks = {};
  const place: DataPath = [];
  const parents: object[] = [];
  const visit = (part: object): unknown => {
    const filling = fillingOf?.(part);
    if (filling) {
      marks.holes ??= [];
      marks.holes.push({ at: [...place], filling });
      return Array.isArray(filling) ? filling[0] : null;
    }
    const bytes = bytesIn(part);
    if (bytes) {
      marks.bytes ??= [];
      marks.bytes.push([...place]);
      return bytes.toString("base64");
    }
    if (ArrayBuffer.isView(part)) return Array.from(part as Float64Array);
    if (typeof part === "function" || "toJSON" in part) return part;
    // JSON.stringify sees no circle through a Map or a Set, and to go on would follow every path of a graph.
    if (parents.includes(part)) throw new TypeError(`Converting circular structure to JSON, at ${spellPlace(place)}`);
    const items = part instanceof Map || part instanceof Set ? contentsOf(part) : part;
    let copy: Container | undefined;
    parents.push(part);
    for (const key of Array.isArray(items) ? items.keys() : Object.keys(items)) {
      const item = (items as Container)[key];
      if (!isObject(item)) continue;
      place.push(`${key}`);
      const marked = visit(item);
      place.pop();
      if (marked === item) continue;
      copy ??= (Array.isArray(items) ? [...items] : { ...items }) as Container;
      copy[key] = marked;
    }
    parents.pop();
    return copy ?? items;
  };
  return { data: isObject(value) ? visit(value) : value, ...marks };
}

/** Undefined where `JSON.stringify` gives that. */
export function encodeData(value: unknown, fillingOf?: (part: object) => Filling | undefined): string | undefined {
  if (isFlat(value, fillingOf)) return JSON.stringify(value);
  const { data, bytes, holes } = mark(value, fillingOf);
  return bytes || holes ? `${JSON.stringify(data)}\n${JSON.stringify({ bytes, holes })}` : JSON.stringify(data);
}

/** For text that `encodeData` made on our own side. */
export function decodeData(text: string | undefined): unknown {
  if (text === undefined) return undefined;
  if (!text.includes("\n")) return JSON.parse(text);
  const [data, marks] = text.split("\n").map((line) => JSON.parse(line));
  return withBytes(data, marks.bytes);
}

/** The same as JSON data, in which bytes are base64. */
export function decodePlain(text: string): unknown {
  return JSON.parse(text.split("\n", 1)[0] as string);
}

/** Changes `data` in place. */
export function withBytes(data: unknown, places: DataPath[] = []): unknown {
  const decoded = (whole: unknown, at: DataPath): unknown =>
    putAt(whole, at, new Uint8Array(Buffer.from(partAt(whole, at) as string, "base64")));
  return places.reduce(decoded, data);
}

/** Follows own keys only, so no place leads to a prototype. */
export function partAt(data: unknown, place: DataPath): unknown {
  const step = (part: unknown, key: string): unknown =>
    part !== undefined && part !== null && Object.hasOwn(part, key) ? (part as Container)[key] : undefined;
  return place.reduce(step, data);
}

/** Replaces a part that is there, and gives the whole. */
export function putAt(data: unknown, place: DataPath, part: unknown): unknown {
  if (place.length === 0) return part;
  (partAt(data, place.slice(0, -1)) as Container)[place.at(-1) as string] = part;
  return data;
}

export function referencesIn({ holes = [] }: Marks): Reference[] {
  return holes.flatMap(({ filling }) => [filling].flat().filter((piece) => typeof piece !== "string"));
}

/** Such as `items[0].id`. */
export function spellPlace(place: DataPath): string {
  const spell = (key: string): string =>
    /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${/^\d+$/.test(key) ? key : JSON.stringify(key)}]`;
  return place.map(spell).join("").replace(/^\./, "");
}
