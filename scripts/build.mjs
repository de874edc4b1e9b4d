// Builds dist/. Plain JavaScript, because npm runs it under whatever Node installs the package.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { buildGuest } from "./build-guest.mjs";
import { buildWasm } from "./build-wasm.mjs";
import { requireBuiltins } from "./builtins.mjs";
import { writeNotices } from "./notices.mjs";

process.chdir(path.join(import.meta.dirname, ".."));
const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));

// Any other package that src/ imports is bundled. So is zod, which is a dependency for the sake of our public types:
// every command loads it, and one file loads several times faster than its many.
const EXTERNAL = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
  (name) => name !== "zod",
);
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
    {
      index: "src/index.ts",
      ai: "src/ai.ts",
      cli: "src/cli/main.ts",
      difference: "src/plans/diff/difference-worker.ts",
    },
    { plugins: [requireBuiltins] },
  ),
  // CommonJS, so that neither the process nor its workers wait for Node's ES module loader.
  buildNode(
    { process: "src/sandbox/process/main.ts", worker: "src/sandbox/worker/main.ts" },
    {
      outdir: "dist/sandbox",
      outExtension: { ".js": ".cjs" },
      format: "cjs",
      splitting: false,
      banner: { js: '"use strict";' },
      define: { "import.meta.dirname": "__dirname", "import.meta.url": "__filename" },
    },
  ),
  // An old Node must be able to parse this one, to say what it needs.
  buildNode({ bin: "src/cli/bin.ts" }, { bundle: false, splitting: false, external: [], banner: {}, target: "node14" }),
  build({
    entryPoints: Object.fromEntries(PARSERS.map((name) => [name, name])),
    outdir: "dist/sandbox/parsers",
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    minify: true,
    metafile: true,
    logLevel: "warning",
  }),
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
writeNotices(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)));

if (process.argv.includes("--types")) {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "scripts/tsconfig.types.json"], {
    stdio: "inherit",
  });
}
