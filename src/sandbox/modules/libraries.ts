import { createRequire } from "node:module";
import { packageFile } from "../../protocol/package.ts";

interface Libraries {
  amaro: typeof import("amaro");
  "cjs-module-lexer": typeof import("cjs-module-lexer");
  "es-module-lexer": typeof import("es-module-lexer");
  "eslint-scope": typeof import("eslint-scope");
  meriyah: typeof import("meriyah");
}

const loaded: Partial<Libraries> = {};

/** A parser, from a file of its own that scripts/build.mjs makes, so that a worker loads only those that it needs. */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  loaded[name] ??= createRequire(import.meta.url)(packageFile("dist/sandbox/parsers", `${name}.cjs`));
  return loaded[name] as Libraries[Name];
}
