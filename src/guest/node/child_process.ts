import { load } from "../kernel.ts";
import { execFileSync, execSync, spawnSync } from "./child_process/sync.ts";
import { withLazy } from "./shared/lazy.ts";

/** The synchronous forms need no stream, so they load none. */
const streaming = (): Units["node/child_process/streaming"] => load("node/child_process/streaming");

export default withLazy(
  { execFileSync, execSync, spawnSync },
  {
    ChildProcess: () => streaming().ChildProcess,
    exec: () => streaming().exec,
    execFile: () => streaming().execFile,
    fork: () => streaming().fork,
    spawn: () => streaming().spawn,
    _forkChild: () => load("node/child_process/channel").connectToParent,
  },
);
