import { natives } from "../../kernel.ts";

/** What an object is called. */
export interface TypeNames {
  /** That of its class, or null if it has no prototype. */
  kind: string | null;
  /** Its `Symbol.toStringTag`, unless that prints as a property. */
  tag: string;
}

function isInstance(value: object, Kind: NewableFunction): boolean {
  try {
    return value instanceof Kind;
  } catch {
    return false;
  }
}

/** The class that a prototype belongs to. */
export function ownConstructor(prototype: object): NewableFunction | undefined {
  // There it is a getter of ours.
  if (prototype === natives.Promise.prototype) return prototype.constructor;
  const { value } = Object.getOwnPropertyDescriptor(prototype, "constructor") ?? {};
  return typeof value === "function" ? value : undefined;
}

export function className(value: object): string | undefined {
  for (let link: object | null = value; link; link = Object.getPrototypeOf(link)) {
    const Kind = ownConstructor(link);
    if (Kind && Kind.name !== "" && isInstance(value, Kind)) return String(Kind.name);
  }
  return undefined;
}

export function tagOf(value: object, showHidden: boolean): string {
  const tag: unknown = Reflect.get(value, Symbol.toStringTag);
  if (typeof tag !== "string") return "";
  const own = Object.getOwnPropertyDescriptor(value, Symbol.toStringTag);
  return own && (showHidden || own.enumerable) ? "" : tag;
}

/** As in `Registry(2) [Map]`. `builtIn` stands in for the class of an object that has no prototype. */
export function title({ kind, tag }: TypeNames, builtIn: string, size?: number): string {
  const count = size === undefined ? "" : `(${size})`;
  if (kind === null) return `[${builtIn}${count}: null prototype]${tag && tag !== builtIn ? ` [${tag}]` : ""}`;
  const at = kind.indexOf(tag);
  const next = kind.charAt(at + tag.length);
  const isInName = tag === "" || (at >= 0 && (next === "" || next !== next.toLowerCase()));
  return `${kind}${count}${isInName ? "" : ` [${tag}]`}`;
}

/** The tag, where it says more than the class's name. */
export function extraTag({ kind, tag }: TypeNames): string {
  return tag && tag !== kind ? ` [${tag}]` : "";
}

/** Whether a class is the language's own. */
export function isBuiltIn(Kind: unknown): boolean {
  if (typeof Kind !== "function") return false;
  return Object.hasOwn(globalThis, Kind.name) && Function.prototype.toString.call(Kind).endsWith("{ [native code] }");
}
