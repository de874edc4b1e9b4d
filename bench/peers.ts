import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import manifest from "./package.json" with { type: "json" };

function here(file: string): string {
  return path.join(import.meta.dirname, file);
}

/**
 * The peers are installed when a benchmark first needs them, and again if their list changes.
 * The sandboxes take over a gigabyte, so they are optional packages, which the gate's benchmark does without.
 */
export function installPeers(which: "gates" | "all" = "gates"): void {
  const changedAt = (file: string): number => fs.statSync(here(file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isCurrent = changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json");
  if (isCurrent && (which === "gates" || fs.existsSync(here("node_modules/run")))) return;
  const args = ["ci", "--ignore-scripts", which === "all" ? "--include=optional" : "--omit=optional"];
  execFileSync("npm", args, { cwd: import.meta.dirname, stdio: ["ignore", 2, 2] });
}

export function peerVersions(): Record<string, string> {
  const versionOf = (file: string): string =>
    fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")).version : "(not installed)";
  const names = Object.keys({ ...manifest.optionalDependencies, ...manifest.dependencies });
  return Object.fromEntries(names.map((name) => [name, versionOf(here(`node_modules/${name}/package.json`))]));
}
