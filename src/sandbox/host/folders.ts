import fs from "node:fs";

/** Tells a folder from another that later takes its path. Undefined if there is none. */
export function identityOf(folder: string): string | undefined {
  const stats = fs.statSync(folder, { throwIfNoEntry: false });
  return stats?.isDirectory() ? `${stats.dev}:${stats.ino}:${stats.birthtimeMs}` : undefined;
}
