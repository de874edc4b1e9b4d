import { createRequire } from "node:module";
import { packageFile } from "../../util/package.ts";

interface Libraries {
  acorn: typeof import("acorn");
  amaro: typeof import("amaro");
  "cjs-module-lexer": typeof import("cjs-module-lexer");
  "eslint-scope": typeof import("eslint-scope");
}

/** A new one each time, because each keeps all that it has loaded. */
const loader = (): NodeJS.Require => createRequire(import.meta.url);
const loaded: Partial<Libraries> = {};

/** A parser, from a file of its own that scripts/build.mjs makes, so that a worker loads only those that it needs. */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  loaded[name] ??= loader()(fileOf(name));
  return loaded[name] as Libraries[Name];
}

/** For a parser in WebAssembly, whose memory never shrinks and is unsound after a trap. */
export function unload(name: keyof Libraries): void {
  delete loaded[name];
  delete loader().cache[fileOf(name)];
}

function fileOf(name: string): string {
  return packageFile("dist/sandbox/parsers", `${name}.cjs`);
}
