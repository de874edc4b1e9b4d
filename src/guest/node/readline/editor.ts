import type EventEmitter from "node:events";
import type { Writable } from "node:stream";
import { load } from "../../kernel.ts";
import { SEQUENCES } from "./cursor.ts";
import type { Key } from "./keys.ts";

/** Edits the line of an interface that has `terminal: true`. */

type Completion = [matches: string[], typed: string];
export type Completer = (
  line: string,
  done?: (error: unknown, found: Completion) => void,
) => Completion | Promise<Completion>;

/** Packages that draw their own prompts read and set `line` and `cursor`. */
interface Edited extends EventEmitter {
  line: string;
  cursor: number;
  history: string[];
  historySize: number;
  removeHistoryDuplicates: boolean;
  completer: Completer | undefined;
  readonly output: Writable | undefined;
  getPrompt(): string;
  close(): void;
}

const widthOf = (text: string): number => load("node/inspect/inspect").widthOf(text);

/** Where each motion leads, from a cursor that has this text before and after it. */
const MOTIONS = {
  home: () => 0,
  end: (before, after) => before.length + after.length,
  left: (before) => before.length - (/.$/su.exec(before.slice(-2))?.[0].length ?? 0),
  right: (before, after) => before.length + (/^./su.exec(after)?.[0].length ?? 0),
  wordLeft: (before) =>
    before.length - (/^\s*(?:\w+|[^\w\s]+)?/.exec(before.split("").reverse().join(""))?.[0].length ?? 0),
  wordRight: (before, after) => before.length + (/^(?:\w+|[^\w\s]+)?\s*/.exec(after)?.[0].length ?? 0),
} satisfies Record<string, (before: string, after: string) => number>;

type Motion = keyof typeof MOTIONS;

/** By chord: `C-` is control and `M-` is meta. */
const MOVES: Record<string, Motion> = {
  home: "home",
  "C-a": "home",
  end: "end",
  "C-e": "end",
  left: "left",
  "C-b": "left",
  right: "right",
  "C-f": "right",
  "C-left": "wordLeft",
  "M-b": "wordLeft",
  "C-right": "wordRight",
  "M-f": "wordRight",
};
const CUTS: Record<string, Motion> = {
  backspace: "left",
  "C-h": "left",
  delete: "right",
  "C-d": "right",
  "C-u": "home",
  "C-k": "end",
  "C-w": "wordLeft",
  "C-backspace": "wordLeft",
  "M-backspace": "wordLeft",
  "M-d": "wordRight",
  "C-delete": "wordRight",
  "M-delete": "wordRight",
};
const RECALLS: Record<string, number> = { up: 1, "C-p": 1, down: -1, "C-n": -1 };

export class Editor {
  readonly #of: Edited;
  readonly #submit: (line: string) => void;
  #lastChord = "";
  #recalled = -1;
  /** The row of the cursor, when the line was last drawn. */
  #row = 0;

  constructor(edited: Edited, submit: (line: string) => void) {
    this.#of = edited;
    this.#submit = submit;
  }

