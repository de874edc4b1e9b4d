import { load } from "../../kernel.ts";
import { checkString } from "../shared/checks.ts";

export function globMatcher(windows: boolean): (path: unknown, pattern: unknown) => boolean {
  return (path, pattern) => {
    checkString(path, "path");
    checkString(pattern, "pattern");
    return load("fs/glob-match").matchesGlob(path, pattern, windows);
  };
}
