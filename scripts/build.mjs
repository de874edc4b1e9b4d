// Builds dist/. Plain JavaScript, because npm runs it under whatever Node installs the package.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { buildGuest } from "./build-guest.mjs";
import { buildWasm } from "./build-wasm.mjs";
import { requireBuiltins } from "./builtins.mjs";
import { IS_SUPPORTED_NODE, NODE_MAJORS } from "./node-versions.mjs";
import { writeNotices } from "./notices.mjs";

process.chdir(path.join(import.meta.dirname, ".."));
const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));

// Any other package that src/ imports is bundled. So is zod, which is a dependency for the sake of our public types:
// every command loads it, and one file loads several times faster than its many.
const EXTERNAL = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })
  .filter((name) => name !== "zod")
  // Piscina would load this only to lower a thread's priority.
  .concat("@napi-rs/nice");
// A worker loads each of these only when a script needs it.
const PARSERS = ["acorn", "amaro", "cjs-module-lexer", "eslint-scope"];

function buildNode(entryPoints, options) {
  return build({
    entryPoints,
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    target: "node24",
    external: EXTERNAL,
    // Bundled CommonJS packages require Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
    metafile: true,
    logLevel: "warning",
    ...options,
  });
}

fs.rmSync("dist", { recursive: true, force: true });
const builds = await Promise.all([
  buildNode(
    { index: "src/index.ts", ai: "src/ai.ts", difference: "src/plans/diff/difference-worker.ts" },
    { plugins: [requireBuiltins] },
  ),
  // Each is one CommonJS file, which starts in a fraction of the time that Node takes to link the library's chunks.
  // What it imports with `import()` is still evaluated only then.
  buildNode(
    {
      cli: "src/cli/main.ts",
      "head-start": "src/cli/head-start.ts",
      "sandbox/process": "src/sandbox/process/main.ts",
      "sandbox/thread": "src/sandbox/process/thread.ts",
      "sandbox/precompile": "src/sandbox/process/precompile.ts",
      "sandbox/precompiled/worker": "src/sandbox/worker/main.ts",
    },
    {
      outExtension: { ".js": ".cjs" },
      format: "cjs",
      splitting: false,
      // Node reads a file several times faster if it is all ASCII, and this drops the comments, which are not.
      minifyWhitespace: true,
      lineLimit: 120,
      banner: { js: '"use strict";' },
      define: { "import.meta.dirname": "__dirname", "import.meta.url": "__filename" },
    },
  ),
  // An old Node must be able to parse this one, to say what it needs.
  buildNode(
    { bin: "src/cli/bin.ts" },
    {
      bundle: false,
      splitting: false,
      external: [],
      banner: {},
      target: "node14",
      define: { NODE_MAJORS: JSON.stringify(NODE_MAJORS) },
    },
  ),
  build({
    entryPoints: Object.fromEntries(PARSERS.map((name) => [name, name])),
    outdir: "dist/sandbox/precompiled",
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    minify: true,
    metafile: true,
    logLevel: "warning",
  }),
  // Piscina starts each thread from the file of this name beside it.
  buildNode(
    { "sandbox/worker": "node_modules/piscina/dist/worker.js" },
    { format: "cjs", splitting: false, banner: {} },
  ),
  buildGuest(),
  buildWasm(),
  build({
    entryPoints: ["src/review/page/main.ts", "src/review/page/style.css"],
    outdir: "dist/review",
    bundle: true,
    minify: true,
    format: "esm",
    metafile: true,
    logLevel: "warning",
  }),
]);
fs.writeFileSync("dist/sandbox/package.json", '{ "type": "commonjs" }\n');
// Bytecode serves only the Node that made it, and no other Node runs the sandbox.
if (IS_SUPPORTED_NODE) {
  execFileSync(process.execPath, ["dist/sandbox/precompile.cjs", "worker", ...PARSERS], { stdio: "inherit" });
}
fs.rmSync("dist/sandbox/precompile.cjs");
writeNotices(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)));

if (process.argv.includes("--types")) {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "scripts/tsconfig.types.json"], {
    stdio: "inherit",
  });
}
