import type { Core } from "../../core/index.ts";
import type { Loop, LoopOptions, Order } from "./types.ts";

export type { Fact, Memory } from "../../protocol/agent-memory.ts";
export type { TickResult, TraceEntry } from "../pia/types.ts";
export type { AgentStatus, FolderFinding, Loop, LoopOptions, LoopTick, Order, Rescan, Until } from "./types.ts";

export interface LoopApi {
  /** Loads a folder of `.pia` agents. A relative path starts at the workspace. Nothing ticks until the loop is run. */
  loop(folder: string, options?: LoopOptions): Promise<Loop>;
  /** Pauses, resumes or retires an agent in whichever process runs it, now or later. Gives its actor. */
  steer(name: string, order: Order): Promise<string>;
  /** Sends an event to the agents on a channel, in whichever process runs them. */
  emit(channel: string): Promise<void>;
}

export function loopApi(core: Core): LoopApi {
  const loaded = (): Promise<typeof import("./index.ts")> => import("./index.ts");
  return {
    loop: async (folder, options = {}) => (await loaded()).openLoop(core, folder, options),
    steer: async (name, order) => (await loaded()).steer(core, name, order),
    emit: async (channel) => (await loaded()).emit(core.agents, channel),
  };
}
