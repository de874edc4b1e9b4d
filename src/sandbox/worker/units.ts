import fs from "node:fs";
import type isolatedVm from "isolated-vm";
import { packageFile } from "../../util/package.ts";

/** Our guest code, as built into dist/guest/. */

type CachedData = isolatedVm.ExternalCopy<ArrayBuffer>;

interface Unit {
  source: string;
  cachedData?: CachedData;
  /** How many isolates have compiled it. */
  compiled: number;
}

const UNIT_NAME = /^\w+(\/\w[\w.-]*)*$/;
const units = new Map<string, Unit>();

function unitNamed(name: string): Unit {
  let unit = units.get(name);
  if (!unit) {
    const file = packageFile("dist/guest", `${name}.js`);
    if (!UNIT_NAME.test(name) || !fs.existsSync(file)) throw new Error(`There is no module '${name}' in the sandbox.`);
    unit = { source: fs.readFileSync(file, "utf8"), compiled: 0 };
    units.set(name, unit);
  }
  return unit;
}

export function isCached(name: string): boolean {
  return units.get(name)?.cachedData !== undefined;
}

export function compileUnit(isolate: isolatedVm.Isolate, name: string): isolatedVm.Script {
  const unit = unitNamed(name);
  unit.compiled++;
  return isolate.compileScriptSync(unit.source, { filename: `safeworld:${name}`, cachedData: unit.cachedData });
}

/**
 * Compiled again where it has run, a unit comes from V8's own cache with every function that was called, and so does
 * the data made from it. That is bytecode of our own source, and holds nothing of the guest's.
 */
export function cacheUnit(isolate: isolatedVm.Isolate, name: string): void {
  const unit = unitNamed(name);
  if (unit.cachedData || unit.compiled < 2) return;
  const script = isolate.compileScriptSync(unit.source, { filename: `safeworld:${name}`, produceCachedData: true });
  unit.cachedData = (script as isolatedVm.CachedDataResult).cachedData;
  script.release();
}
