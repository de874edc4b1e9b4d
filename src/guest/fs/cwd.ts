import { host } from "../kernel.ts";

const { cwd, umask } = host("run", "setting");

/** What `process` sets and `node:fs` obeys. `cwd` is absolute and holds no link. */
export const current = {
  cwd,
  umask,
  /** By descriptor, the path that was opened. */
  opened: new Map<number, string>(),
  /** Set while files are watched. Each file call then goes through it. */
  observe: undefined as ((name: string, args: unknown[], call: () => unknown) => unknown) | undefined,
};
