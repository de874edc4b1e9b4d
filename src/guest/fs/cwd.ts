import { GUEST_ROOT } from "../../protocol/changes.ts";

/** What `process` sets and `node:fs` obeys. `cwd` is absolute and holds no link. */
export const current = { cwd: GUEST_ROOT, umask: 0o022 };
