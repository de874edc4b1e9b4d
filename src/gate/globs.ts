import picomatch from "picomatch";
import { isWithin } from "../util/paths.ts";
import { normalPath } from "./paths.ts";
import type { Glob } from "./types.ts";

const WILDCARD = /[*?[\]{}\\]/;
/** An escape, a class, a range or one character. */
const TOKEN = /\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\{[\w-]+(?:\.\.[\w-]+)+\}|./gs;
const MAX_CHOICES = 256;
const EVERYTHING: Glob = { literal: "", expression: "" };

export function hasWildcard(pattern: string): boolean {
  return WILDCARD.test(pattern);
}

/** A folder written as `data/` means all that is in it. */
export function normalPattern(pattern: string): string {
  return normalPath(pattern.endsWith("/") ? `${pattern}**` : pattern);
}

/**
 * Translates a pattern in normal form. Undefined matches everything. Throws on unbalanced brackets, and on a range that
 * it cannot match. With `alsoAsNamed`, `[...slug]` matches that very name, as well as one of its characters.
 */
export function toGlob(pattern: string, alsoAsNamed = false): Glob | undefined {
  if (pattern === "**") return undefined;
  if (!hasWildcard(pattern)) return { literal: pattern };
  const folder = pattern.endsWith("/**") ? pattern.slice(0, -3) : undefined;
  if (folder !== undefined && !hasWildcard(folder)) return { literal: folder, inside: true };
  const choices = choicesIn(pattern).flatMap((choice) => (alsoAsNamed ? [choice, asNamed(choice)] : choice));
  const sources = [...new Set(choices.flatMap((choice) => [choice, choice.replace(/\/\*\*$/, "")]))].map(toExpression);
  const start = pattern.slice(0, Math.max(0, pattern.lastIndexOf("/", pattern.search(WILDCARD))));
  // A choice can leave that folder by `..`.
  const literal = choices.every((choice) => isWithin(choice, start)) ? start : "";
  return { literal, expression: sources.join("|") };
}

function asNamed(pattern: string): string {
  return pattern.replace(TOKEN, (token) => (token.startsWith("[") ? token.replace(/[*?[\]{}\\]/g, "\\$&") : token));
}

/** Inside braces, picomatch does not see where a name starts or ends. So those that hold a `/` or a `**` are multiplied out. */
export function choicesIn(pattern: string): string[] {
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of pattern.matchAll(TOKEN)) {
    if (token === "{" && depth++ === 0) start = index;
    if (token !== "}" || depth === 0 || --depth > 0) continue;
    const inner = pattern.slice(start + 1, index);
    const items = split(inner, ",");
    if (items.length < 2 || !/\/|\*\*/.test(inner)) continue;
    const choices: string[] = [];
    for (const item of items) {
      choices.push(...choicesIn(pattern.slice(0, start) + item + pattern.slice(index + 1)));
      if (choices.length > MAX_CHOICES)
        throw new Error(`its braces make more than ${MAX_CHOICES} paths. Write several rules.`);
    }
    return choices;
  }
  return [normalPattern(pattern)];
}

