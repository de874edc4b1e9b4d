import { type Filling, type Reference, spellPlace } from "../../protocol/data.ts";
import { checkBuiltIns, type Realm } from "./built-in-tests.ts";
import { callerIsPackage, callSites, onlyPackagesRun } from "./caller.ts";
import { replaceMethod } from "./replace-method.ts";

/**
 * Values that are known after the commit. Each is a proxy that remembers which part of which result it stands for. It
 * can be taken apart and passed to a later effect, and every other use throws: through a trap, or through `ºknown`.
 */

type Access = (owner: unknown, key: PropertyKey, value?: unknown) => unknown;

const fillings = new WeakMap<object, Filling>();
/** The placeholders that a package may test: each whole body or header that a package read from a planned response. */
const packagesOwn = new WeakSet<object>();
/** For the text of an answer, while it is not known whether the package that read it means it as JSON. */
const unparsed = new WeakMap<object, { json: object; refuse(): never }>();
/** The name of each effect whose `key` has been read, by that key. It is empty once `$key` has been read too. */
const keysRead = new Map<string, string>();
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;
/** Makes what `Object.fromEntries` gives for a planned response's headers. */
export const records = new WeakMap<object, () => object>();
let isExpecting = false;
let anyPlanned = false;
let lastType = "";
/** The part of a result that a logical assignment is about to store. */
let assigned: unknown;
/** Only a copy of a result has this as a property of its own. It holds the error to throw. */
const COPIED = Symbol("known after the commit");
export const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const ADVICE =
  'It cannot be printed, tested, computed with, written or returned. Pass it as it is to a later effect, or in a fetch whose body is a plain object. To put it in a text or a URL, import { later } from "safeworld:host" and tag the template with it.';

function refusal(message: string): Error {
  return Object.assign(new Error(message), { code: "KNOWN_AFTER_COMMIT" });
}

export function tooEarly(subject: string): Error {
  return refusal(`${subject} is known only after the commit. ${ADVICE}`);
}

/** What `value` stands for, if it is known only after the commit. */
export function fillingOf(value: unknown): Filling | undefined {
  unparsed.get(value as object)?.refuse();
  const filling = fillings.get(value as object);
  if (!filling && Object(value) === value && COPIED in (value as object)) throw Reflect.get(value as object, COPIED)();
  return filling;
}

function isPart(value: unknown): value is () => never {
  return typeof value === "function" && anyPlanned && fillings.has(value);
}

/** An HTTP client tests its answer only to pass it on. If the script has called it, the script is asking. */
function isUntestable(value: unknown): value is () => never {
  return isPart(value) && !(packagesOwn.has(value) && onlyPackagesRun());
}

/** Gives back a value that is about to be tested or compared. sandbox/modules/conditions.ts writes the calls. */
export function ºknown(value: unknown): unknown {
  // To call a part of a result throws the error that names it.
  return isUntestable(value) ? value() : value;
}

/** For `a === b`. What the commit fills in is the same as itself, and as no symbol or object of the guest's. */
ºknown.same = (a: unknown, b: unknown): boolean => {
  if (a === b) return true;
  if (isPart(a) ? !isUnique(b) : isPart(b) && !isUnique(a)) for (const value of [a, b]) ºknown(value);
  return false;
};

function isUnique(value: unknown): boolean {
  return typeof value === "symbol" || (Object(value) === value && !fillings.has(value as object));
}

/** `typeof a` becomes `type(mayBePart(typeof a) && a)`, so the variable is read again only if it may be a placeholder. */
ºknown.mayBePart = (type: string): boolean => {
  lastType = type;
  return anyPlanned && type === "function";
};

ºknown.type = (value: unknown): string => (value === false ? lastType : typeof ºknown(value));

ºknown.assigned = (value: unknown): unknown => {
  if (isPart(value)) assigned = value;
  return value;
};

ºknown.unlessAssigned = (value: unknown): unknown => {
  if (!isUntestable(value)) return value;
  const isAssigned = value === assigned;
  assigned = undefined;
  return isAssigned ? value : value();
};

/** For `owner.method(await …)`, which reads the method before its argument can make the first use of `fetch`. */
ºknown.early = (owner: unknown): unknown => {
  expectResults();
  return owner;
};

/** For `owner.key &&= value`: the proxy checks the property's value as the operator reads it. */
ºknown.owner = (owner: unknown, write: Access, read?: Access): unknown => {
  if (!read && (!anyPlanned || Object(owner) !== owner)) return owner;
  const get = (_: object, key: PropertyKey): unknown =>
    ºknown(read ? read(owner, key) : Reflect.get(owner as object, key));
  const set = (_: object, key: PropertyKey, value: unknown): boolean => {
    write(owner, key, value);
    return true;
  };
  return new Proxy({}, { get, set });
};

