import type { Gate } from "../gate/types.ts";
import type { Ledger } from "../ledger/index.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Workspace } from "../workspace/types.ts";
import type { Approver } from "./prompts.ts";
import type { HostFunctions } from "./registry.ts";

/** The part of pino that we use. */
export type Logger = Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;

/** What every part of a runtime shares. */
export interface Environment {
  readonly workspace: Workspace;
  /** This workspace's own state folder. */
  readonly state: string;
  readonly gate: Gate;
  readonly ledger: Ledger;
  readonly logger: Logger;
  /** The limits that the host set. */
  readonly chosenLimits: Partial<Limits>;
  /** The same, with the defaults. */
  readonly limits: Limits;
  readonly functions: HostFunctions;
  readonly approver: Approver;
}
