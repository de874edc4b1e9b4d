import path from "node:path";
import { withServers } from "../gate/servers.ts";
import type { Gate } from "../gate/types.ts";
import { refuseExposing } from "../host/mounts.ts";
import { inWorkspace } from "../host/paths.ts";
import { openServers } from "../host/servers/index.ts";
import type { Folders } from "../protocol/job.ts";
import type { CoreSetting } from "../run/core.ts";
import { DISK_FILES } from "../workspace/host-files.ts";
import { placesOf } from "./policy.ts";
import type { RuntimeOptions } from "./types.ts";

/** A runtime's gate and host functions with its servers' tools, and a way to end the servers that it started. */
export async function addServers(
  servers: NonNullable<RuntimeOptions["servers"]>,
  { gate, functions }: Pick<CoreSetting, "functions"> & { gate: Gate },
  { root, state, folders }: { root: string; state: string; folders: Folders },
): Promise<Pick<CoreSetting, "gate" | "functions"> & { close(): Promise<void> }> {
  const file = typeof servers === "string" ? path.resolve(servers) : undefined;
  if (file) refuseExposing(folders, DISK_FILES.realPath(file), "the servers file");
  // npx, python -m and their like look for code in the working folder first, and a workspace may be a stranger's.
  const startsApart = file && inWorkspace(root, process.cwd()) && placesOf(file, root).length === 0;
  const open = await openServers(file ?? servers, functions, startsApart ? `${state}-servers` : undefined);
  return {
    gate: withServers(gate, open.actions, file ? placesOf(file, root) : []),
    functions: { ...functions, ...open.functions },
    close: open.close,
  };
}
