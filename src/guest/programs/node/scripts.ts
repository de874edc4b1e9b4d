import type { Compiled } from "../../../protocol/module-calls.ts";
import { current } from "../../fs/cwd.ts";
import { hooks, host, load } from "../../kernel.ts";
import { valid } from "../../loader/shared.ts";
import { UsageError } from "./flags.ts";

/** The code that `node` runs. Each function gives a promise if the code has a top-level await. */

export function absolutePath(path: string): string {
  if (/^(\/[^./][^/]*)+$/.test(path)) return path;
  if (/^[^./][^/]*(\/[^./][^/]*)*$/.test(path) && current.cwd !== "/") return `${current.cwd}/${path}`;
  return load<typeof import("node:path")>("node/path").resolve(path);
}

function resolveMain(path: string): string {
  try {
    return host("module", "resolve", path, path, "require");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    throw Object.assign(new Error(`Cannot find module '${path}'`), { code: "MODULE_NOT_FOUND" });
  }
}

export function compileFile(path: string): Compiled {
  return valid(host("module", "file", resolveMain(path), "require"));
}

/** With `isHooked`, a module that was loaded first may have a compiler of its own for the file. */
export function runFile(path: string, isHooked: boolean): unknown {
  const file = resolveMain(path);
  const compiled = host("module", "file", file, "require");
  if (compiled.format === "module") return load("loader/es-modules").runEntry(compiled);
  return load("loader/commonjs").runEntry(file, isHooked ? undefined : compiled);
}

/** Without `--input-type`, the syntax decides, and it may be TypeScript. */
export function compileText(path: string, source: string, inputType: string | undefined): Compiled {
  const system = inputType?.replace(/-typescript$/, "");
  if (system !== undefined && system !== "commonjs" && system !== "module") {
    throw new UsageError('--input-type must be "module", "commonjs", "module-typescript" or "commonjs-typescript"');
  }
  const first = host("module", "text", system === inputType ? path : `${path}.ts`, source, system ?? "commonjs");
  if (first.format !== "invalid" || system) return valid(first);
  const asModule = host("module", "text", path, source, "module");
  const other = asModule.format === "invalid" ? host("module", "text", path, source, "snippet") : asModule;
  return valid(other.format === "invalid" ? first : other);
}

/** The code of `-e`, `-p` or standard input. */
export function runText(
  name: "[eval]" | "[stdin]",
  source: string,
  inputType: string | undefined,
  prints: boolean,
): unknown {
  const path = absolutePath(name);
  const compiled = compileText(path, source, inputType);
  addModuleGlobals();
  if (compiled.format === "module") {
    if (prints) throw new UsageError("--print cannot be used with ESM input");
    return load("loader/es-modules").runEntry(compiled);
  }
  const commonJs = load("loader/commonjs");
  const module = Object.assign(commonJs.moduleAt(path), { id: name });
  const [exports, require] = commonJs.scopeOf(module);
  Object.assign(globalThis, { exports, require, module, __filename: name, __dirname: "." });
  const code = prints ? host("module", "text", path, `return eval(${JSON.stringify(source)})`, "commonjs") : compiled;
  if (code.format !== "commonjs") return undefined;
  const value = code
    .define((specifier, options) => load("loader/es-modules").importFrom(path, specifier, options))
    .call(globalThis, exports, require, module, name, ".");
  // As in Node, a promise is shown as it stands at the end.
  if (prints && typeof value !== "object") console.log(value);
  else if (prints) process.on("exit", () => console.log(value));
  if (hooks.turn) load("kernel/loop").runTicks();
  return undefined;
}

/** As in the REPL, `fs` and its like need no import. */
function addModuleGlobals(): void {
  for (const name of host("module", "builtins")) {
    if (!/^[a-z]\w*$/.test(name) || name in globalThis) continue;
    const set = (value: unknown): unknown => Reflect.defineProperty(globalThis, name, { value, writable: true });
    Reflect.defineProperty(globalThis, name, { configurable: true, get: () => load(`node/${name}`), set });
  }
}
