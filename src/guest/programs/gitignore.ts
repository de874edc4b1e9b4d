import type { Ignore } from "ignore";

/** One `.gitignore`, and the folder that it speaks for, with its last slash. */
export interface IgnoreFile {
  base: string;
  patterns: Ignore;
}

/** `rules` has the nearest file first, and the nearest that speaks decides. */
export function isIgnored(rules: IgnoreFile[], path: string): boolean {
  for (const { base, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(base.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}
