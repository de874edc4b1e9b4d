import { Minimatch } from "minimatch";
import { GUEST_ROOT } from "../../../protocol/changes.ts";
import { lookOf } from "./lookalikes.ts";
import type { Found } from "./walk.ts";

/** As in `[id]` and `[[...slug]]`, which web frameworks use as the names of folders. */
const BRACKETED = /(?<!\\)\[+[^[\]/,{}\\]+\]+/g;
/** Models also write a choice as in a regular expression: `*.(ts|js)`. */
const CHOICE = /(?<![\\@?*+!])(?=\([^()]*\|)/g;

/**
 * Without a slash, a glob matches a name at any depth. With one, it may start at the searched folder or the workspace.
 * Brackets and parentheses also match themselves, and a name also matches as it looks.
 */
export function globMatcher(glob: string, nocase: boolean): (found: Found) => boolean {
  if (/^!(?!\()/.test(glob)) {
    const excluded = globMatcher(glob.slice(1), nocase);
    return (found) => !excluded(found);
  }
  const pattern = lookOf(/\/./.test(glob) ? glob.replace(/^(?:\.\/)+/, "") : `**/${glob}`).replace(
    BRACKETED,
    (set) => `{${set.replace(/[[\]]/g, "\\$&")},${set}}`,
  );
  const options = { dot: true, nocase, nonegate: true, nocomment: true, platform: "linux" } as const;
  const readings = [new Minimatch(pattern.replace(CHOICE, "@"), options)];
  if (pattern.includes("(")) readings.push(new Minimatch(pattern, { ...options, noext: true }));
  return ({ path, relative, isDirectory }) => {
    const names = glob.startsWith("/") ? [path] : new Set([relative, path.slice(GUEST_ROOT.length + 1)]);
    const ending = isDirectory && glob.endsWith("/") ? "/" : "";
    return [...names].some((name) => readings.some((reading) => reading.match(lookOf(name) + ending)));
  };
}

/** The folder in which all of a glob's matches lie, if it names one. */
export function baseOf(glob: string): string | undefined {
  return /^(?!!)([^*?{\\|]+)\//.exec(glob)?.[1];
}
