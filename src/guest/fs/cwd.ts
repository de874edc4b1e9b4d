import { host } from "../kernel.ts";

/** What `fs.watch` must hear of. */
interface Watching {
  /** Each file call goes through it. */
  observe(name: string, args: unknown[], call: () => unknown): unknown;
  beforeSpawn(): void;
  afterExit(): void;
}

const { cwd, umask, ppid } = host("run", "setting");

/** What `process` sets and `node:fs` obeys. `cwd` is absolute and holds no link. */
export const current = {
  cwd,
  umask,
  /** By descriptor, the path that was opened. */
  opened: new Map<number, string>(),
  /** It has no parent, and has started no child. */
  isOnlyProcess: ppid === 0,
  /** Set while files are watched. */
  watching: undefined as Watching | undefined,
};
