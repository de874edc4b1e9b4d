import fs from "node:fs";
import { MB } from "../../../protocol/limits.ts";
import { type FileToolInputs, SHOWN } from "../../../protocol/tool-calls.ts";
import { sliced } from "../../../util/words.ts";
import { host } from "../../kernel.ts";
import { listing } from "./files.ts";
import { compilePattern, seeksCr } from "./pattern.ts";
import { noticeOf, Search } from "./search.ts";
import { linesOf, mayBeLossy, mayBeUtf16, readTextFile, shownLine, textFile } from "./text-file.ts";
import { attempt } from "./walk.ts";

const MAX_SEARCHED_MB = 32;

/** Whatever can match or look past a line's end. Any other pattern can rule out a whole file in one test. */
const CROSSES_LINES = /\[[:^]|\(\?<?!|\\[sWD]/;

/** One huge file must not end the search of a whole folder. */
function peek(path: string): string | undefined {
  const text = host("fs", "peekText", path, MAX_SEARCHED_MB * MB);
  if (typeof text === "object") throw new Error(text.errno === "EFBIG" ? `over ${MAX_SEARCHED_MB} MB` : text.errno);
  return text;
}

/** Each file with its bytes read as UTF-8, or with nothing if it cannot be read. */
function* filesToSearch(start: string, search: Search): Generator<[name: string, path: string, asUtf8?: string]> {
  if (!fs.statSync(start).isDirectory()) {
    return yield [start.slice(start.lastIndexOf("/") + 1), start, fs.readFileSync(start, "utf8")];
  }
  for (const { relative, path, isFile } of search.entries()) {
    if (isFile) yield [relative, path, attempt(relative, search.skipped, () => peek(path))];
  }
}

/** Enough to tell whether the file matches, so that only a file that does, or that is UTF-16, is read again. */
function textToSearch(path: string, asUtf8: string): string {
  return (mayBeUtf16(asUtf8) ? readTextFile(path) : textFile(asUtf8, "UTF-8"))?.text ?? asUtf8;
}

/** A long line is cut to the part around its match. */
function excerpt(line: string, regex: RegExp): string {
  if (line.length <= SHOWN.matchCharacters) return line;
  const start = Math.max(line.search(regex) - SHOWN.matchCharacters / 2, 0);
  return `${start > 0 ? "... " : ""}${sliced(line, start, start + SHOWN.matchCharacters)}... [cut]`;
}

/** The lines of output so far. */
class Matches {
  readonly output: string[] = [];
  readonly #regex: RegExp;
  readonly #context: number;
  #left: number;

  constructor(regex: RegExp, context: number, limit: number) {
    this.#regex = regex;
    this.#context = context;
    this.#left = limit;
  }

  /** Adds a file's matches, with their context. Says whether all were within the limit. */
  add(name: string, lines: string[]): boolean {
    let next = 0;
    let contextEnd = 0;
    const show = (index: number, mark: string): void => {
      this.output.push(`${name}${mark}${index + 1}${mark} ${excerpt(lines[index] ?? "", this.#regex)}`);
      next = index + 1;
    };
    for (const [index, line] of lines.entries()) {
      if (this.#regex.test(line)) {
        if (this.#left-- === 0) return false;
        for (let before = Math.max(next, index - this.#context); before < index; before++) show(before, "-");
        show(index, ":");
        contextEnd = next + this.#context;
      } else if (index < contextEnd) show(index, "-");
    }
    return true;
  }
}

export function grep(input: FileToolInputs["grep"]): string {
  const { pattern, literal, ignoreCase, glob, context = 0, limit = SHOWN.matches } = input;
  const regex = literal
    ? new RegExp(RegExp.escape(pattern), ignoreCase ? "i" : "")
    : compilePattern(pattern, ignoreCase);
  const split = !literal && seeksCr(pattern) ? (text: string) => text.replace(/\n$/, "").split("\n") : linesOf;
  const anywhere = CROSSES_LINES.test(pattern) ? undefined : new RegExp(regex, `${regex.flags}m`);
  const start = fs.realpathSync(input.path || ".");
  const search = new Search(start, glob);
  const matches = new Matches(regex, context, limit);
  const binary: string[] = [];
  const notUtf8: string[] = [];
  let files = 0;
  let stopped: string | undefined;
  for (const [name, path, asUtf8] of filesToSearch(start, search)) {
    files++;
    if (asUtf8 === undefined) continue;
    const text = textToSearch(path, asUtf8);
    if (anywhere?.test(text) === false || !split(text).some((line) => regex.test(line))) {
      if (/[^\0-\x7f]/.test(pattern) && mayBeLossy(text) && !text.includes("\0")) notUtf8.push(name);
      continue;
    }
    // What is shown must be an input of the plan, so that a later change to it makes the plan stale.
    const file = readTextFile(path);
    if (!file) binary.push(name);
    else if (file.encoding === "unknown") notUtf8.push(name);
    if (
      !file ||
      matches.add(
        name,
        split(file.text).map((line) => shownLine(file, line)),
      )
    )
      continue;
    stopped = `Stopped at ${limit} matches. Raise limit, or narrow the search.`;
    break;
  }
  const none = binary.length > 0 ? "No matches in text files" : "No matches found";
  return listing(
    matches.output.length === 0 ? [none] : matches.output,
    stopped,
    noticeOf("Binary files that match", binary, "Their lines are not shown."),
    noticeOf("Not UTF-8", notUtf8, "Only ASCII is sure to be found there, and other bytes are shown as \\xNN."),
    glob && files === 0 ? `No file matches the glob ${glob}.` : undefined,
    ...search.notices(),
  );
}
