import { errors } from "./checks.ts";

/** A function, or class, that can be imported and extended, and throws when it is used. */
export function refusing(what: string, instead: string): () => never {
  return function refuse(): never {
    throw errors().unavailable(what, instead);
  };
}

/** One such function for each of the `names`, which are parted by white space. */
export function refusingAll(owner: string, names: string, instead: string): Record<string, () => never> {
  return Object.fromEntries(names.split(/\s/).map((name) => [name, refusing(`${owner}.${name}`, instead)]));
}
