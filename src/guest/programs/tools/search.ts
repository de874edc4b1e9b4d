import fs from "node:fs";
import picomatch from "picomatch/posix.js";
import { GUEST_ROOT } from "../../../protocol/changes.ts";
import { MB } from "../../../protocol/limits.ts";
import { type FileToolInputs, SHOWN } from "../../../protocol/tool-calls.ts";
import { host } from "../../kernel.ts";
import { linesOf, listing, readText } from "./files.ts";
import { attempt, type Found, walk } from "./walk.ts";

const MAX_SEARCHED_MB = 32;
const SKIPPED_NAMED = 5;

function notSearched(skipped: string[]): string | undefined {
  if (skipped.length === 0) return undefined;
  const more = skipped.length > SKIPPED_NAMED ? `, and ${skipped.length - SKIPPED_NAMED} more` : "";
  return `Not searched: ${skipped.slice(0, SKIPPED_NAMED).join(", ")}${more}. Give one as path to try it alone.`;
}

/** Without a slash, a glob matches a name at any depth. With one, it may start at the searched folder or the workspace. */
function globMatcher(glob: string, nocase: boolean): (found: Found) => boolean {
  if (glob.startsWith("!")) {
    const excluded = globMatcher(glob.slice(1), nocase);
    return (found) => !excluded(found);
  }
  const matches = picomatch(glob.includes("/") ? glob : `**/${glob}`, { dot: true, nocase });
  if (glob.startsWith("/")) return ({ path }) => matches(path);
  return ({ path, relative }) => matches(relative) || matches(path.slice(GUEST_ROOT.length + 1));
}

export function find({ pattern, path, limit = SHOWN.paths }: FileToolInputs["find"]): string {
  const matches = globMatcher(pattern, pattern === pattern.toLowerCase());
  const lines: string[] = [];
  const skipped: string[] = [];
  for (const found of walk(fs.realpathSync(path || "."), skipped)) {
    if (!matches(found)) continue;
    if (lines.length === limit)
      return listing(lines, `Stopped at ${limit} results. Raise limit, or narrow the pattern.`);
    lines.push(found.isDirectory ? `${found.relative}/` : found.relative);
  }
  return listing(lines.length === 0 ? ["No files found matching pattern"] : lines, notSearched(skipped));
}

const POSIX_CLASSES: Record<string, string> = {
  alnum: "A-Za-z0-9",
  alpha: "A-Za-z",
  blank: " \\t",
  digit: "0-9",
  lower: "a-z",
  punct: "!-/:-@\\[-`{-~",
  space: "\\s",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};

/** Models write ripgrep's dialect, some of which JavaScript would reject or silently read as something else. */
function compile({ pattern, literal, ignoreCase }: FileToolInputs["grep"]): RegExp {
  if (literal) return new RegExp(RegExp.escape(pattern), ignoreCase ? "i" : "");
  const source = pattern
    .replace(/^\(\?i\)/, "")
    .replace(/\\[\s\S]/g, (escaped) => ({ "\\A": "^", "\\z": "$" })[escaped] ?? escaped)
    .replaceAll("(?P<", "(?<")
    .replace(/\[:(\w+):\]/g, (whole, name: string) => POSIX_CLASSES[name] ?? whole);
  return new RegExp(source, (ignoreCase || pattern.startsWith("(?i)") ? "i" : "") + (/\\p\{/i.test(source) ? "u" : ""));
}

/** Whatever can match or look past a line's end. Any other pattern can rule out a whole file in one test. */
const CROSSES_LINES = /\[\^|\(\?<?!|\\[sWD]/;

/** One huge file must not end the search of a whole folder. */
function textToSearch(path: string): string | undefined {
  const text = host("fs", "peekText", path, MAX_SEARCHED_MB * MB);
  if (typeof text === "object") throw new Error(text.errno === "EFBIG" ? `over ${MAX_SEARCHED_MB} MB` : text.errno);
  return text === undefined ? undefined : readText(path, text);
}

function* textsToSearch(
  { path, glob }: FileToolInputs["grep"],
  skipped: string[],
): Generator<[name: string, path: string, text?: string]> {
  const start = fs.realpathSync(path || ".");
  if (!fs.statSync(start).isDirectory()) return yield [start.slice(start.lastIndexOf("/") + 1), start, readText(start)];
  const wanted = glob ? globMatcher(glob, false) : undefined;
  for (const found of walk(start, skipped)) {
    if (!found.isFile || wanted?.(found) === false) continue;
    yield [found.relative, found.path, attempt(found.relative, skipped, () => textToSearch(found.path))];
  }
}

/** A long line is cut to the part around its match. */
function excerpt(line: string, regex: RegExp): string {
  if (line.length <= SHOWN.matchCharacters) return line;
  const start = Math.max(line.search(regex) - SHOWN.matchCharacters / 2, 0);
  return `${start > 0 ? "... " : ""}${line.slice(start, start + SHOWN.matchCharacters).toWellFormed()}... [cut]`;
}

export function grep(input: FileToolInputs["grep"]): string {
  const { context = 0, limit = SHOWN.matches } = input;
  const regex = compile(input);
  const anywhere = CROSSES_LINES.test(regex.source) ? undefined : new RegExp(regex, `${regex.flags}m`);
  const output: string[] = [];
  const skipped: string[] = [];
  let matches = 0;
  for (const [relative, path, text] of textsToSearch(input, skipped)) {
    if (text === undefined || anywhere?.test(text) === false) continue;
    if (!linesOf(text).some((line) => regex.test(line))) continue;
    // What is shown must be an input of the plan, so that a later change to it makes the plan stale.
    const lines = linesOf(readText(path) ?? "");
    let next = 0;
    let contextEnd = 0;
    const show = (index: number, mark: string): void => {
      output.push(`${relative}${mark}${index + 1}${mark} ${excerpt(lines[index] ?? "", regex)}`);
      next = index + 1;
    };
    for (let index = 0; index < lines.length; index++) {
      if (regex.test(lines[index] ?? "")) {
        if (matches++ === limit)
          return listing(output, `Stopped at ${limit} matches. Raise limit, or narrow the search.`);
        for (let before = Math.max(next, index - context); before < index; before++) show(before, "-");
        show(index, ":");
        contextEnd = next + context;
      } else if (index < contextEnd) show(index, "-");
    }
  }
  return listing(matches === 0 ? ["No matches found"] : output, notSearched(skipped));
}
