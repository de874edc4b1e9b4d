import { builtinModules } from "node:module";
import { posix } from "node:path";
import { MB } from "../../protocol/limits.ts";
import type { Compiled, CompiledCell, Invalid, ModuleCalls, Referrer } from "../../protocol/module-calls.ts";
import { mapScriptFrames } from "../vm/scripts.ts";
import type { RunScope } from "../worker/scope.ts";
import { compileCached } from "./cache.ts";
import { Cells } from "./cells.ts";
import { explainStack, type Loaded, mapFrames, quoteCall } from "./code-frame.ts";
import type { Compilation, Order, Translation } from "./compile.ts";
import { conditionChecks } from "./conditions.ts";
import { library } from "./libraries.ts";
import { nodeError, Packages } from "./packages.ts";
import { InvalidSource, positionAt, unmoved } from "./positions.ts";
import { Resolver } from "./resolve.ts";
import { rewriteScript } from "./translate.ts";

const MAX_PATH_LENGTH = 4096;
const MAX_ENDINGS = 256;
/** What the worker spends on a module beyond its source. */
const MODULE_BYTES = 1024;

const loadedBy = new WeakMap<RunScope, ReadonlyMap<string, Loaded>>();

export function moduleService(scope: RunScope): ModuleCalls {
  return new Modules(scope);
}

/** A guest's stack without our frames, and the source around the first of them. */
export function codeFrame(scope: RunScope, stack: string): { stack: string; frame?: string } {
  return explainStack(loadedBy.get(scope) ?? new Map(), stack);
}

/** Every argument is the guest's, and may be anything. */
class Modules implements ModuleCalls {
  readonly #scope: RunScope;
  readonly #packages: Packages;
  readonly #resolver: Resolver;
  readonly #loaded = new Map<string, Loaded & { order?: Order; translation?: Translation }>();
  #cells: Cells | undefined;
  #heldBytes = 0;

