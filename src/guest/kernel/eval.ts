import { IMPORTER, REWRITTEN_WORD } from "../../protocol/insertions.ts";
import { disguise, host, load, natives } from "../kernel.ts";

/** Code that a guest makes as it runs is rewritten as its files are. */

const nativeEval = natives.eval;
const indirectEval = disguise(new Proxy(nativeEval, { apply: (_, __, [code]) => compiler.evaluate(code) }), nativeEval);
let callIsDirect = false;

function rewrite<Code>(code: Code): Code {
  return typeof code === "string" && REWRITTEN_WORD.test(code) ? (host("module", "rewrite", code) as Code) : code;
}

/** The value of the global `eval`. Only the native function can see its caller's variables. */
export function currentEval(): typeof nativeEval {
  const found = callIsDirect ? nativeEval : indirectEval;
  callIsDirect = false;
  return found;
}

/** `eval(code)` is rewritten to `end(begin(), eval(code(code)))`. */
export const ºeval = {
  begin(): void {
    callIsDirect = true;
  },
  code(code: unknown): unknown {
    // Then `eval` was some other variable.
    const isShadowed = callIsDirect;
    callIsDirect = false;
    return isShadowed ? code : compiler.rewrite(code);
  },
  end(_: undefined, value: unknown): unknown {
    callIsDirect = false;
    return value;
  },
};

/** Does the work of `Function` and its like. The native constructor checks the arguments, and puts the text together. */
function construct(native: FunctionConstructor, args: unknown[], target: object): object {
  const made = Reflect.construct(native, args, target as FunctionConstructor);
  const code = `(${Function.prototype.toString.call(made)})`;
  const rewritten = rewrite(code);
  if (rewritten === code) return made;
  const importer = rewritten.includes("import") ? load("loader/main").importerOfCaller() : undefined;
  return Object.setPrototypeOf(nativeEval(`(${IMPORTER}) => ${rewritten}`)(importer), Object.getPrototypeOf(made));
}

/** `node:vm` replaces these, in the contexts where V8 would not let them work. */
export const compiler = {
  rewrite,
  construct,
  evaluate: (code: unknown): unknown => nativeEval(rewrite(code as string)),
};
