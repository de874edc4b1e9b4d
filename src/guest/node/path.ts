import posix from "path-unified/posix";
import { load } from "../kernel.ts";
import { globMatcher } from "./path/matches-glob.ts";
import { withLazy } from "./shared/lazy.ts";

Object.assign(posix, { posix, matchesGlob: globMatcher(false), _makeLong: posix.toNamespacedPath });

export default withLazy(posix, { win32: () => load("node/path.win32") });
