import { parseArgs, styleText } from "node:util";
import { mark } from "../protocol/data.ts";
import type { Failure } from "../protocol/errors.ts";
import { printable, printableLine } from "../util/printable.ts";
import { clipped } from "../util/words.ts";

export const EXIT = { done: 0, failed: 1, usage: 2, refused: 3, interrupted: 130 } as const;

type Style = Parameters<typeof styleText>[0];

const { values: given } = parseArgs({
  options: {
    json: { type: "boolean" },
    root: { type: "string" },
    state: { type: "string" },
    servers: { type: "string" },
  },
  strict: false,
});

/** Known before commander has parsed the arguments, so that a mistake in them is reported as JSON too. */
export const wantsJson = given.json === true;

/** A command to paste, on the same workspace, state and servers as this one. */
export function followUp(words: string): string {
  const quoted = (text: string): string => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const places = (["root", "state", "servers"] as const).flatMap((name) =>
    given[name] ? [`--${name}`, quoted(`${given[name]}`)] : [],
  );
  return printableLine(["safeworld", words, ...places].join(" "));
}

/** Colours text for a terminal, as far as `NO_COLOR` and `FORCE_COLOR` agree. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return styleText(style, text, { stream });
}

/** One line of a diff. */
export function paintChange(line: string, stream: NodeJS.WriteStream): string {
  const colour = ({ "+": "green", "-": "red", "@": "cyan" } as const)[line.charAt(0)];
  return colour ? paint(colour, line, stream) : line;
}

/** `2026-03-01 09:00:00`, by this machine's clock. */
export function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/** Lines for a person, already made safe to print. With `--json` there are none. */
export function say(lines: readonly string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (!wantsJson && lines.length > 0) stream.write(`${lines.join("\n")}\n`);
}

export function sayFailure({ code, message }: Pick<Failure, "message"> & { code: string }): void {
  say([`${paint(["red", "bold"], code, process.stderr)} ${printable(message)}`], process.stderr);
}

/** A command's result: the document with `--json`, and otherwise the lines. */
export function report(document: object, lines: () => readonly string[] = () => [], status: number = EXIT.done): void {
  process.exitCode = status;
  if (wantsJson) process.stdout.write(`${toJson(document)}\n`);
  else say(lines());
}

/** JSON leaves some controls as they are, and a terminal would obey them. */
function toJson(document: object): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(mark(document).data).replace(
    /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
    escaped,
  );
}

/** Pads each column but the last. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries())
      widths[column] = Math.max(widths[column] ?? 0, Math.min(cell.length, 40));
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

/** The start of an effect's result, for one line. Of an HTTP answer, that is its body. */
export function briefly(result: unknown): string {
  const { status, statusText, body, cookies } = Object(result);
  const isResponse = Array.isArray(cookies) && typeof body === "string";
  return clipped(isResponse ? `${status} ${statusText} ${body}`.trim() : JSON.stringify(mark(result).data), 300);
}
