// Builds the code that runs inside the isolate, into dist/guest/: a script for the kernel, and one for each unit that
// src/guest/units.ts describes. `node:fs/promises` is the unit node/fs.promises.ts, also when an npm package asks for it.
import fs from "node:fs";
import { builtinModules, isBuiltin } from "node:module";
import path from "node:path";
import { build } from "esbuild";
import { rewriteUnit } from "./rewrite-unit.mjs";
import { patchStreams } from "./stream-patches.mjs";

const SOURCE = path.resolve("src/guest");
const OUTPUT = path.resolve("dist/guest");
const LOADERS = { ".py": "text" };

// The shell awaits every promise that it makes, so they need no tracking, which would add a third to its time.
const SHELL_UNIT = /^programs\/(commands\/|bash$|system$)/;
const NATIVE_PROMISE = 'const { Promise } = require("kernel").natives;';

/** What a package asks for in a browser, and the guest's own unit for each. */
const OWN_UNITS = {
  "process/": "node/process",
  "string_decoder/": "node/string_decoder",
  "abort-controller": "web/abort",
};
/** By package, its files that one of ours stands in for. */
const OWN_FILES = {
  "path-unified": { "./isWindows.js": "node/path/platform", "./validators.js": "node/path/platform" },
};

const fileOf = (name) => path.join(SOURCE, `${name}.ts`);
const unitOf = (builtin) => `node/${builtin.replace("node:", "").replaceAll("/", ".")}`;
const BUILTINS = builtinModules.map(unitOf).filter((unit) => fs.existsSync(fileOf(unit)));

function linkUnits(units) {
  return {
    name: "link-units",
    setup(build) {
      build.onResolve({ filter: /./ }, ({ path: specifier, resolveDir }) => {
        const ownFile = OWN_FILES[resolveDir.split(`node_modules${path.sep}`).at(-1).split(path.sep)[0]]?.[specifier];
        if (ownFile) return { path: fileOf(ownFile) };
        if (Object.hasOwn(OWN_UNITS, specifier)) return { path: OWN_UNITS[specifier], external: true };
        if (isBuiltin(specifier)) return { path: unitOf(specifier), external: true };
        const unit = path.relative(SOURCE, path.resolve(resolveDir, specifier)).replace(/\.ts$/, "");
        if (!specifier.startsWith(".") || !units.includes(unit)) return undefined;
        if (BUILTINS.includes(unit)) return { errors: [{ text: `Import ${unit} by its node: name.` }] };
        return { path: unit, external: true };
      });
    },
  };
}

/** Each unit's exported names. */
async function findExports(units, options) {
  const { metafile } = await build({
    entryPoints: Object.fromEntries(units.map((unit) => [unit, fileOf(unit)])),
    outdir: ".",
    bundle: true,
    format: "esm",
    packages: "external",
    loader: LOADERS,
    platform: "node",
    metafile: true,
    write: false,
    logLevel: "silent",
    ...options,
  });
  return (unit) => metafile.outputs[`${unit}.js`].exports;
}

/** For an ES module, esbuild defines a getter for each export, in every fresh context. Ours never change. */
function plainExports(exportsOf) {
  return {
    name: "plain-exports",
    setup(build) {
      build.onResolve({ filter: /^unit:/ }, ({ path: entry }) => ({ path: entry.slice(5), namespace: "unit" }));
      build.onLoad({ filter: /./, namespace: "unit" }, ({ path: unit }) => {
        const members = exportsOf(unit).map((name) => `${name}: all.${name}`);
        const exported = BUILTINS.includes(unit) ? "all.default" : `{ ${members} }`;
        const contents = `import * as all from ${JSON.stringify(fileOf(unit))}; thisUnit.exports = ${exported};`;
        return { contents, resolveDir: SOURCE };
      });
    },
  };
}

function writeUnit(name, code) {
  const file = path.join(OUTPUT, `${name}.js`);
  const script =
    name === "kernel"
      ? `(function (bridge) {"use strict"; const thisUnit = {};\n${code}return thisUnit.exports.boot(bridge);\n})`
      : `(function (thisUnit, require) {"use strict";${SHELL_UNIT.test(name) ? NATIVE_PROMISE : ""}\n${code}\n})`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, name === "kernel" || SHELL_UNIT.test(name) ? script : rewriteUnit(script));
}

/** A module that a guest cannot have is a unit too, made from one table, so that it throws on use and not on import. */
function writeStandIns() {
  const groups = JSON.parse(fs.readFileSync(path.join(SOURCE, "node/unavailable/modules.json"), "utf8"));
  for (const { instead, modules } of groups) {
    for (const [names, members] of Object.entries(modules)) {
      for (const name of names.split(" ")) {
        const code = `thisUnit.exports = require("node/unavailable/stand-in").standIn(...${JSON.stringify([name, members, instead])});`;
        writeUnit(unitOf(name), code);
      }
    }
  }
}

export async function buildGuest() {
  const listed = (await findExports(["units"], { bundle: false, packages: undefined }))("units");
  const units = ["kernel", ...listed, ...BUILTINS];
  const result = await build({
    entryPoints: Object.fromEntries(units.map((unit) => [unit, `unit:${unit}`])),
    outdir: OUTPUT,
    bundle: true,
    format: "cjs",
    platform: "browser",
    target: "node24",
    supported: { "dynamic-import": false },
    // A script may define `window`, which would make a package believe that it is in a browser.
    define: { window: "undefined" },
    loader: LOADERS,
    legalComments: "none",
    plugins: [plainExports(await findExports(units)), linkUnits(units), patchStreams],
    metafile: true,
    write: false,
    logLevel: "warning",
  });
  for (const { path: file, text } of result.outputFiles) writeUnit(path.relative(OUTPUT, file).slice(0, -3), text);
  writeStandIns();
  return result;
}
