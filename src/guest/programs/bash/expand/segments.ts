import type { Word } from "unbash";
import { type Bytes, characters, type Locale, Pattern } from "../../system.ts";
import type { Shell } from "../shell.ts";

/** A piece of an expanded word, which still knows how it was quoted. */
export interface Segment {
  /**
   * Only `expanded` text is split into fields, and only `quoted` text is no pattern. A `gap` parts two elements of
   * `$@`, and its text joins them where there are no fields.
   */
  kind: "literal" | "quoted" | "expanded" | "gap";
  text: Bytes;
}

/** How the text of a word that has no quotes of its own counts. */
export type Quoting = Exclude<Segment["kind"], "gap">;

export type Expand = (shell: Shell, word: Word, quoting?: Quoting) => Promise<Segment[]>;

export function joined(segments: readonly Segment[], quote?: (text: Bytes) => Bytes): Bytes {
  let all = "";
  for (const { kind, text } of segments) all += quote && kind === "quoted" ? quote(text) : text;
  return all;
}

export const escapePattern = (text: Bytes): Bytes => text.replace(/[\\*?[\]()|!^+@-]/g, "\\$&");

export function patternOf(
  shell: Shell,
  segments: readonly Segment[],
  { extended = false, mayIgnoreCase = true } = {},
): Pattern {
  return cachedPattern(
    joined(segments, escapePattern),
    extended || shell.options.has("extglob"),
    mayIgnoreCase && shell.options.has("nocasematch"),
    shell.locale,
  );
}

const MAX_PATTERNS = 500;
const patterns = new Map<string, Pattern>();

function cachedPattern(text: Bytes, extended: boolean, ignoreCase: boolean, locale: Locale): Pattern {
  const key = `${Number(extended)}${Number(ignoreCase)}${Number(locale.bytes)}${text}`;
  if (patterns.size > MAX_PATTERNS) patterns.clear();
  const pattern = patterns.get(key) ?? new Pattern(text, { extended, ignoreCase, decode: locale.decode });
  patterns.set(key, pattern);
  return pattern;
}

export const separatorsOf = (shell: Shell): Bytes => shell.variables.get("IFS") ?? " \t\n";

let lastDelimiter: { separators: Bytes; regex: RegExp; edges: RegExp } | undefined;

/** What ends a field under `IFS`. Its group is set unless the match is only white space. `edges` is that at either end. */
export function delimiterOf(separators: Bytes): { regex: RegExp; edges: RegExp } {
  if (lastDelimiter?.separators !== separators) {
    const others = characters(separators.replace(/[ \t\n]/g, "")).map((each) =>
      each.replace(/[$()*+.?[\\\]^{|}]/, "\\$&"),
    );
    const space = `[${separators.replace(/[^ \t\n]/g, "")}]`;
    const regex = new RegExp(`${space}*(${others.join("|") || "[]"})${space}*|${space}+`, "g");
    lastDelimiter = { separators, regex, edges: new RegExp(`^${space}+|(?<!${space})${space}+$`, "g") };
  }
  return lastDelimiter;
}

/** Splits a word into fields, each still as its segments. */
export function splitFields(shell: Shell, segments: Segment[]): Segment[][] {
  const fields: Segment[][] = [];
  let field: Segment[] = [];
  const finish = (keepsEmpty: boolean): void => {
    if (keepsEmpty || field.length > 0) fields.push(field);
    field = [];
  };
  for (const segment of segments) {
    const { kind, text } = segment;
    if (kind === "gap") finish(false);
    else if (kind !== "expanded") field.push(segment);
    else {
      let start = 0;
      for (const match of text.matchAll(delimiterOf(separatorsOf(shell)).regex)) {
        if (match.index > start) field.push({ kind, text: text.slice(start, match.index) });
        finish(match[1] !== undefined);
        start = match.index + match[0].length;
      }
      if (start < text.length) field.push({ kind, text: text.slice(start) });
    }
  }
  finish(false);
  return fields;
}
