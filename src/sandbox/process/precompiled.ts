import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { Script } from "node:vm";
import { packageFile } from "../../util/package.ts";

/**
 * The sandbox's large CommonJS files, with the bytecode that the build made of them. The sandbox cannot write, so it has
 * no use for Node's compile cache. Under another Node than the build's there is no bytecode, and V8 compiles the file.
 */

const PRECOMPILED = packageFile("dist/sandbox/precompiled");

export function bytecodeFile(name: string): string {
  return path.join(PRECOMPILED, `${name}.${process.version}-${process.arch}.bytecode`);
}

function sourceFile(name: string): string {
  return path.join(PRECOMPILED, `${name}.cjs`);
}

export function compileFile(name: string, cachedData?: Buffer): Script {
  const filename = sourceFile(name);
  const source = `(function (module, exports, require, __filename, __dirname) {${fs.readFileSync(filename, "utf8")}\n})`;
  return new Script(source, { filename, cachedData });
}

/** A new copy of the file's exports each time. */
export function loadPrecompiled(name: string): unknown {
  const bytecode = bytecodeFile(name);
  const define = compileFile(name, fs.existsSync(bytecode) ? fs.readFileSync(bytecode) : undefined).runInThisContext();
  const [module, file] = [{ exports: {} }, sourceFile(name)];
  define(module, module.exports, createRequire(file), file, PRECOMPILED);
  return module.exports;
}
