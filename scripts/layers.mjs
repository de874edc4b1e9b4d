// Part of `npm run lint`: imports point down one table of layers, and no files import each other in a circle.
import fs from "node:fs";
import path from "node:path";

/** From the top down. A file may import from its own part, and from the rows below it. */
const LAYERS = [
  ["cli"],
  ["mcp", "review", "ai.ts"],
  ["index.ts"],
  ["api"],
  ["formats"],
  ["tools", "model"],
  ["run"],
  ["plans"],
  ["host"],
  ["workbench"],
  ["commit"],
  ["ledger"],
  ["workspace"],
  ["queue"],
  ["sandbox"],
  ["gate", "guest"],
  ["protocol"],
  ["util"],
];

/** The ways in stand on the public API, and may import nothing else that is below them. */
const WAYS_IN = ["cli", "mcp", "review", "ai.ts"];
const OPEN_TO_WAYS_IN = [...WAYS_IN, "index.ts", "api", "protocol", "util"];
/** Only the sandbox process loads these. */
const SANDBOX_PACKAGES = ["isolated-vm", "piscina"];

const IMPORT = /^(?:import|export|\}) [^"'`=;]*?"([^"\n]+)";$|\bimport\("([^"\n]+)"\)/gm;

const partOf = (file) => file.split("/")[0];
const rowOf = (part) => LAYERS.findIndex((row) => row.includes(part));

function mayImport(from, to) {
  if (from === to) return true;
  if (to === "guest" || (WAYS_IN.includes(from) && !OPEN_TO_WAYS_IN.includes(to))) return false;
  return rowOf(to) > rowOf(from);
}

/** What each file imports, for its types or on first use too. */
function importsIn(source) {
  const files = fs.readdirSync(source, { recursive: true }).filter((file) => file.endsWith(".ts"));
  return new Map(
    files.sort().map((file) => {
      const found = fs.readFileSync(path.join(source, file), "utf8").matchAll(IMPORT);
      const names = Array.from(found, ([, eager, lazy]) => eager ?? lazy);
      return [file, names.map((name) => (name.startsWith(".") ? path.join(path.dirname(file), name) : name))];
    }),
  );
}

function* layerFaults(imports) {
  for (const [file, names] of imports) {
    const part = partOf(file);
    if (rowOf(part) < 0) yield `${file}: ${part} is not in the table of layers.`;
    for (const name of names) {
      const isAllowed = imports.has(name)
        ? mayImport(part, partOf(name))
        : part === "sandbox" || !SANDBOX_PACKAGES.includes(name);
      if (!isAllowed) yield `${file} may not import ${name}.`;
    }
  }
}

function* circles(imports, files = imports.keys(), trail = [], done = new Set()) {
  for (const file of files) {
    if (trail.includes(file)) yield `A circle: ${[...trail.slice(trail.indexOf(file)), file].join(" -> ")}`;
    else if (!done.has(file)) {
      yield* circles(imports, imports.get(file) ?? [], [...trail, file], done);
      done.add(file);
    }
  }
}

const imports = importsIn(process.argv[2] ?? path.join(import.meta.dirname, "../src"));
for (const fault of new Set([...layerFaults(imports), ...circles(imports)])) {
  console.error(fault);
  process.exitCode = 1;
}
