import { namedFile } from "../../../host/paths.ts";
import { resolveModel } from "../../../model/index.ts";
import { misuse } from "../../../protocol/errors.ts";
import type { Core } from "../../../run/core.ts";
import { AgentLoop } from "./loop.ts";
import type { Loop, LoopOptions } from "./types.ts";

export { emit, steer } from "./orders.ts";

export async function openLoop(core: Core, folder: string, options: LoopOptions): Promise<Loop> {
  // A mistake in this is the host's, and must not be taken for every agent's failure.
  if (options.model !== undefined) resolveModel(options.model);
  const committer = core.gate.checkCommitter(options.committer ?? "host");
  if (committer.verdict !== "allow") misuse(committer.reason);

  const loop = new AgentLoop(core, namedFile(core.workspace, folder), options);
  await loop.rescan(options.signal);
  return loop;
}