/** Syntax that other tools accept and that would match less here. Each is tested with classes and escapes masked. */
const MISREADINGS: [shape: RegExp, advice: string][] = [
  [/\n/, "holds a line break. Write one rule for each pattern."],
  [/^\s|\s$|\{[^}]*,\s|\{\s|\s[,}]/, "has a space that would be part of a name. Remove it."],
  [/^~\//, "starts with ~, which is not the home folder here. Write it relative to the workspace."],
  [/\\/, "has a \\ that escapes what follows it. Divide folders with /."],
  [/(?<!\{)\{(?![^}]*\.\.)[^{},]*\}/, "has braces around one choice, which match only braces. Remove them."],
  [/[^/{,*]\*\*|\*\*[^/},*]/, "has ** within a name, where it crosses no folder. Write it as in **/*.csv."],
  [/[/{,]!|!\(/, "cannot be negated. Allow only what is wanted."],
  [/[@+]\(|\([^)]*\|/, "has a group, which matches only itself. Write choices as {a,b}."],
];

/** Why a pattern would cover less than its writer meant, if it looks so. */
export function misreadingOf(pattern: string): string | undefined {
  const shape = pattern.replace(TOKEN, (token) => (/^(?:\[.|\\[^\p{L}\d*\\])/su.test(token) ? "x" : token));
  const isList = split(pattern, ",").length > 1;
  const advice = MISREADINGS.find(([misread]) => misread.test(shape))?.[1];
  return advice ?? (isList ? "has a comma that would be part of a name. Write choices as {a,b}." : undefined);
}

/** The folders above a match: for `out/reports/a.csv`, they are `out` and `out/reports`. */
export function parentsOf(pattern: string): Glob[] {
  const names = split(pattern, "/");
  return names.slice(1).map((_, last) => toGlob(names.slice(0, last + 1).join("/")) ?? EVERYTHING);
}

/** Splits at each `separator` that is neither escaped nor inside braces or brackets. */
function split(pattern: string, separator: "/" | "*" | ","): string[] {
  const pieces = [""];
  let depth = 0;
  for (const [token] of pattern.matchAll(TOKEN)) {
    depth += Number(token === "{") - Number(token === "}");
    if (token === separator && depth === 0) pieces.push("");
    else pieces[pieces.length - 1] += token;
  }
  return pieces;
}

/**
 * A guest chooses the path, and with three or more stars picomatch's expression can take seconds over it. What lies
 * between two stars may as well match at the first place that it can, so here that choice is made once and for all.
 */
function toExpression(pattern: string): string {
  const whole = translate(pattern);
  if ((pattern.match(/\*+/g) ?? []).length < 3 || /\{[^}]*[*/]/.test(pattern)) return whole;
  let groups = 0;
  const once = (source: string): string => `(?=(?<once${++groups}>${source}))\\k<once${groups}>`;
  const name = (written: string): string => {
    const pieces = split(written, "*");
    const sources = pieces.map((piece, at) => {
      const source = (at > 0 ? "[^/]*?" : "") + (piece && translate(`x${piece}x`).replace(/^\^\(\?:x|x\)\$$/g, ""));
      return at > 0 && at < pieces.length - 1 && !piece.includes("{") ? once(source) : source;
    });
    return `(?!\\.{0,2}(?:/|$))${sources.join("")}(?:/|$)`;
  };
  const runs = [""];
  for (const written of split(pattern, "/")) {
    if (written === "**") runs.push("");
    else runs[runs.length - 1] += name(written);
  }
  const [first, ...rest] = runs;
  const last = rest.pop();
  const middle = rest.map((run) => once(`(?:[^/]*/)*?${run}`)).join("");
  return `^${first}${middle}${last === undefined ? "" : last === "" ? ".*" : `(?:[^/]*/)*?${last}`}$`;
}

function translate(pattern: string): string {
  // picomatch would read `{10..12}` as `[10-12]`, which covers none of the three.
  const range = pattern.match(TOKEN)?.find((token) => /^\{.{5,}\}$/.test(token));
  if (range) throw new Error(`each end of ${range} must be one character. List the names, as in {10,11,12}.`);
  // In a pattern with a range, a POSIX class or `***`, picomatch lets a bare dot match any character.
  const dotted = pattern.replace(TOKEN, (token) => (token === "." || token === "\\." ? "[.]" : token));
  // picomatch would pass these on to the regular expression, but in a path they are ordinary characters.
  const escaped = dotted.replace(/\\.|[()|"+]/gs, (found) => (found.length === 1 ? `\\${found}` : found));
  const options = { dot: true, nonegate: true, noextglob: true, posix: true, windows: false };
  return picomatch.makeRe(escaped, { ...options, strictBrackets: true, fastpaths: false, debug: true }).source;
}
