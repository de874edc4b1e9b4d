import type ivm from "isolated-vm";
import type { Job } from "../../protocol/job.ts";
import type { Files } from "../fs/index.ts";

/** What a service knows of the process that it serves, and of its run. */
export interface RunScope {
  readonly job: Job;
  /** Outlives the run if that ends cleanly, and then serves only the same actor: a cache may be keyed on it. */
  readonly isolate: ivm.Isolate;
  /** This process's own. */
  readonly context: ivm.Context;
  /** The run's view of the workbench, opened on first use. */
  readonly files: Files;
  /** While this is set, what the process makes will serve other runtimes, so no package of the workspace may join in. */
  servesOthers?: boolean;
  /** Runs a script in the context. Returned from a call, the result arrives in the guest as the script's own value. */
  evaluate(script: ivm.Script): unknown;
  /** Ends the run with `QUOTA_EXCEEDED`. The guest cannot catch it. */
  exceed(limit: keyof Job["limits"], what: string): never;
  /** Runs `release` when the process ends, unless its isolate was disposed of. */
  onEnd(release: () => void): void;
}
