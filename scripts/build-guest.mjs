// Builds the code that runs inside the isolate, into dist/guest/.
//
// The kernel and each file directly in lib/, node/, programs/ and commands/ is a unit: one script, loaded on first use.
// `node:fs/promises` is the unit node/fs.promises.ts, also when an npm package asks for it. Files in deeper folders,
// and npm packages, are bundled into the unit that imports them, so state belongs in a unit.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { build } from "esbuild";
import { fitPackages } from "./fit-packages.mjs";

const SOURCE = path.resolve("src/guest");
const OUTPUT = path.resolve("dist/guest");

const unitOf = (builtin) => `node/${builtin.replace("node:", "").replaceAll("/", ".")}`;

function linkUnits(units) {
  return {
    name: "link-units",
    setup(build) {
      build.onResolve({ filter: /./ }, ({ path: specifier, resolveDir, kind }) => {
        if (kind === "entry-point") return undefined;
        if (isBuiltin(specifier)) return { path: unitOf(specifier), external: true };
        const unit = path.relative(SOURCE, path.resolve(resolveDir, specifier)).replace(/\.ts$/, "");
        if (!specifier.startsWith(".") || !units.includes(unit)) return undefined;
        if (unit.startsWith("node/")) return { errors: [{ text: `Import ${unit} by its node: name.` }] };
        return { path: unit, external: true };
      });
    },
  };
}

// esbuild defines a getter for each export, in every fresh context. Ours never change, so plain values serve.
const PLAIN_EXPORTS = /^__export\((\w+_exports), (\{[^}]*\})\);\nmodule\.exports = __toCommonJS\(\1\);\n/m;

// esbuild renames a class that mentions itself or shares a name, and a script would print the new name. Its own remedy,
// `keepNames`, redefines the name of every function in every fresh context.
const RENAMED_CLASS = /^var (?:(\w+?)[2-9]? = class _\1[2-9]?|(\w*[a-zL])[2-9] = class)(?: extends \S+)? \{$/gm;
const RENAMED_CONSTRUCTOR = /^ *function (([A-Z]\w*[a-z])[2-9])\(/gm;

function restoreNames(code) {
  return code
    .replace(RENAMED_CLASS, '$& static { Object.defineProperty(this, "name", { value: "$1$2" }); }')
    .replace(RENAMED_CONSTRUCTOR, 'Object.defineProperty($1, "name", { value: "$2" }); $&');
}

function wrap(name, code) {
  const [statement, , getters] = PLAIN_EXPORTS.exec(code) ?? [];
  const exports = getters?.replace(/\(\) => /g, "");
  const body = statement ? `${code.replace(statement, "")}module.exports = ${exports};\n` : code;
  if (name === "kernel") return `(function (bridge) {const module = {};\n${body}return boot(bridge);\n})`;
  return `(function (module, require) {${body}\n})`;
}

/** A module that a guest cannot have is a unit too, made from one table, so that it throws on use and not on import. */
function writeStandIns() {
  const groups = JSON.parse(fs.readFileSync(path.join(SOURCE, "lib/unavailable/modules.json"), "utf8"));
  for (const { instead, modules } of groups) {
    for (const [names, members] of Object.entries(modules)) {
      for (const name of names.split(" ")) {
        const code = `module.exports.default = require("lib/unavailable").standIn(...${JSON.stringify([name, members, instead])});`;
        fs.writeFileSync(path.join(OUTPUT, `${unitOf(name)}.js`), wrap(name, code));
      }
    }
  }
}

export async function buildGuest() {
  const inFolder = (folder) =>
    fs
      .readdirSync(path.join(SOURCE, folder))
      .flatMap((file) => (/(?<!\.d)\.ts$/.test(file) ? [`${folder}/${file.slice(0, -3)}`] : []));
  const units = ["kernel", ...["lib", "node", "programs", "commands"].flatMap(inFolder)];
  const result = await build({
    entryPoints: Object.fromEntries(units.map((unit) => [unit, path.join(SOURCE, `${unit}.ts`)])),
    outdir: OUTPUT,
    bundle: true,
    format: "cjs",
    platform: "browser",
    target: "node24",
    supported: { "dynamic-import": false },
    legalComments: "none",
    plugins: [fitPackages, linkUnits(units)],
    metafile: true,
    write: false,
    logLevel: "warning",
  });
  for (const { path: file, text } of result.outputFiles) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, wrap(path.relative(OUTPUT, file).slice(0, -3), restoreNames(text)));
  }
  writeStandIns();
  return result;
}
