import { minimatch } from "minimatch";

/** `path.matchesGlob`, by the matcher that Node itself uses. */
export function matchesGlob(path: string, pattern: string, windows: boolean): boolean {
  return minimatch(path, pattern, {
    platform: windows ? "win32" : "linux",
    windowsPathsNoEscape: true,
    nonegate: true,
    nocomment: true,
    optimizationLevel: 2,
  });
}
