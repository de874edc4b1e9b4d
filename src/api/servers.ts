import path from "node:path";
import { withServers } from "../gate/servers.ts";
import type { Gate } from "../gate/types.ts";
import { openServers } from "../host/servers/index.ts";
import type { CoreSetting } from "../run/core.ts";
import { placesOf } from "./policy.ts";
import type { RuntimeOptions } from "./types.ts";

/** A runtime's gate and host functions with its servers' tools, and a way to end the servers that it started. */
export async function addServers(
  servers: NonNullable<RuntimeOptions["servers"]>,
  { gate, functions }: Pick<CoreSetting, "functions"> & { gate: Gate },
  root: string,
): Promise<Pick<CoreSetting, "gate" | "functions"> & { close(): Promise<void> }> {
  const file = typeof servers === "string" ? path.resolve(servers) : undefined;
  const open = await openServers(file ?? servers, functions);
  return {
    gate: withServers(gate, open.actions, file ? placesOf(file, root) : []),
    functions: { ...functions, ...open.functions },
    close: open.close,
  };
}
