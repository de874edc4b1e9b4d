import { type Method, replaceMethod } from "./replace-method.ts";

/**
 * Some built-in methods test or compare values for their caller, where no rewriting can reach. They are replaced only
 * in a process that may plan an effect.
 */

type Check = (value: unknown) => unknown;
/** The globals of the script, or of a `vm` context. */
export type Realm = typeof globalThis;

const { apply } = Reflect;
/** Each tests what its callback returns: `flatMap` for being an array, and the others for being truthy. */
const TESTING = ["every", "filter", "find", "findIndex", "findLast", "findLastIndex", "flatMap", "some"];
/** The built-in functions, of every checked context, that test their argument. */
const predicates = new WeakSet<object>();
const SEARCHING = ["includes", "indexOf", "lastIndexOf"];

/**
 * `known` throws for a value that is known only after the commit, of which there is none until `anyPlanned`. `jsonOf`
 * gives what such a text parses to.
 */
export function checkBuiltIns(realm: Realm, known: Check, anyPlanned: () => boolean, jsonOf: Check): void {
  checkCallbacks(realm, known);
  checkSearches(realm, known, anyPlanned);
  checkFlat(realm, known, anyPlanned);
  replaceMethod(realm.JSON, "parse", (original) => ({
    // A reviver would have to run at the commit.
    method: (text, reviver) => (!reviver && jsonOf(text)) || original(text, reviver),
  }));
}

function checkCallbacks(realm: Realm, known: Check): void {
  const ofNumbers = (["isFinite", "isInteger", "isNaN", "isSafeInteger"] as const).map((name) => realm.Number[name]);
  for (const predicate of [realm.Boolean, realm.Array.isArray, ...ofNumbers]) predicates.add(predicate);
  const tested = (callback: Method): Method =>
    function (...args) {
      return known(apply(callback, this, args));
    };
  const calling = (through: (callback: Method) => Method) => (original: Method) => ({
    method(this: unknown, callback: unknown, self: unknown): unknown {
      if (predicates.has(callback as object))
        return original.call(this, (item: unknown) => (callback as Check)(known(item)));
      return original.call(this, typeof callback === "function" ? through(callback as Method) : callback, self);
    },
  });
  const [testing, mapping] = [calling(tested), calling((callback) => callback)];
  for (const { prototype: owner } of [realm.Array, Object.getPrototypeOf(realm.Int8Array), realm.Iterator]) {
    for (const name of TESTING) replaceMethod(owner, name, testing);
    replaceMethod(owner, "map", mapping);
  }
}

/** `flat` asks whether each item is an array, down to its depth. */
function checkFlat(realm: Realm, known: Check, anyPlanned: () => boolean): void {
  const { forEach } = Array.prototype;
  const check = (list: unknown, depth: number): void => {
    if (depth >= 1) forEach.call(list, (item) => Array.isArray(known(item)) && check(item, depth - 1));
  };
  replaceMethod(realm.Array.prototype, "flat", (original) => ({
    method(this: unknown, depth: unknown = 1): unknown {
      const flattened = original.call(this, depth);
      if (anyPlanned()) check(this, Number(depth));
      return flattened;
    },
  }));
}

/** A search that finds the same placeholder is right. One that finds nothing could have matched after the commit. */
function checkSearches(realm: Realm, known: Check, anyPlanned: () => boolean): void {
  const searching = (original: Method) => ({
    method(this: unknown, ...args: unknown[]): unknown {
      const found = apply(original, this, args);
      if ((found !== false && found !== -1) || !anyPlanned()) return found;
      // Nothing that the commit fills in is the same as an object of the guest's.
      const isPrimitive = Object(known(args[0])) !== args[0];
      if (isPrimitive && Array.isArray(this)) for (let at = 0; at < this.length; at++) known(this[at]);
      return found;
    },
  });
  for (const name of SEARCHING) replaceMethod(realm.Array.prototype, name, searching);

  for (const { prototype } of [realm.Map, realm.Set]) {
    const has = prototype.has as Method;
    const lookingUp = (original: Method) => ({
      method(this: unknown, key: unknown): unknown {
        if (typeof key === "function" && !has.call(this, key)) known(key);
        return original.call(this, key);
      },
    });
    for (const name of ["delete", "get", "has"]) replaceMethod(prototype, name, lookingUp);
  }
}
