import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/** The peers are large, so they are installed when a benchmark first needs them, and again if their list changes. */
export function installPeers(): void {
  const changedAt = (file: string): number =>
    fs.statSync(path.join(import.meta.dirname, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  execFileSync("npm", ["ci"], { cwd: import.meta.dirname, stdio: ["ignore", 2, 2] });
}
