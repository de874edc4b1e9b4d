import { marked } from "../../protocol/insertions.ts";

/** Both count from 1, as in a stack trace. */
export interface Position {
  line: number;
  column: number;
}

/** Takes a position in rewritten text back to the text that it was made from. */
export type Origin = (position: Position) => Position;

export interface Rewritten {
  code: string;
  origin: Origin;
}

export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** Text to put around a range. Ranges nest, and of two equal ones the earlier in a list is the outer. */
export interface Wrapping {
  start: number;
  end: number;
  before?: string;
  after?: string;
}

/** Makes an expression the one argument of a call. */
export function passedTo(callee: string, { type, start, end }: { type: string; start: number; end: number }): Wrapping {
  return type === "SequenceExpression"
    ? { start, end, before: `${callee}((`, after: "))" }
    : { start, end, before: `${callee}(`, after: ")" };
}

export const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/;

export const unmoved: Origin = (position) => position;

/** Apart from its callers, because a closure made there would keep their variables, an isolate among them. */
export function through(first: Origin, then: Origin): Origin {
  return (position) => then(first(position));
}

/** A syntax error in a guest's source. */
export class InvalidSource extends Error {
  readonly position: Position;

  constructor(message: string, position: Position) {
    super(message);
    this.position = position;
  }
}

export function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split(LINE_BREAK);
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

export function offsetAt(text: string, { line, column }: Position): number {
  const breaks = new RegExp(LINE_BREAK, "g");
  for (let passed = 1; passed < line; passed++) if (!breaks.test(text)) return text.length;
  return breaks.lastIndex + column - 1;
}

export function blank(text: string): string {
  return text.replace(/[^\n\r\u2028\u2029]+/g, (run) => " ".repeat(run.length));
}

/** JSON that stays on its line. */
export function literal(value: unknown): string {
  return JSON.stringify(value).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/** The index of the first of some ascending numbers that is at least `value`, or else their count. */
export function firstFrom(ascending: number[], value: number): number {
  let low = 0;
  for (let high = ascending.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((ascending[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Edits that add each wrapping's text, marked as ours. */
export function insertions(wrappings: Wrapping[]): Edit[] {
  const edits: Edit[] = [];
  const open: Wrapping[] = [];
  const insert = (at: number, text: string | undefined): unknown =>
    text && edits.push({ start: at, end: at, text: marked(text) });
  const closeUpTo = (offset: number): void => {
    for (let last = open.at(-1); last && last.end <= offset; last = open.at(-1)) insert(last.end, open.pop()?.after);
  };
  for (const wrapping of wrappings.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    closeUpTo(wrapping.start);
    insert(wrapping.start, wrapping.before);
    open.push(wrapping);
  }
  closeUpTo(Number.POSITIVE_INFINITY);
  return edits;
}

/** Applies edits that do not overlap. Each is padded to the room that it had, so only a longer one moves anything. */
export function applyEdits(source: string, edits: Edit[]): Rewritten {
  const growths: Growths = { ends: [], totals: [0] };
  let code = "";
  let copied = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const room = blank(source.slice(start, end)).replace(/^ +/, (spaces) => spaces.slice(text.length));
    code += source.slice(copied, start) + text;
    if (text.length + room.length > end - start) {
      growths.ends.push(code.length);
      growths.totals.push(code.length + room.length - end);
    }
    code += room;
    copied = end;
  }
  code += source.slice(copied);
  return { code, origin: growths.ends.length === 0 ? unmoved : originIn(code, growths) };
}

/** Where each edit that made the code longer ends, and by how much the code had grown before each and after the last. */
interface Growths {
  ends: number[];
  totals: number[];
}

/** No edit adds a line, so only columns move. */
function originIn(code: string, { ends, totals }: Growths): Origin {
  let lineStarts: number[] | undefined;
  const offsetInSource = (offset: number): number => {
    const next = firstFrom(ends, offset);
    const afterNext = (ends[next] ?? Number.POSITIVE_INFINITY) - (totals[next + 1] ?? 0);
    return Math.min(offset - (totals[next] as number), afterNext);
  };
  return ({ line, column }) => {
    lineStarts ??= [0, ...code.matchAll(new RegExp(LINE_BREAK, "g")).map((found) => found.index + found[0].length)];
    const start = lineStarts[line - 1] ?? code.length;
    return { line, column: offsetInSource(start + column - 1) - offsetInSource(start) + 1 };
  };
}
