import picomatch from "picomatch";
import { normalPath } from "./paths.ts";
import type { Glob } from "./types.ts";

const WILDCARD = /[*?[\]{}\\]/;
const EVERYTHING: Glob = { literal: "", expression: "" };

export function hasWildcard(pattern: string): boolean {
  return WILDCARD.test(pattern);
}

/** A folder written as `data/` means all that is in it. */
export function normalPattern(pattern: string): string {
  return normalPath(pattern.endsWith("/") ? `${pattern}**` : pattern);
}

/** Translates a pattern in normal form. Undefined matches everything. Throws on unbalanced brackets. */
export function toGlob(pattern: string): Glob | undefined {
  if (pattern === "**") return undefined;
  if (!hasWildcard(pattern)) return { literal: pattern };
  const folder = pattern.endsWith("/**") ? pattern.slice(0, -3) : undefined;
  if (folder !== undefined && !hasWildcard(folder)) return { literal: folder, inside: true };
  const sources = (folder === undefined ? [pattern] : [pattern, folder]).map(toExpression);
  const literal = pattern.slice(0, Math.max(0, pattern.lastIndexOf("/", pattern.search(WILDCARD))));
  return { literal, expression: sources.join("|") };
}

/** The folders above a match: for `out/reports/a.csv`, they are `out` and `out/reports`. */
export function parentsOf(pattern: string): Glob[] {
  // A slash inside braces or brackets, or after a backslash, ends no folder's name.
  const marks = [...pattern.matchAll(/\\.|\[[^\]]*\]|[{}/]/gs)];
  let depth = 0;
  return marks.flatMap(({ 0: mark, index }) => {
    depth += Number(mark === "{") - Number(mark === "}");
    return mark === "/" && depth === 0 && index > 0 ? (toGlob(pattern.slice(0, index)) ?? EVERYTHING) : [];
  });
}

function toExpression(pattern: string): string {
  // picomatch would pass these on to the regular expression, but in a path they are ordinary characters.
  const escaped = pattern.replace(/\\.|[()|"+]/gs, (found) => (found.length === 1 ? `\\${found}` : found));
  const options = { dot: true, nonegate: true, noextglob: true, posix: true, windows: false };
  return picomatch.makeRe(escaped, { ...options, strictBrackets: true, fastpaths: false, debug: true }).source;
}
