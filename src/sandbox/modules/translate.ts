import { IMPORTER, REWRITTEN_WORD } from "../../protocol/insertions.ts";
import type { CompiledCode } from "../../protocol/module-calls.ts";
import { EsModule } from "./es-module.ts";
import { instrument } from "./instrument.ts";
import { skimScript } from "./parser.ts";
import { applyEdits, insertions, literal, type Origin, type Rewritten, type Wrapping } from "./positions.ts";
import { skim } from "./skim.ts";

/** A module's JavaScript, and what is known of it before it is read. */
export interface Subject {
  path: string;
  code: string;
  typed: boolean;
  isSnippet: boolean;
  /** The job's own program, which no module has imported. */
  isMain: boolean;
  runsItself: CompiledCode["runsItself"];
  /** What to add to the code, beside and inside the calls of instrument.ts. */
  added: Wrapping[];
}

/** A script whose value is a `Compiled`. Its first line is ours, and the guest's lines follow. */
export interface Wrapped {
  script: string;
  origin: Origin;
}

/** The keys are computed, because V8 would put a plain one before each name that it infers for a stack. */
const STANDALONE = 'format:"standalone",["run"]:';
const DEFINE = '["define"]:';
export const COMMONJS_SCOPE = "exports,require,module,__filename,__dirname";
export const USES_SCOPE = /\b(?:require|module|exports|__filename|__dirname|arguments|eval)\b/;
/**
 * It opens by exporting an expression, and has nothing else to rewrite, so it needs no parser. If that is an async arrow
 * function, only the kernel calls it, and handles its promise.
 */
const ONE_EXPRESSION = /^\s*export default (?:async (?=\()|(?!\s|\/|function))(?!.*\b(?:export|async|await)\b)/s;

/** True only if the code cannot reach the module system. */
function standsAlone({ code, isMain }: Subject): boolean {
  return isMain && !USES_SCOPE.test(code) && !/\bimport\b/.test(code);
}

/**
 * In parentheses, a function is compiled at once, not skimmed first and then read again. In an array, it has no name
 * to show in a stack, and a stray `});` in the guest's code cannot end it early and still parse.
 */
function wrap(before: string, opening: string, { code, origin }: Rewritten, ending: string, after: string): Wrapped {
  return { script: `({${before}[(${opening}\n${code}\n${ending}})][0]${after}})`, origin };
}

function describe(format: string, { path, isSnippet, runsItself }: Subject): string {
  return `format:"${format}",path:${literal(path)},isSnippet:${isSnippet},runsItself:${literal(runsItself)}`;
}

export function asCommonJs(subject: Subject): Wrapped {
  const { code, isSnippet, added } = subject;
  const body = rewriteScript(code, added);
  if (isSnippet && standsAlone(subject) && !/\bthis\b/.test(code)) return wrap(STANDALONE, "function(){", body, "", "");
  const before = `${describe("commonjs", subject)},${DEFINE}(function(${IMPORTER}){return`;
  return wrap(before, `function(${COMMONJS_SCOPE}){`, body, "", "})");
}

/** CommonJS, or code for `eval`. Throws `InvalidSource`. */
export function rewriteScript(code: string, added: Wrapping[] = []): Rewritten {
  const isPlain = !REWRITTEN_WORD.test(code) || skim(code, 0).end === code.length;
  return applyEdits(code, insertions(isPlain ? added : instrument(skimScript(code), code).wrappings.concat(added)));
}

/** `isModule` is false if the code could as well be CommonJS. */
export function asModule(subject: Subject, live: boolean): Wrapped & { isModule: boolean } {
  const { code, typed, isSnippet, runsItself, added } = subject;
  // The kernel calls any function that a standalone program gives it.
  const isAlone = standsAlone(subject) && !runsItself && !/\bclass\b/.test(code);
  if (isAlone && ONE_EXPRESSION.test(code)) {
    const body = applyEdits(code.replace("export default ", "const $default="), insertions(added));
    return { ...wrap(STANDALONE, 'function(){"use strict";', body, ";return $default", ""), isModule: true };
  }
  const module = new EsModule(code, { typed, isSnippet, live }, added);
  const { shape, variables, exported, prelude } = module;
  const isModule = module.hasModuleSyntax || shape.awaits;
  const body = applyEdits(code, module.edits);
  const kind = shape.awaits ? "async function" : "function";
  if (shape.requests.length === 0 && isAlone) {
    const value = exported[shape.locals.findIndex(({ as }) => as === "default")] ?? "";
    return { ...wrap(STANDALONE, `${kind}(){"use strict";${prelude}`, body, `;return ${value}`, ""), isModule };
  }
  const takesScope = isSnippet && USES_SCOPE.test(code);
  const before =
    `${describe("module", subject)},takesScope:${takesScope},shape:JSON.parse(${literal(JSON.stringify(shape))}),` +
    `${DEFINE}(function(${IMPORTER}${takesScope ? `,${COMMONJS_SCOPE}` : ""}){"use strict";return`;
  const opening =
    `${kind}*(){${prelude}arguments[0]([${exported.map((expression) => `()=>${expression}`)}]);` +
    `const{${variables.map((variable, index) => `${index}:${variable}`)}}=yield;${live ? "yield;" : ""}`;
  return { ...wrap(before, opening, body, "", "})"), isModule };
}
