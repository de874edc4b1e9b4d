import picomatch from "picomatch/posix.js";

/** `path.matchesGlob`, with the options that bring picomatch closest to the matcher in Node. */
export function matchesGlob(path: string, pattern: string, windows: boolean): boolean {
  if (pattern === "") return path === "";
  const options = { nonegate: true, posix: true, strictSlashes: pattern.endsWith("**") };
  return picomatch(pattern.replaceAll("\\", "/"), options)(windows ? path.replaceAll("\\", "/") : path);
}
