import type { Job } from "../../protocol/job.ts";
import type { Limits } from "../../protocol/limits.ts";
import type { KeptDescriptors } from "./kept-descriptors.ts";
import type { Replica } from "./replica.ts";
import type { FileSource } from "./source.ts";

export type FileAction = "fs.read" | "fs.list" | "fs.write" | "fs.mkdir";

/** What a run gives its view of the files. Paths are relative to the workspace, which is itself `.`. */
export interface FilesSetting {
  source: FileSource;
  /** The changes pending on a workbench that outlives the run. Other runs share it: never write to it. */
  replica: Replica | undefined;
  mounts: Job["mounts"];
  folders?: Job["folders"];
  descriptors?: KeptDescriptors;
  limits: Limits;
  /**
   * Asks the gate, and gives the reason if it refuses. The refusal is recorded, which marks the plan. Like `exceed`,
   * it may end the run by throwing: let that pass.
   */
  refusal(action: FileAction, path: string): string | undefined;
  /** Asks the gate and records nothing, for a look that the guest did not ask for. */
  allows(action: FileAction, path: string): boolean;
  /** Whether it is the guard on secrets that keeps a path from being read. */
  isSecret(path: string): boolean;
  /** Ends the run with `QUOTA_EXCEEDED`. */
  exceed(limit: keyof Limits, what: string): never;
}
