import path from "node:path";

// Found by name alone: the sandbox process may not search the folders above it.
const segments = import.meta.dirname.split(path.sep);
const root = segments.slice(0, Math.max(segments.lastIndexOf("dist"), segments.lastIndexOf("src"))).join(path.sep);

/** A file that ships in this package, whether we run from source or from a bundle. */
export function packageFile(...names: string[]): string {
  return path.join(root, ...names);
}
