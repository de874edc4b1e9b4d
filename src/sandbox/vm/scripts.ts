import { LRUCache } from "lru-cache";
import { MB } from "../../protocol/limits.ts";
import { GIVEN, type InvalidScript, type ScriptOrder } from "../../protocol/vm-calls.ts";
import { syntaxErrorOf } from "../modules/compile.ts";
import { conditionChecks } from "../modules/conditions.ts";
import { outlineScript } from "../modules/parser.ts";
import {
  applyEdits,
  InvalidSource,
  LINE_BREAK,
  type Origin,
  type Rewritten,
  through,
  unmoved,
} from "../modules/positions.ts";
import { rewriteScript } from "../modules/translate.ts";
import type { RunScope } from "../worker/scope.ts";
import { shareDeclarations } from "./declarations.ts";

/** Characters of code whose positions a run can still take back. */
const MAPPED_SIZE = 32 * MB;
const ENTRY_SIZE = 1024;
const MAX_NAME_LENGTH = 4096;
const FRAME = /^( {4}at (?:async )?)(.*) \((\S+):(\d+):(\d+)\)$|^( {4}at (?:async )?)(\S+):(\d+):(\d+)$/gm;

/** For each process, the latest script of each name. */
const scriptsOf = new WeakMap<RunScope, LRUCache<string, { filename: string; origin: Origin }>>();

export function prepareScript(scope: RunScope, given: string, order: ScriptOrder): { code: string } | InvalidScript {
  if (typeof given !== "string") throw new TypeError("Code to evaluate must be a string.");
  if (given.length > scope.job.limits.codeMb * MB) scope.exceed("codeMb", "The code given to node:vm");
  const source = given.replace(/^#!/, "//");
  const filename = `${order.filename}`.slice(0, MAX_NAME_LENGTH);
  const shift = shiftBy(Number(order.lineOffset), Number(order.columnOffset));
  const whole = order.kind === "function" ? asFunction(source, order) : { code: source, origin: unmoved };
  try {
    const invalid = syntaxErrorOf("vm", () =>
      scope.isolate.compileScriptSync(whole.code, { filename: "vm" }).release(),
    );
    if (invalid) throw invalid;
    const shared =
      order.kind === "function" ? whole : shareDeclarations(outlineScript(source), source, order.kind === "eval");
    const { code, origin } = rewriteScript(shared.code, scope.job.plansEffects ? conditionChecks(shared.code) : []);
    // V8 ignores a name with a space or a quote in it.
    const name = filename.replace(/[\s"']/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
    const scripts = scriptsOf.get(scope) ?? new LRUCache({ maxSize: MAPPED_SIZE });
    const script = { filename, origin: through(through(origin, shared.origin), shift) };
    scriptsOf.set(scope, scripts.set(name, script, { size: code.length + ENTRY_SIZE }));
    return { code: `${code}\n//# sourceURL=${name}` };
  } catch (error) {
    if (!(error instanceof InvalidSource)) throw error;
    const { line, column } = whole.origin(error.position);
    const text = source.split(LINE_BREAK, line)[line - 1] ?? "";
    const place = `${filename}:${shift({ line, column }).line}`;
    return { invalid: error.message, excerpt: `${place}\n${text}\n${" ".repeat(Math.max(0, column - 1))}^\n` };
  }
}

function shiftBy(lines: number, columns: number): Origin {
  return ({ line, column }) => ({ line: line + lines, column: line === 1 ? column + columns : column });
}

/** In an array, a stray `})` in the body cannot end the function early and still parse. */
function asFunction(body: string, { parameters = [], extensions = 0 }: ScriptOrder): Rewritten {
  const scopes = Array.from({ length: Math.min(extensions, ENTRY_SIZE) }, (_, index) => `with(${GIVEN}[${index}])`);
  const text = `${scopes.join("")}[(function (${parameters.join(", ")}) {`;
  const { code, origin } = applyEdits(body, [{ start: 0, end: 0, text }]);
  return { code: `${code}\n})][0]`, origin };
}

/** A stack's frames, with those of `node:vm`'s scripts as they would be if V8 had run them as they were written. */
export function mapScriptFrames(scope: RunScope, frames: string): string {
  const scripts = scriptsOf.get(scope);
  if (!scripts) return frames;
  return frames.replace(FRAME, (frame, ...groups: string[]) => {
    const [at, caller, name, line, column] = groups[0] ? groups : [groups[5], "eval", ...groups.slice(6)];
    const script = scripts.get(name as string);
    if (!script) return frame;
    const position = script.origin({ line: Number(line), column: Number(column) });
    const place = `${script.filename}:${position.line}:${position.column}`;
    return /^(?:\w+\.)?eval$/.test(caller as string) ? `${at}${place}` : `${at}${caller} (${place})`;
  });
}
