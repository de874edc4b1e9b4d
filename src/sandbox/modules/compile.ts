import type ivm from "isolated-vm";
import { conditionChecks } from "./conditions.ts";
import { InvalidSource, type Origin, offsetAt, type Position, type Rewritten, through, unmoved } from "./positions.ts";
import { startOf } from "./start/index.ts";
import { asCommonJs, asModule, type Subject, type Wrapped } from "./translate.ts";
import { stripTypes, stripTypesInBody } from "./typescript.ts";

/** What to compile. Equal orders give equal scripts. */
export interface Order {
  path: string;
  source: string;
  /** With `either`, the syntax decides. So it does for a `snippet`, which may also be TypeScript. */
  system: "commonjs" | "module" | "either" | "snippet";
  /** The job's own program. */
  isMain?: boolean;
  /** The form of an ES module that takes its imports as getters. */
  live?: boolean;
  /** The code may meet an effect's result, which it must not test. */
  checksConditions?: boolean;
  /** Where the host has the file, if the source was read from a folder that it shares. */
  sharedAs?: string;
}

/** A source file as a script. Nothing in it belongs to one isolate. */
export interface Translation {
  source: string;
  /** The source without its types. */
  javascript: Rewritten;
  script: string;
  /** From the script to the source. */
  origin: Origin;
  cachedData?: ivm.ExternalCopy<ArrayBuffer>;
  commonJsNames?: { exports: string[]; reexports: string[] };
}

export interface Compilation {
  translation: Translation;
  script: ivm.Script;
}

const TYPESCRIPT = /\.[cm]?ts$/i;

/** These only choose what to try first. */
const LOOKS_LIKE_MODULE = /port[\s{*"'](?<=^[ \t]*(?:im|ex)port[\s\S])/m;
const LOOKS_LIKE_MODULE_SNIPPET = /\b(?:import[\s{*"'.]|export[\s{*]|await\b)/;
/** `parse<Row>(text)` is also valid JavaScript, as two comparisons that nobody means. `i<N, M>(1)` may be meant. */
export const TYPE_ARGUMENTS =
  /[\w$]<(?:[A-Z][\w$.<>[\]]{0,100}|(?:string|number|boolean|bigint|object|unknown|any|void|typeof )(?:[\w$.<>[\]]|, | \| ){0,100})>\(/;

export function compileScript(
  isolate: ivm.Isolate,
  path: string,
  code: string,
  cache?: ivm.CachedDataOptions,
): ivm.Script {
  return isolate.compileScriptSync(code, { filename: path, lineOffset: -1, ...cache });
}

/** Throws `InvalidSource`. */
export function compile(isolate: ivm.Isolate, order: Order): Compilation {
  const source = order.source.replace(/^#!/, "//");
  const attempt = (javascript: Rewritten, typed: boolean): Compilation =>
    compileJavaScript(isolate, order, javascript, typed);
  if (order.system === "snippet") return inEachLanguage(source, attempt);
  const typed = TYPESCRIPT.test(order.path);
  return withinStack(() => attempt(typed ? stripTypes(source) : { code: source, origin: unmoved }, typed));
}

/** For code that has no file name to tell its language. Throws `InvalidSource`. */
export function inEachLanguage<Made>(source: string, attempt: (javascript: Rewritten, typed: boolean) => Made): Made {
  const isAmbiguous = TYPE_ARGUMENTS.test(source);
  const untyped = (): Made => attempt({ code: source, origin: unmoved }, false);
  const typed = [stripTypes, stripTypesInBody].map((strip) => (): Made => {
    const javascript = strip(source);
    // What looked like type arguments may lie in a string.
    return attempt(javascript, !isAmbiguous || javascript.code.trim() !== source.trim());
  });
  return withinStack(() => firstValid(isAmbiguous ? [...typed, untyped] : [untyped, ...typed]));
}

function withinStack<Made>(parse: () => Made): Made {
  try {
    return parse();
  } catch (error) {
    // Every parser recurses, and this is how it runs out of stack.
    if (!(error instanceof RangeError)) throw error;
    throw new InvalidSource("The code is nested too deeply to be parsed.", { line: 1, column: 1 });
  }
}

function compileJavaScript(isolate: ivm.Isolate, order: Order, javascript: Rewritten, typed: boolean): Compilation {
  const { path, source, system, isMain = false, live = false } = order;
  const { code } = javascript;
  const { runsItself, reports = [] } = isMain ? startOf(code) : { runsItself: false };
  const added = order.checksConditions ? reports.concat(conditionChecks(code)) : reports;
  const subject: Subject = { path, code, typed, isSnippet: system === "snippet", isMain, runsItself, added };

  const finish = ({ script, origin }: Wrapped): Compilation => {
    try {
      return {
        script: compileScript(isolate, path, script),
        translation: { source, javascript, script, origin: through(origin, javascript.origin) },
      };
    } catch (error) {
      const { message, position } = fromV8(error, path);
      throw new InvalidSource(message, origin(position));
    }
  };
  /** V8's words for the source as it was written are those that Node gives. */
  const orExplain = (as: "compileScriptSync" | "compileModuleSync", attempt: () => Compilation) => (): Compilation => {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof InvalidSource)) throw error;
      const direct = syntaxErrorOf(path, () => isolate[as](code, { filename: path }).release());
      const { message, position } = !direct || /^return\b/.test(textAt(code, direct.position)) ? error : direct;
      throw new InvalidSource(message, javascript.origin(position));
    }
  };
  const commonJs = orExplain("compileScriptSync", () => finish(asCommonJs(subject)));
  const esModule = (unlessPlain: boolean): (() => Compilation) =>
    orExplain("compileModuleSync", () => {
      const wrapped = asModule(subject, live);
      if (unlessPlain && !wrapped.isModule) return firstValid([commonJs, () => finish(wrapped)]);
      return finish(wrapped);
    });

  if (system === "module" || live) return esModule(false)();
  if (system === "commonjs") return commonJs();
  const looksLikeModule = (system === "snippet" ? LOOKS_LIKE_MODULE_SNIPPET : LOOKS_LIKE_MODULE).test(code);
  return firstValid(looksLikeModule ? [esModule(true), commonJs] : [commonJs, esModule(false)]);
}

/** If no reading of the source is valid, the one that got furthest is the one that its author meant. */
export function firstValid<Made>(attempts: (() => Made)[]): Made {
  const errors: InvalidSource[] = [];
  for (const attempt of attempts) {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof InvalidSource)) throw error;
      errors.push(error);
    }
  }
  throw errors.sort(({ position: a }, { position: b }) => b.line - a.line || b.column - a.column)[0];
}

function textAt(code: string, position: Position): string {
  return code.slice(offsetAt(code, position));
}

export function syntaxErrorOf(path: string, attempt: () => void): InvalidSource | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    return fromV8(error, path);
  }
}

/** isolated-vm gives a syntax error's position only at the end of its message. Any other error passes. */
export function fromV8(error: unknown, path: string): InvalidSource {
  const found = error instanceof SyntaxError && /:(\d+):(\d+)\]$/.exec(error.message);
  if (!found) throw error;
  const message = found.input.slice(0, found.index - ` [${path}`.length);
  return new InvalidSource(message, { line: Number(found[1]), column: Number(found[2]) });
}
