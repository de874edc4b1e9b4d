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

/** Applies edits that do not overlap. Each is padded to the room that it had, so only a longer one moves anything. */
export function applyEdits(source: string, edits: Edit[]): Rewritten {
  const growths: { start: number; by: number }[] = [];
  let code = "";
  let copied = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const room = blank(source.slice(start, end)).replace(/^ +/, (spaces) => spaces.slice(text.length));
    const by = text.length + room.length - (end - start);
    code += source.slice(copied, start);
    if (by > 0) growths.push({ start: code.length, by });
    code += text + room;
    copied = end;
  }
  code += source.slice(copied);
  const origin: Origin = (position) => {
    const offset = offsetAt(code, position);
    const moved = growths.reduce((sum, { start, by }) => sum + Math.max(0, Math.min(by, offset - start)), 0);
    return positionAt(source, offset - moved);
  };
  return { code, origin: growths.length === 0 ? unmoved : origin };
}
