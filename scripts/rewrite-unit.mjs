// Our guest code is rewritten as a guest's is, so that its promises are tracked too.
import path from "node:path";
import { parse } from "acorn";
import { build } from "esbuild";

// The Node that runs the build may be too old to import TypeScript.
const { outputFiles } = await build({
  stdin: {
    contents: 'export * from "./instrument.ts"; export * from "./positions.ts";',
    resolveDir: path.join(import.meta.dirname, "../src/sandbox/modules"),
  },
  bundle: true,
  format: "esm",
  write: false,
});
const { applyEdits, insertions, instrument } = await import(
  `data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`
);

export function rewriteUnit(code) {
  if (!/\b(?:async|eval)\b/.test(code)) return code;
  const { wrappings } = instrument(parse(code, { ecmaVersion: "latest" }), code);
  return applyEdits(code, insertions(wrappings)).code;
}
