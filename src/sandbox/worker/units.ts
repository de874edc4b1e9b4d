import fs from "node:fs";
import type isolatedVm from "isolated-vm";
import { packageFile } from "../../protocol/package.ts";

/** Our guest code, as built into dist/guest/. */

type CachedData = isolatedVm.ExternalCopy<ArrayBuffer>;

const UNIT_NAME = /^(kernel|(lib|node|programs)\/[\w-][\w.-]*)$/;
const units = new Map<string, { source: string; cachedData?: CachedData }>();

function fileOf(name: string): string {
  return packageFile("dist/guest", `${name}.js`);
}

export function hasUnit(name: string): boolean {
  return units.has(name) || (UNIT_NAME.test(name) && fs.existsSync(fileOf(name)));
}

/** The code cache is made from our source before it runs, so sharing it passes nothing between actors. */
export function compileUnit(isolate: isolatedVm.Isolate, name: string): isolatedVm.Script {
  const filename = `safeworld:${name}`;
  const known = units.get(name);
  if (!known) {
    if (!hasUnit(name)) throw new Error(`There is no module '${name}' in the sandbox.`);
    const source = fs.readFileSync(fileOf(name), "utf8");
    units.set(name, { source });
    return isolate.compileScriptSync(source, { filename });
  }
  const { source, cachedData } = known;
  if (cachedData) return isolate.compileScriptSync(source, { filename, cachedData });
  const script = isolate.compileScriptSync(source, { filename, produceCachedData: true });
  known.cachedData = (script as { cachedData?: CachedData }).cachedData;
  return script;
}