  placeOf(index: number): { cols: number; rows: number } {
    const columns = (this.#of.output as { columns?: number } | undefined)?.columns || Infinity;
    const widths = (this.#of.getPrompt() + this.#of.line.slice(0, index)).split("\n").map(widthOf);
    const last = widths.pop() as number;
    const above = widths.reduce((rows, width) => rows + (Math.ceil(width / columns) || 1), 0);
    return { cols: last % columns, rows: above + Math.floor(last / columns) };
  }

  draw(): void {
    const { output, line, cursor } = this.#of;
    const [at, end] = [this.placeOf(cursor), this.placeOf(line.length)];
    const { cursorTo, moveCursor, clearScreenDown } = SEQUENCES;
    const clear = moveCursor(0, -this.#row) + cursorTo(0) + clearScreenDown();
    const text = this.#of.getPrompt() + line + (end.cols === 0 ? " " : "");
    this.#row = at.rows;
    output?.write(clear + text + cursorTo(at.cols) + moveCursor(0, at.rows - end.rows));
  }

  press(text: string | undefined, key: Key = {}): void {
    const chord = `${key.ctrl ? "C-" : key.meta ? "M-" : ""}${key.name}`;
    const [previous, edited] = [this.#lastChord, this.#of];
    const [move, cut, recall] = [MOVES[chord], CUTS[chord], RECALLS[chord]];
    this.#lastChord = chord;
    if (chord === "C-c") edited.emit("SIGINT") || edited.close();
    else if (chord === "C-d" && edited.line === "") edited.close();
    else if (move) this.#move(this.#reach(move));
    else if (cut) this.#cut(this.#reach(cut));
    else if (recall) this.#recall(recall);
    else if (chord === "tab" && edited.completer) this.#complete(edited.completer, previous === "tab");
    else if (chord === "return" || chord === "enter") {
      if (chord === "return" || previous !== "return") this.#enter();
    } else if (text && !key.ctrl && !key.meta) {
      for (const [index, part] of text.split(/\r\n|[\r\n]/).entries()) {
        if (index > 0) this.#enter();
        this.#insert(part);
      }
    }
  }

  #reach(motion: Motion): number {
    const { line, cursor } = this.#of;
    return MOTIONS[motion](line.slice(0, cursor), line.slice(cursor));
  }

  #move(cursor: number): void {
    const [from, to] = [this.placeOf(this.#of.cursor), this.placeOf(cursor)];
    this.#of.cursor = cursor;
    if (from.rows !== to.rows) this.draw();
    else if (from.cols !== to.cols) this.#of.output?.write(SEQUENCES.moveCursor(to.cols - from.cols));
  }

  #show(line: string, cursor: number): void {
    Object.assign(this.#of, { line, cursor });
    this.draw();
  }

  #cut(reached: number): void {
    const { line, cursor } = this.#of;
    const [from, to] = [Math.min(cursor, reached), Math.max(cursor, reached)];
    if (from < to) this.#show(line.slice(0, from) + line.slice(to), from);
  }

  #insert(text: string): void {
    const { line, cursor, output } = this.#of;
    if (cursor < line.length) this.#show(line.slice(0, cursor) + text + line.slice(cursor), cursor + text.length);
    else if (text) {
      Object.assign(this.#of, { line: line + text, cursor: line.length + text.length });
      output?.write(text);
    }
  }

  #recall(step: number): void {
    const { history } = this.#of;
    if (history.length === 0) return;
    this.#recalled = Math.max(-1, Math.min(history.length, this.#recalled + step));
    const line = history[this.#recalled] ?? "";
    this.#show(line, line.length);
  }

  #enter(): void {
    const edited = this.#of;
    const { line, history, historySize } = edited;
    if (line.trim() !== "" && historySize > 0) {
      if (edited.removeHistoryDuplicates && history.includes(line)) history.splice(history.indexOf(line), 1);
      if (history[0] !== line && history.unshift(line) > historySize) history.pop();
      edited.emit("history", history);
    }
    if (edited.cursor < line.length) this.#move(line.length);
    edited.output?.write("\r\n");
    Object.assign(edited, { line: "", cursor: 0 });
    [this.#row, this.#recalled] = [0, -1];
    this.#submit(line);
  }

  /** The first tab adds what all matches share, and the second lists them. */
  #complete(completer: Completer, lists: boolean): void {
    const apply = (error: unknown, found?: Completion): void => {
      if (error) return void this.#of.output?.write(`Tab completion error: ${error}`);
      const [all = [], typed = ""] = found ?? [];
      const matches = all.filter(Boolean);
      let shared = matches[0] ?? "";
      while (!matches.every((match) => match.startsWith(shared))) shared = shared.slice(0, -1);
      if (shared.length > typed.length && shared.startsWith(typed)) this.#insert(shared.slice(typed.length));
      else if (lists && matches.length > 0) {
        this.#of.output?.write(`\r\n${matches.join("\r\n")}\r\n\r\n`);
        this.draw();
      }
    };
    const before = this.#of.line.slice(0, this.#of.cursor);
    if (completer.length === 2) return void completer(before, apply);
    const found = completer(before);
    if (Array.isArray(found)) apply(null, found);
    else found.then((later) => apply(null, later), apply);
  }
}
