import { minimatch } from "minimatch";
import { SYNTAX } from "./glob-syntax.ts";

/** `path.matchesGlob`, by the matcher that Node itself uses. */
export function matchesGlob(path: string, pattern: string, windows: boolean): boolean {
  return minimatch(path, pattern, { ...SYNTAX, platform: windows ? "win32" : "linux" });
}
