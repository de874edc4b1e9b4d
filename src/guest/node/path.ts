import { posix, win32 } from "path-unified";
import { load } from "../kernel.ts";
import { checkString } from "./shared/checks.ts";

function matchesGlob(windows: boolean): (path: unknown, pattern: unknown) => boolean {
  return (path, pattern) => {
    checkString(path, "path");
    checkString(pattern, "pattern");
    return load("fs/glob-match").matchesGlob(path, pattern, windows);
  };
}

Object.assign(win32, { posix, win32, matchesGlob: matchesGlob(true), _makeLong: win32.toNamespacedPath });

export default Object.assign(posix, {
  posix,
  win32,
  matchesGlob: matchesGlob(false),
  _makeLong: posix.toNamespacedPath,
});
