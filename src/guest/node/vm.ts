import { load } from "../kernel.ts";
import { bytesOf } from "./shared/bytes.ts";
import { checkArray, checkObject, checkString, errors } from "./shared/checks.ts";
import { refusing } from "./shared/refusing.ts";
import { newContext } from "./vm/context.ts";
import { entered, ownEvaluator } from "./vm/enter.ts";
import { constants, contextOptionsOf, importerOf, type Options, optionsOf, orderOf, timeoutOf } from "./vm/options.ts";
import { Scope } from "./vm/scope.ts";

const ownScope = new Scope({
  evaluator: ownEvaluator,
  global: globalThis,
  own: globalThis,
  lexicals: globalThis,
  SyntaxError,
});
const scopes = new WeakMap<object, Scope>();

function isContext(object: object): boolean {
  if (!Array.isArray(object)) checkObject(object, "object");
  return scopes.has(object);
}

function contextify(given: object | symbol = {}, options: Options, prefix?: string): object {
  const sandbox = given === constants.DONT_CONTEXTIFY ? undefined : (given as object);
  const isMade = sandbox !== undefined && isContext(sandbox);
  const checked = contextOptionsOf(options, prefix);
  if (isMade) return sandbox;
  const scope = newContext(sandbox, checked);
  scopes.set(sandbox ?? scope.global, scope);
  return sandbox ?? scope.global;
}

function createContext(sandbox?: object | symbol, options: Options = {}): object {
  checkObject(options, "options");
  return contextify(sandbox, options);
}

function scopeOf(context: object, name = "contextifiedObject"): Scope {
  if (!isContext(context)) throw errors().wrongType(name, "an vm.Context", context);
  return scopes.get(context) as Scope;
}

/** V8 trusts the data of its own cache, so a guest must never supply it. Ours holds only what it was made from. */
function cacheOf(source: string): Buffer {
  return load<typeof import("node:crypto")>("node/crypto").createHash("sha256").update(source).digest();
}

function cacheReport(source: string, { cachedData, produceCachedData }: Options): object {
  if (!ArrayBuffer.isView(cachedData))
    return produceCachedData ? { cachedData: cacheOf(source), cachedDataProduced: true } : {};
  const given = bytesOf(cachedData);
  return { cachedDataRejected: !cacheOf(source).equals(given) };
}

class Script {
  readonly sourceMapURL: string | undefined;
  readonly #source: string;
  readonly #code: string;
  readonly #importer: unknown;

  constructor(source: unknown, given?: unknown) {
    this.#source = `${source}`;
    const options = optionsOf(given);
    this.#importer = importerOf(options);
    this.#code = ownScope.prepare(this.#source, orderOf("script", options, "evalmachine.<anonymous>"));
    this.sourceMapURL = this.#source.match(/(?<=^\s*\/\/[#@] sourceMappingURL=)\S+/gm)?.at(-1);
    Object.assign(this, cacheReport(this.#source, options));
  }

  createCachedData(): Buffer {
    return cacheOf(this.#source);
  }

  runInThisContext(options?: Options): unknown {
    return this.#run(ownScope, options);
  }

  runInContext(context: object, options?: Options): unknown {
    return this.#run(scopeOf(context), options);
  }

  runInNewContext(sandbox?: object | symbol, options: Options = {}): unknown {
    checkObject(options, "options");
    return this.runInContext(contextify(sandbox, options, "context"), options);
  }

  #run(scope: Scope, options: Options | undefined): unknown {
    const timeoutMs = timeoutOf(options);
    const run = (): unknown => scope.evaluate(this.#code, this.#importer);
    return timeoutMs === undefined ? run() : entered(run, timeoutMs);
  }
}

function compileFunction(source: string, parameters: string[] = [], options: Options = {}): unknown {
  checkString(source, "code");
  checkObject(options, "options");
  const { parsingContext, contextExtensions: extensions = [] } = options;
  checkArray(parameters, "params");
  checkArray(extensions, "options.contextExtensions");
  for (const [index, name] of parameters.entries()) checkString(name, `params[${index}]`);
  for (const [index, extension] of extensions.entries()) checkObject(extension, `options.contextExtensions[${index}]`);
  const scope = parsingContext === undefined ? ownScope : scopeOf(parsingContext as object, "options.parsingContext");
  const order = { ...orderOf("function", options, "<anonymous>"), parameters, extensions: extensions.length };
  const made = scope.evaluate(scope.prepare(source, order), importerOf(options), extensions as object[]);
  return Object.assign(made as object, cacheReport(source, options));
}

function runInNewContext(source: string, sandbox?: object | symbol, options?: unknown): unknown {
  return new Script(source, options).runInNewContext(sandbox, optionsOf(options));
}

export default {
  Script,
  createContext,
  createScript: (source: string, options?: unknown) => new Script(source, options),
  runInContext: (source: string, context: object, options?: unknown) =>
    new Script(source, options).runInContext(context, optionsOf(options)),
  runInNewContext,
  runInThisContext: (source: string, options?: unknown) =>
    new Script(source, options).runInThisContext(optionsOf(options)),
  isContext,
  compileFunction,
  measureMemory: refusing("vm.measureMemory", "Use process.memoryUsage()."),
  constants,
};
