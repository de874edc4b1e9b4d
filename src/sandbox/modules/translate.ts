import { EsModule, IMPORTER } from "./es-module.ts";
import { library } from "./libraries.ts";
import { applyEdits, type Origin, type Rewritten } from "./positions.ts";

/** A module's JavaScript, and what is known of it before it is read. */
export interface Subject {
  path: string;
  code: string;
  typed: boolean;
  isSnippet: boolean;
  /** The job's own program, which no module has imported. */
  isMain: boolean;
}

/** A script whose value is a `Compiled`. Its first line is ours, and the guest's lines follow. */
export interface Wrapped {
  script: string;
  origin: Origin;
}

const COMMONJS_SCOPE = "exports,require,module,__filename,__dirname";
/** Without any of these words, code cannot reach the module system. */
const REACHES_OUT = /\b(?:import|require|module|exports|__filename|__dirname|arguments|eval)\b/;

function wrap(head: string, { code, origin }: Rewritten, tail: string): Wrapped {
  return { script: `({${head}\n${code}\n${tail}})`, origin };
}

function identify(format: string, { path, isSnippet }: Subject): string {
  return `format:"${format}",path:${literal(path)},isSnippet:${isSnippet}`;
}

/** JSON that stays on its line. */
function literal(value: unknown): string {
  return JSON.stringify(value).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

export function asCommonJs(subject: Subject): Wrapped {
  const { code, isMain, isSnippet } = subject;
  // A function in parentheses is compiled at once, not skimmed first and then read again.
  if (isMain && isSnippet && !REACHES_OUT.test(code) && !/\bthis\b/.test(code)) {
    return wrap(`format:"standalone",run:(function(){`, applyEdits(code, []), "})");
  }
  const edits = dynamicImports(code).map((start) => ({ start, end: start + IMPORTER.length, text: IMPORTER }));
  const head = `${identify("commonjs", subject)},define:(function(${IMPORTER}){return(function(${COMMONJS_SCOPE}){`;
  return wrap(head, applyEdits(code, edits), "})})");
}

function dynamicImports(code: string): number[] {
  if (!/\bimport\s*[(/]/.test(code)) return [];
  try {
    const [imports] = library("es-module-lexer").parse(code);
    return imports.flatMap(({ type, importStart }) => (type === "dynamic" ? [importStart] : []));
  } catch {
    // V8 reads the code next, and says better what is wrong with it.
    return [];
  }
}

/** `isModule` is false if the code could as well be CommonJS. */
export function asModule(subject: Subject, live: boolean): Wrapped & { isModule: boolean } {
  const { code, typed, isSnippet, isMain } = subject;
  const { shape, edits, variables, exported, prelude, hasModuleSyntax } = new EsModule(code, {
    typed,
    isSnippet,
    live,
  });
  const isModule = hasModuleSyntax || shape.awaits;
  const body = applyEdits(code, edits);
  const kind = shape.awaits ? "async function" : "function";
  if (isMain && shape.requests.length === 0 && !REACHES_OUT.test(code)) {
    const value = exported[shape.locals.findIndex(({ as }) => as === "default")];
    const head = `format:"standalone",run:(${kind}(){"use strict";${prelude}`;
    return { ...wrap(head, body, value === undefined ? "})" : `;return ${value}})`), isModule };
  }
  const head =
    `${identify("module", subject)},shape:JSON.parse(${literal(JSON.stringify(shape))}),` +
    `define:(function(${IMPORTER}${isSnippet ? `,${COMMONJS_SCOPE}` : ""}){"use strict";return(${kind}*(){${prelude}` +
    `arguments[0]([${exported.map((expression) => `()=>${expression}`)}]);` +
    `const{${variables.map((variable, index) => `${index}:${variable}`)}}=yield;${live ? "yield;" : ""}`;
  return { ...wrap(head, body, "})})"), isModule };
}
