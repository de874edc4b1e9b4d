import { createRequire } from "node:module";
import path from "node:path";

const root = path.dirname(createRequire(import.meta.url).resolve("#package"));

/** A file that ships in this package, whether we run from source or from a bundle. */
export function packageFile(...segments: string[]): string {
  return path.join(root, ...segments);
}
