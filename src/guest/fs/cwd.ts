import { host } from "../kernel.ts";

const { cwd, umask } = host("run", "setting");

/** What `process` sets and `node:fs` obeys. `cwd` is absolute and holds no link. */
export const current = { cwd, umask };