function opaque(filling: Filling, subject: string, partOf?: (key: string) => unknown, onUse?: () => void): object {
  const refuse = (): never => {
    onUse?.();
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
function reference(origin: string, key: string, path: string[]): object {
  const subject = path.length === 0 ? origin : `${origin}, and with it ${spellPlace(path)},`;
  return opaque({ key, path }, subject, (part) => reference(origin, key, [...path, part]));
}

/** The body or a header of a planned request's answer. */
export function answerPart(origin: string, key: string, path: string[]): object {
  const part = reference(origin, key, path);
  if (callerIsPackage()) packagesOwn.add(part);
  return part;
}

/**
 * The text of an answer, for a package. Its caller may expect that text or its JSON, so it has the named parts of the
 * JSON, and as a whole stands for neither until the package has tried to parse it.
 */
export function answerText(origin: string, key: string): object {
  const json = answerPart(origin, key, ["json"]);
  const refuse = (): never => {
    const message = `${origin} was read by a package, which may mean it as text or as JSON. For the text, put it in a template tagged later. For the JSON, pass its $result.`;
    throw refusal(message);
  };
  const partOf = (part: string): unknown => {
    if (part === "$result") return json;
    if (!unparsed.has(text) || !/^(?:length|\d+)$/.test(part)) return Reflect.get(json, part);
    // The package that read it knows that it is text. OpenAI's client notes its length.
    return onlyPackagesRun() ? reference(origin, key, ["body", part]) : refuse();
  };
  // A package may hold V8's own `JSON.parse`, and hand the text on when that throws.
  const noteParsing = (): void => {
    const caller = callSites().find((site) => !site.getFileName()?.startsWith("safeworld:"));
    if (!caller || caller.getLineNumber() !== null || caller.getFunctionName() !== "parse") return;
    unparsed.delete(text);
    fillings.set(text, { key, path: ["json"] });
  };
  const text = opaque({ key, path: ["body"] }, origin, partOf, noteParsing);
  unparsed.set(text, { json, refuse });
  packagesOwn.add(text);
  return text;
}

/** Call it before an effect can be planned: in `ids.has((await create()).id)`, the method is read first. */
export function expectResults(): void {
  if (isExpecting) return;
  isExpecting = true;
  checkRealm(globalThis);
}

/** Makes a context's built-in methods check for placeholders, if the process expects any. */
export function checkRealm(realm: Realm): void {
  if (!isExpecting) return;
  checkBuiltIns(
    realm,
    ºknown,
    () => anyPlanned,
    (text) => unparsed.get(text as object)?.json,
  );
  replaceMethod(realm.Object, "fromEntries", (original) => ({
    method: (pairs) => records.get(pairs as object)?.() ?? original(pairs),
  }));
}

/** Throws if a call's input holds an effect's `key`, by which a script most often means a field of the result. */
export function checkKeys(input: string): void {
  if (keysRead.size === 0) return;
  for (const [key] of (input.split("\n", 1)[0] as string).matchAll(UUID)) {
    const name = keysRead.get(key);
    if (!name) continue;
    const message = `This input holds the key of ${name}, which is its idempotency key and no part of its result. Read $result.key for the result's own field, or $key to pass the idempotency key.`;
    throw refusal(message);
  }
}

/** What an effect gives: `planned` and `key` are known now, and any other property is a part of its result. */
export function plannedResult(name: string, key: string): object {
  anyPlanned = true;
  const origin = `The result of ${name}`;
  const error = (): Error => tooEarly(origin);
  const refuse = (): never => {
    throw error();
  };
  const isKnown = (known: object, part: string | symbol): boolean =>
    typeof part === "symbol" || part in known || part === "then" || part === "toJSON";
  /** Whether the result has a part is not known either. */
  const asked = (known: object, part: string | symbol): string | symbol =>
    isKnown(known, part) ? part : (ºknown(reference(origin, key, [part as string])) as never);
  const proxy = new Proxy(
    { planned: true, key },
    {
      get(known, part): unknown {
        if (part === COPIED) return error;
        if (part === Symbol.toPrimitive || part === Symbol.iterator) return refuse();
        if (part === "$key") {
          keysRead.set(key, "");
          return key;
        }
        if (part === "key" && !keysRead.has(key)) keysRead.set(key, name);
        if (isKnown(known, part)) return Reflect.get(known, part);
        return reference(origin, key, part === "$result" ? [] : [part as string]);
      },
      has: (known, part) => Reflect.has(known, asked(known, part)),
      set: refuse,
      // `{ ...result }` would lose the result in silence.
      ownKeys: (known) => [...Reflect.ownKeys(known), COPIED],
      getOwnPropertyDescriptor: (known, part) =>
        part === COPIED
          ? { value: error, enumerable: true, configurable: true }
          : Reflect.getOwnPropertyDescriptor(known, asked(known, part)),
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
  const pieces = (at: number): (string | Reference)[] =>
    [fillings.get(values[at] as object) ?? fillingOf(values[at]) ?? `${values[at]}`].flat();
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
