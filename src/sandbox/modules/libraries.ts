import { loadPrecompiled } from "../process/precompiled.ts";

interface Libraries {
  acorn: typeof import("acorn");
  amaro: typeof import("amaro");
  "cjs-module-lexer": typeof import("cjs-module-lexer");
  "eslint-scope": typeof import("eslint-scope");
}

const loaded: Partial<Libraries> = {};

/** A parser, from a file of its own that scripts/build.mjs makes, so that a worker loads only those that it needs. */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  loaded[name] ??= loadPrecompiled(name) as Libraries[Name];
  return loaded[name] as Libraries[Name];
}

/** For a parser in WebAssembly, whose memory never shrinks and is unsound after a trap. */
export function unload(name: keyof Libraries): void {
  delete loaded[name];
}