  constructor(scope: RunScope) {
    this.#scope = scope;
    this.#packages = new Packages(scope);
    this.#resolver = new Resolver(scope, this.#packages);
    loadedBy.set(scope, this.#loaded);
  }

  main(): Compiled {
    const { program } = this.#scope.job;
    if (program.kind === "shipped") throw new TypeError("This run has no script.");
    const { path, source } = program;
    return this.#compile({
      path,
      source,
      system: program.kind === "snippet" ? "snippet" : this.#systemOf(path),
      isMain: true,
    });
  }

  cell(builtIn: string[] | undefined): CompiledCell | Invalid {
    const scope = this.#scope;
    const { program, lasting } = scope.job;
    if (!lasting || program.kind === "shipped") throw new TypeError("This run has no cell.");
    if (!this.#cells) {
      const cells = new Cells(scope, this.#loaded, Array.from(builtIn ?? [], String));
      scope.onEnd(() => cells.close());
      this.#cells = cells;
    }
    const { path, script } = this.#cells.compile(withoutMark(program.source));
    return script instanceof InvalidSource ? invalid(path, script) : (scope.evaluate(script) as CompiledCell);
  }

  isConstant(name: string): boolean {
    return this.#cells?.isConstant(name) === true;
  }

  file(path: string, by: Referrer): Compiled {
    const extension = posix.extname(checkedPath(path));
    if (extension === ".node") {
      const message = `Cannot load the native addon ${path} in the sandbox. Use a package written in JavaScript.`;
      throw nodeError("ERR_DLOPEN_DISABLED", message);
    }
    if (by === "import" && !/^(?:\.[cm]?[jt]s|\.json|)$/i.test(extension)) {
      throw nodeError("ERR_UNKNOWN_FILE_EXTENSION", `Unknown file extension "${extension}" for ${path}`, TypeError);
    }
    const source = this.#scope.files.readText(path);
    if (extension === ".json") return { format: "json", text: withoutMark(source) };
    return this.#compile(this.#orderFor(path, source));
  }

  text(path: string, source: string, as: "snippet" | "commonjs" | "module"): Compiled {
    if (typeof source !== "string") throw new TypeError("A module's source must be a string.");
    return this.#compile({
      path: checkedPath(path),
      source,
      system: as === "snippet" || as === "module" ? as : "commonjs",
    });
  }

  live(path: string): Compiled {
    const order = this.#loaded.get(path)?.order;
    if (!order) throw new TypeError("This run has loaded no such module.");
    return this.#compile({ ...order, live: true });
  }

  resolve(specifier: string, from: string, by: Referrer, endings?: string[], within?: string): string {
    if (typeof specifier !== "string" || specifier.length > MAX_PATH_LENGTH) {
      throw nodeError(
        "ERR_INVALID_MODULE_SPECIFIER",
        `A module's name must be text of at most ${MAX_PATH_LENGTH} characters.`,
        TypeError,
      );
    }
    return this.#resolver.resolve({
      specifier,
      from: checkedPath(from),
      by: by === "import" ? by : "require",
      endings: endings === undefined ? undefined : checkedEndings(endings),
      within: within === undefined ? undefined : checkedPath(within),
    });
  }

  namesOf(path: string): string[] {
    const names = new Set<string>();
    const paths = new Set([checkedPath(path)]);
    for (const from of paths) {
      const { exports, reexports } = this.#lex(from);
      for (const name of exports) names.add(name);
      for (const specifier of reexports) {
        const target = this.#resolveIfThere(specifier, from);
        if (target?.startsWith("/") && /\.c?js$/.test(target)) paths.add(target);
      }
    }
    return [...names];
  }

  builtins(): readonly string[] {
    return builtinModules;
  }

  locate(path: string, at: number): string {
    const javascript = this.#loaded.get(path)?.translation?.javascript;
    if (!javascript) throw new TypeError("This run has loaded no such module.");
    const { line, column } = javascript.origin(positionAt(javascript.code, Number(at)));
    return `${path}:${line}:${column}`;
  }

  callAt(path: string, line: number, column: number): string | undefined {
    const file = this.#loaded.get(path);
    return file && quoteCall(file.source, { line: Number(line), column: Number(column) });
  }

  mapFrames(frames: string): string {
    return mapScriptFrames(this.#scope, mapFrames(this.#loaded, `${frames}`));
  }

  plansEffects(): boolean {
    return this.#scope.job.plansEffects === true;
  }

  rewrite(code: string): string {
    if (typeof code !== "string") throw new TypeError("Code to evaluate must be a string.");
    if (code.length > this.#scope.job.limits.codeMb * MB) this.#scope.exceed("codeMb", "The code given to eval");
    try {
      return rewriteScript(code, this.plansEffects() ? conditionChecks(code) : []).code;
    } catch (error) {
      // V8 reads the code next, and says better what is wrong with it.
      if (error instanceof InvalidSource) return code;
      throw error;
    }
  }

  #lex(path: string): { exports: string[]; reexports: string[] } {
    if (!this.#loaded.has(path)) this.#open(path);
    const translation = this.#loaded.get(path)?.translation;
    if (!translation) return { exports: [], reexports: [] };
    translation.commonJsNames ??= lexCommonJs(translation.javascript.code);
    return translation.commonJsNames;
  }

  #open(path: string): void {
    this.#prepare(this.#orderFor(path, this.#scope.files.readText(path)));
  }

  /** `source` is what the file holds, never text of the guest's. */
  #orderFor(path: string, source: string): Order {
    return { path, source, system: this.#systemOf(path), sharedAs: this.#scope.files.mountedFrom(path) };
  }

  #resolveIfThere(specifier: string, from: string): string | undefined {
    try {
      return this.resolve(specifier, from, "require");
    } catch (error) {
      // The `require` will say so, if it ever runs.
      if (error instanceof Error && "code" in error) return undefined;
      throw error;
    }
  }

  #systemOf(path: string): Order["system"] {
    if (/\.m[jt]s$/i.test(path)) return "module";
    if (/\.c[jt]s$/i.test(path)) return "commonjs";
    const type = this.#packages.around(path)?.fields.type;
    return type === "module" || (type === "commonjs" && !path.endsWith(".ts")) ? type : "either";
  }

  #compile(order: Order): Compiled {
    const made = this.#prepare(order);
    return made instanceof InvalidSource ? invalid(order.path, made) : (this.#scope.evaluate(made.script) as Compiled);
  }

  #prepare(given: Order): Compilation | InvalidSource {
    const scope = this.#scope;
    const order = { ...given, source: withoutMark(given.source), checksConditions: scope.job.plansEffects };
    const { path, source } = order;
    const { codeMb, memoryMb } = scope.job.limits;
    if (source.length > codeMb * MB) scope.exceed("codeMb", `The source of ${path}`);
    this.#heldBytes += source.length - (this.#loaded.get(path)?.source.length ?? -MODULE_BYTES);
    if (this.#heldBytes > memoryMb * MB) scope.exceed("memoryMb", "The source of the modules loaded");
    try {
      const made = compileCached(scope, order);
      this.#loaded.set(path, { order, source, origin: made.translation.origin, translation: made.translation });
      return made;
    } catch (error) {
      if (!(error instanceof InvalidSource)) throw error;
      this.#loaded.set(path, { order, source, origin: unmoved });
      return error;
    }
  }
}

function invalid(path: string, { message, position: { line, column } }: InvalidSource): Invalid {
  return { format: "invalid", message, place: `${path}:${line}:${column}` };
}

function lexCommonJs(code: string): { exports: string[]; reexports: string[] } {
  try {
    return library("cjs-module-lexer").parse(code);
  } catch {
    // As in Node, what the lexer cannot read has only a default export.
    return { exports: [], reexports: [] };
  }
}

function withoutMark(source: string): string {
  return source.startsWith("\uFEFF") ? source.slice(1) : source;
}

function checkedPath(path: unknown): string {
  if (typeof path === "string" && path.startsWith("/") && path.length <= MAX_PATH_LENGTH) return path;
  throw nodeError("ERR_INVALID_ARG_VALUE", "A module's path must be absolute.", TypeError);
}

function checkedEndings(endings: unknown): string[] {
  const isEnding = (ending: unknown): boolean => typeof ending === "string" && ending.length <= MAX_PATH_LENGTH;
  if (Array.isArray(endings) && endings.length <= MAX_ENDINGS && Array.from(endings).every(isEnding)) return endings;
  throw nodeError("ERR_INVALID_ARG_VALUE", `require.extensions can hold at most ${MAX_ENDINGS} endings.`, TypeError);
}
