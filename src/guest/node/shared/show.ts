import { INSPECT } from "./symbols.ts";

export type Inspect = (value: unknown, options: object) => string;

type Classes = Record<string, { prototype: object }>;

/**
 * The bundler renames a class that mentions itself or shares a name, and a script would print the new name. Its own
 * remedy, `keepNames`, redefines the name of every function in every fresh context.
 */
export function keepNames(classes: Classes): void {
  for (const [name, Kind] of Object.entries(classes)) Object.defineProperty(Kind, "name", { value: name });
}

/** Gives classes of the web platform their names and tags, and has them print their `fields`, which are getters. */
export function describeClasses(classes: Classes, ...fields: string[]): void {
  const { [INSPECT]: show } = {
    [INSPECT](this: object, depth: number, options: object, inspect: Inspect): unknown {
      if (depth < 0) return `[${this.constructor.name}]`;
      const values = Object.fromEntries(fields.map((field) => [field, Reflect.get(this, field)]));
      return `${this.constructor.name} ${inspect(values, { ...options, depth })}`;
    },
  };
  keepNames(classes);
  for (const [name, { prototype }] of Object.entries(classes)) {
    Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
    if (fields.length > 0)
      Object.defineProperty(prototype, INSPECT, { value: show, configurable: true, writable: true });
  }
}

/** The members of a web platform class are enumerable, unlike those that `class` makes. */
export function listMembers(owner: object, ...names: string[]): void {
  for (const name of names) Object.defineProperty(owner, name, { enumerable: true });
}
