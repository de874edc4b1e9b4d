import { shedsPolicy } from "../gate/derived.ts";
import type { Environment } from "../host/environment.ts";
import { misuse } from "../protocol/errors.ts";
import { Workbench } from "../workbench/workbench.ts";
import { findPlan, refuseIfClosed } from "./plan.ts";

/** A workbench that holds what an open plan does. */
export function resume(environment: Environment, id: string, title: string | undefined): Workbench {
  const { ledger, gate } = environment;
  return ledger.transaction(() => {
    const record = findPlan(ledger, id);
    refuseIfClosed(environment, { record });
    if (shedsPolicy(ledger.plans.policy(record.policy), gate)) {
      misuse(`The plan ${record.id} was made under a policy, and there is none here. Give one to resume it.`);
    }
    ledger.plans.markShown(record.id);
    // The work that came after an earlier plan stays waiting, so going on from that one is a branch.
    const branches = record.status === "superseded";
    const workbench = Workbench.resume(environment, record.id, { title, branches }) as Workbench;
    workbench.makeLasting();
    return workbench;
  });
}
