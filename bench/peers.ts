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
export function installPeers(which: "gates" | "all"): void {
  // Compared by content, because git gives a file a new time whenever it checks it out.
  const lockfile = fs.readFileSync(here("package-lock.json"), "utf8");
  const receipt = (kind: string): string => here(`node_modules/.installed-${kind}`);
  if ([which, "all"].map(receipt).some((file) => fs.existsSync(file) && fs.readFileSync(file, "utf8") === lockfile))
    return;
  const args = ["ci", "--ignore-scripts", which === "all" ? "--include=optional" : "--omit=optional"];
  execFileSync("npm", args, { cwd: import.meta.dirname, stdio: ["ignore", 2, 2] });
  fs.writeFileSync(receipt(which), lockfile);
}

export function peerVersions(): Record<string, string> {
  const versionOf = (file: string): string =>
    fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")).version : "(not installed)";
  const names = Object.keys({ ...manifest.optionalDependencies, ...manifest.dependencies });
  return Object.fromEntries(names.map((name) => [name, versionOf(here(`node_modules/${name}/package.json`))]));
}
