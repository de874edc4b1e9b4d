import { posix } from "node:path";
import { isWithin } from "../util/paths.ts";
import type { Glob } from "./types.ts";

/** One spelling for each path: no `.`, no inner `..`, no doubled or final slash. The workspace itself is `.`. */
export function normalPath(path: string): string {
  const normal = posix.normalize(path);
  return normal.length > 1 && normal.endsWith("/") ? normal.slice(0, -1) : normal;
}

/** For a path in normal form. */
export function leavesWorkspace(path: string): boolean {
  return path.startsWith("/") || path === ".." || path.startsWith("../") || path.includes("\0");
}

/** Whether a link at `path` points outside, going by its own target alone and following no other link. */
export function linkLeavesWorkspace(path: string, target: string): boolean {
  return posix.isAbsolute(target) || leavesWorkspace(posix.join(path, "..", target));
}

/** Names that some filesystem takes for the same file fold to the same text. */
export function fold(path: string): string {
  if (!/[^ -~]/.test(path)) return path.toLowerCase();
  // Lower case alone leaves ſ and ß apart from s, and spells sigma by its place in a word.
  const cased = path.toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ");
  return cased.replace(/\p{Default_Ignorable_Code_Point}/gu, "").normalize("NFC");
}

export class PathPattern {
  readonly #literal: string;
  readonly #inside: boolean;
  readonly #expression: RegExp | undefined;

  constructor({ literal, inside, expression }: Glob) {
    this.#literal = literal;
    this.#inside = inside ?? false;
    // A name may hold a newline.
    this.#expression = expression === undefined ? undefined : new RegExp(expression, "s");
  }

  covers(path: string): boolean {
    if (this.#inside) return isWithin(path, this.#literal);
    return this.#expression ? path.startsWith(this.#literal) && this.#expression.test(path) : path === this.#literal;
  }
}
