import { ASYNC, EVAL, KNOWN } from "../../../protocol/insertions.ts";
import type { NewContext } from "../../../protocol/vm-calls.ts";
import { checkRealm } from "../../kernel/later.ts";
import { host } from "../../kernel.ts";
import { facadeOf } from "./facade.ts";
import { connect } from "./kernels.ts";
import { Scope } from "./scope.ts";

export interface ContextOptions {
  strings: boolean;
  wasm: boolean;
  importer: unknown;
}

/** What the evaluator and rewritten code must find, whatever the caller's object holds. */
const STAYING = ["eval", ASYNC, EVAL, KNOWN];
const defaultFormatter = Error.prepareStackTrace;
const KEYWORDS: Record<string, string> = {
  Function: "function",
  GeneratorFunction: "function*",
  AsyncFunction: "async function",
  AsyncGeneratorFunction: "async function*",
};

/**
 * A real context, with built-ins of its own. V8 lets no other context touch its global object, and we cannot intercept
 * that object's properties. So it is emptied, and inherits from a proxy, which answers for every global variable.
 */
export function newContext(sandbox: object | undefined, options: ContextOptions): Scope {
  const made = host("vm", "context");
  const load = connect(made);
  const { compiler } = load("kernel/eval");
  if (!options.wasm) load("web/webassembly").policy.mayCompile = false;
  const own = takeGlobals(made);
  checkRealm(own);
  const variables = new Set<PropertyKey>();
  const isDeclared = (key: PropertyKey): boolean => variables.has(key);
  const onConstant = made.Reflect.defineProperty.bind(undefined, made.global);
  const global = sandbox ? facadeOf(sandbox, own, { isDeclared, onConstant }) : own;
  Object.defineProperties(own, { globalThis: { value: global }, console: { value: made.console, writable: true } });
  // As in Node, a context without a formatter of its own uses whichever the process has by then.
  own.Error.prepareStackTrace = (error, sites) => (Error.prepareStackTrace ?? defaultFormatter)(error, sites);

  const lexicals = Object.create(null);
  const holderOf = (key: PropertyKey): object => (key in lexicals ? lexicals : global);
  const lookup: ProxyHandler<object> = {
    has: (_, key) => key in lexicals || key in own || key in (sandbox ?? own),
    get: (_, key) => Reflect.get(holderOf(key), key),
    set: (_, key, value) => Reflect.set(holderOf(key), key, value),
  };
  made.Reflect.setPrototypeOf(made.global, new Proxy({}, lookup));

  const { SyntaxError: Invalid, EvalError: Forbidden } = own;
  const scope = new Scope({ evaluator: made.evaluator, global, own, lexicals, variables, SyntaxError: Invalid });
  // V8 lets the native forms work only in the context that it has entered, which this one never is.
  compiler.evaluate = (code) => {
    if (typeof code !== "string") return code;
    const order = { kind: "eval", filename: "<anonymous>", lineOffset: 0, columnOffset: 0 } as const;
    return scope.evaluate(scope.prepare(code, order), options.importer);
  };
  compiler.construct = (native, args, target) => {
    const body = `${args.length === 0 ? "" : args.at(-1)}`;
    const made = compiler.evaluate(`(${KEYWORDS[native.name]} anonymous(${args.slice(0, -1)}\n) {\n${body}\n})`);
    return Object.setPrototypeOf(made, Reflect.get(target, "prototype"));
  };
  if (!options.strings) {
    const refuse = (): never => {
      throw new Forbidden("Code generation from strings disallowed for this context");
    };
    Object.assign(compiler, { evaluate: refuse, construct: refuse, rewrite: refuse });
  }
  return scope;
}

/** Moves V8's globals to an ordinary object, and drops Node's, which the kernel has added. */
function takeGlobals({ global, names, Reflect: theirs }: NewContext): typeof globalThis {
  const own = Object.create((theirs.get(global, "Object") as ObjectConstructor).prototype);
  const standard = new Set<PropertyKey>(names);
  for (const key of theirs.ownKeys(global)) {
    const { get: make, ...descriptor } = theirs.getOwnPropertyDescriptor(global, key) as PropertyDescriptor;
    const stays = STAYING.includes(key as string);
    if (!stays) theirs.deleteProperty(global, key);
    if (!standard.has(key)) continue;
    const set = (value: unknown): unknown => {
      Object.defineProperty(own, key, { value, writable: true, configurable: true });
      return value;
    };
    const get = (): unknown => {
      const value = make?.();
      // The kernel's getter has put it back.
      if (!stays) theirs.deleteProperty(global, key);
      return set(value);
    };
    Object.defineProperty(own, key, make ? { get, set, configurable: true } : descriptor);
  }
  return own;
}
