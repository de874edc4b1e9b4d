import { type Filling, type Reference, spellPlace } from "../../protocol/data.ts";

/**
 * Values that are known after the commit. Each is a proxy that remembers which part of which result it stands for. It
 * can be taken apart and passed to a later effect, and every other use throws: through a trap, or through `ºknown`.
 */

const fillings = new WeakMap<object, Filling>();
/** Only a copy of a result has this as a property of its own. It holds the error to throw. */
const COPIED = Symbol("known after the commit");
const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const ADVICE =
  'It cannot be printed, tested, computed with, written or returned. Pass it as it is to a later effect, or in a fetch whose body is a plain object. To put it in a text or a URL, import { later } from "safeworld:host" and tag the template with it.';

export function tooEarly(subject: string): Error {
  return Object.assign(new Error(`${subject} is known only after the commit. ${ADVICE}`), {
    code: "KNOWN_AFTER_COMMIT",
  });
}

/** What `value` stands for, if it is known only after the commit. */
export function fillingOf(value: unknown): Filling | undefined {
  const filling = fillings.get(value as object);
  if (!filling && Object(value) === value && COPIED in (value as object)) throw Reflect.get(value as object, COPIED)();
  return filling;
}

/** Gives back a value that is about to be tested or compared. sandbox/modules/conditions.ts writes the calls. */
export function ºknown(value: unknown): unknown {
  // To call a part of a result throws the error that names it.
  return typeof value === "function" && fillings.has(value) ? value() : value;
}

ºknown.type = (type: string, value: unknown): string => {
  ºknown(value);
  return type;
};

function opaque(filling: Filling, subject: string, partOf?: (key: string) => unknown): object {
  const refuse = (): never => {
    throw tooEarly(subject);
  };
  const proxy = new Proxy(
    Object.assign(() => {}, { [INSPECT]: refuse }),
    {
      get(_target, key): unknown {
        if (key === "then") return undefined;
        if (key === INSPECT || key === "toJSON") return refuse;
        return typeof key === "string" && partOf ? partOf(key) : refuse();
      },
      apply: refuse,
      has: refuse,
      ownKeys: refuse,
      set: refuse,
      defineProperty: refuse,
      deleteProperty: refuse,
      getOwnPropertyDescriptor: refuse,
    },
  );
  fillings.set(proxy, filling);
  return proxy;
}

/** `origin` names the whole result, as the subject of a sentence. */
export function reference(origin: string, key: string, path: string[]): object {
  const subject = path.length === 0 ? origin : `${origin}, and with it ${spellPlace(path)},`;
  return opaque({ key, path }, subject, (part) => reference(origin, key, [...path, part]));
}

/** What an effect gives: `planned` and `key` are known now, and any other property is a part of its result. */
export function plannedResult(name: string, key: string): object {
  const origin = `The result of ${name}`;
  const error = (): Error => tooEarly(origin);
  const refuse = (): never => {
    throw error();
  };
  const proxy = new Proxy(
    { planned: true, key },
    {
      get(known, part): unknown {
        if (part === COPIED) return error;
        if (part === Symbol.toPrimitive || part === Symbol.iterator) return refuse();
        if (typeof part === "symbol" || part in known || part === "then" || part === "toJSON") {
          return Reflect.get(known, part);
        }
        return reference(origin, key, part === "$result" ? [] : [part]);
      },
      set: refuse,
      // `{ ...result }` would lose the result in silence.
      ownKeys: (known) => [...Reflect.ownKeys(known), COPIED],
      getOwnPropertyDescriptor: (known, part) =>
        part === COPIED
          ? { value: error, enumerable: true, configurable: true }
          : Reflect.getOwnPropertyDescriptor(known, part),
    },
  );
  fillings.set(proxy, { key, path: [] });
  return proxy;
}

/** Starts with a string, and no two strings are neighbours. */
function joined(pieces: (string | Reference)[]): string | object {
  const merged: (string | Reference)[] = [""];
  for (const piece of pieces) {
    if (typeof piece === "string" && typeof merged.at(-1) === "string") merged.push(`${merged.pop()}${piece}`);
    else merged.push(piece);
  }
  return merged.length === 1 ? (merged[0] as string) : opaque(merged, "A text that holds an effect's result");
}

/** The tag for a template whose values may be known only after the commit. */
export function later(texts: readonly string[], ...values: unknown[]): string | object {
  if (!Array.isArray(texts)) throw new TypeError("later is a tag: write it before a template, as in later`…`.");
  const pieces = (at: number): (string | Reference)[] => [fillingOf(values[at]) ?? `${values[at]}`].flat();
  return joined(texts.flatMap((text, at) => (at < values.length ? [text, ...pieces(at)] : text)));
}

/** In a URL, a value is one name or parameter, unless the URL starts with it. */
export function asUrl(url: object): unknown {
  const filling = fillingOf(url);
  if (!Array.isArray(filling)) return url;
  const isData = (piece: string | Reference, at: number): piece is Reference =>
    typeof piece !== "string" && (at > 1 || filling[0] !== "");
  return joined(filling.map((piece, at) => (isData(piece, at) ? { ...piece, inUrl: true } : piece)));
}
