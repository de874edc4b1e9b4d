import { EVAL, IMPORTER, marked, REWRITTEN_WORD } from "../../protocol/insertions.ts";
import { disguise, host, load, natives } from "../kernel.ts";
import { callerFile } from "./caller.ts";

/** Code that a guest makes as it runs is rewritten as its files are. */

const nativeEval = natives.eval;
const indirectEval = disguise(new Proxy(nativeEval, { apply: (_, __, [code]) => compiler.evaluate(code) }), nativeEval);
let callIsDirect = false;
let plansEffects: boolean | undefined;

function rewrite<Code>(code: Code): Code {
  if (typeof code !== "string") return code;
  plansEffects ??= host("module", "plansEffects");
  return plansEffects || REWRITTEN_WORD.test(code) ? (host("module", "rewrite", code) as Code) : code;
}

/** Global code has no scope to hold its caller's importer, so each `import()` in it is made to ask for that. */
function withCallersImporter(code: string): string {
  const prefix = IMPORTER.replace("import", "");
  const written = `${marked(prefix)}import`;
  if (typeof code !== "string" || !code.includes(written)) return code;
  const asking = marked(`${EVAL}.from(${JSON.stringify(callerFile()) ?? ""}).${prefix}`);
  return code.replaceAll(written, () => `${asking}import`);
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
  from: (path?: string): object => ({ [IMPORTER]: load("loader/main").importerFor(path) }),
};

/** Does the work of `Function` and its like. The native constructor checks the arguments, and puts the text together. */
function construct(native: FunctionConstructor, args: unknown[], target: object): object {
  const made = Reflect.construct(native, args, target as FunctionConstructor);
  const code = `(${Function.prototype.toString.call(made)})`;
  const rewritten = rewrite(code);
  if (rewritten === code) return made;
  const importer = rewritten.includes("import") ? load("loader/main").importerFor(callerFile()) : undefined;
  return Object.setPrototypeOf(nativeEval(`(${IMPORTER}) => ${rewritten}`)(importer), Object.getPrototypeOf(made));
}

/** `node:vm` replaces these, in the contexts where V8 would not let them work. */
export const compiler = {
  rewrite,
  construct,
  evaluate: (code: unknown): unknown => nativeEval(withCallersImporter(rewrite(code as string))),
};
