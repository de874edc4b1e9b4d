import { LINE_BREAK, type Origin, type Position } from "./positions.ts";

/** A file that a run has loaded. */
export interface Loaded {
  source: string;
  /** From a position that V8 reports to the one that the guest wrote. */
  origin: Origin;
}

const LINES_AROUND = 2;
/** Minified code has lines of megabytes. */
const MAX_WIDTH = 160;
const FRAME = /^\s+at /;
const OURS = /(?:^\s+at (?:async )?|\()safeworld:|<isolated-vm boundary>/;
const LOCATION = /^(\s+at (?:async )?(?:[^/]*? \()?)(\/.*):(\d+):(\d+)(\)?)$/;

/** The guest wrote `stack`, so it is shown only source that this run has loaded. */
export function explainStack(files: ReadonlyMap<string, Loaded>, stack: string): { stack: string; frame?: string } {
  const places: { path: string; source: string; position: Position }[] = [];
  const lines = stack.split("\n");
  const isOurs = (line: string | undefined): boolean => line !== undefined && FRAME.test(line) && OURS.test(line);
  // A built-in such as `Array.map` that our code called is ours too.
  const kept = lines.filter(
    (line, index) => !isOurs(line) && !(line.endsWith("(<anonymous>)") && isOurs(lines[index + 1])),
  );
  const located = kept.map((text) => {
    const [, before, path = "", line, column, after] = LOCATION.exec(text) ?? [];
    const file = files.get(path);
    if (!file) return text;
    const position = file.origin({ line: Number(line), column: Number(column) });
    places.push({ path, source: file.source, position });
    return `${before}${path}:${position.line}:${position.column}${after}`;
  });
  const place = places.find(({ path }) => !path.includes("/node_modules/")) ?? places[0];
  return { stack: located.join("\n"), ...(place && { frame: drawFrame(place.path, place.source, place.position) }) };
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
