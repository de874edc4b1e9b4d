import { withoutOurFrames } from "../../util/stack.ts";
import { library } from "./libraries.ts";
import { LINE_BREAK, type Origin, offsetAt, type Position } from "./positions.ts";

/** A file that a run has loaded. */
export interface Loaded {
  source: string;
  /** From a position that V8 reports to the one that the guest wrote. */
  origin: Origin;
}

const LINES_AROUND = 2;
/** Minified code has lines of megabytes. */
const MAX_WIDTH = 160;
const MAX_QUOTED = 1000;
const LOCATION = /^(\s+at (?:async )?(?:[^/]*? \()?)(\/.*):(\d+):(\d+)(\)?)$/;

/** A stack's frames, with the positions that V8 reports taken back to those in the source. */
export function mapFrames(files: ReadonlyMap<string, Loaded>, frames: string): string {
  const mapped = frames.split("\n").map((text) => {
    const place = placeOf(files, text);
    if (!place) return text;
    const { line, column } = place.file.origin(place.position);
    return text.replace(LOCATION, `$1$2:${line}:${column}$5`);
  });
  return mapped.join("\n");
}

/** The guest wrote `stack`, so it is shown only source that this run has loaded. */
export function explainStack(files: ReadonlyMap<string, Loaded>, stack: string): { stack: string; frame?: string } {
  const lines = withoutOurFrames(stack.split("\n"));
  const places = lines.flatMap((text) => placeOf(files, text) ?? []);
  const place = places.find(({ path }) => !path.includes("/node_modules/")) ?? places[0];
  return { stack: lines.join("\n"), ...(place && { frame: drawFrame(place.path, place.file.source, place.position) }) };
}

function placeOf(
  files: ReadonlyMap<string, Loaded>,
  frame: string,
): { path: string; file: Loaded; position: Position } | undefined {
  const [, , path = "", line, column] = LOCATION.exec(frame) ?? [];
  const file = files.get(path);
  return file && { path, file, position: { line: Number(line), column: Number(column) } };
}

function drawFrame(path: string, source: string, { line, column }: Position): string {
  const first = Math.max(1, line - LINES_AROUND);
  const lines = source
    .trimEnd()
    .split(LINE_BREAK, line + LINES_AROUND)
    .slice(first - 1);
  const left = column > MAX_WIDTH ? column - MAX_WIDTH / 2 : 0;
  const width = String(first + lines.length - 1).length;
  const rows = lines.flatMap((whole, index) => {
    const text = whole.slice(left, left + MAX_WIDTH);
    const row = `${first + index === line ? ">" : " "} ${String(first + index).padStart(width)} | ${text}`.trimEnd();
    if (first + index !== line) return [row];
    return [row, `  ${" ".repeat(width)} | ${text.slice(0, column - 1 - left).replace(/[^\t]/g, " ")}^`];
  });
  return [`${path}:${line}:${column}`, ...rows].join("\n");
}

/** A call with the names that lead to it, as far as its closing parenthesis or the end of its line. */
export function quoteCall(source: string, position: Position): string {
  const at = offsetAt(source, position);
  const owners = /[\p{ID_Continue}$.]*$/u.exec(source.slice(Math.max(0, at - MAX_WIDTH), at))?.[0];
  const [text = ""] = `${owners}${source.slice(at, at + MAX_QUOTED)}`.split(LINE_BREAK, 1);
  let depth = 0;
  try {
    for (const { type, end } of library("acorn").tokenizer(text, { ecmaVersion: "latest" })) {
      if (type.label === "(") depth++;
      if (type.label === ")" && --depth === 0) return text.slice(0, end);
    }
  } catch {
    // The line ends inside a token, such as a template.
  }
  return text;
}
