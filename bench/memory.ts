// The resident memory of this process and all that descend from it, as Linux reports it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";

function procFolders(): string[] {
  if (process.platform !== "linux") throw new Error("Memory is measured only on Linux.");
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const processes = lines.map((line) => line.trim().split(/\s+/).map(Number) as [number, number]);
  const family = (root: number): number[] => [
    root,
    ...processes.flatMap(([pid, parent]) => (parent === root ? family(pid) : [])),
  ];
  // `ps` lists itself, and is gone by now.
  return family(process.pid)
    .map((pid) => `/proc/${pid}`)
    .filter((folder) => fs.existsSync(folder));
}

/** The sum of each process's peak. */
export function peakMb(): number {
  const peakKb = (folder: string): number =>
    Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`${folder}/status`, "utf8"))?.[1] ?? 0);
  return procFolders().reduce((sum, folder) => sum + peakKb(folder), 0) / 1024;
}

/** How far `work` takes memory above where it stood. */
export async function addedMb(work: () => Promise<unknown>): Promise<number> {
  const resetPeak = "5";
  for (const folder of procFolders()) fs.writeFileSync(`${folder}/clear_refs`, resetPeak);
  const before = peakMb();
  await work();
  return peakMb() - before;
}
