import type { Contents } from "../ledger/draft.ts";
import type { PlanDecision, PlanStore } from "../ledger/plans.ts";
import { lookKey } from "../protocol/looks.ts";
import { withoutCommitted } from "./committed.ts";
import { type Bytes, withoutDiscarded, withoutHunks } from "./merge/take-back.ts";
import { withoutRejected } from "./reject.ts";

interface Stores extends Bytes {
  plans: PlanStore;
  isStored(digest: string): boolean;
}

/**
 * What is `pending` after a decision on one of the workbench's plans, if anything is. `isCurrent` says that the plan
 * holds all that the workbench does.
 */
export function afterDecision(
  pending: Contents,
  decision: PlanDecision,
  isCurrent: boolean,
  stores: Stores,
): Contents | undefined {
  const contentsOf = (id: string | null): Contents | undefined => {
    const record = id === null ? undefined : stores.plans.get(id);
    return record && stores.plans.contents(record);
  };
  const { status, rejected } = decision;
  if (isCurrent && (status === "committed" || status === "discarded")) return undefined;
  const [plan, successor] = [contentsOf(decision.plan), contentsOf(decision.successor)];
  // Newer work takes in a person's edits by a merge of its own.
  if (status === "rebased") return isCurrent && plan && successor ? withLaterInputs(successor, plan, pending) : pending;
  if (status === "committed") return plan ? unlessEmpty(withoutCommitted(pending, plan, stores.isStored)) : pending;
  // The ledger forgets a discarded plan along with its bytes, so nothing that was built on it can stand.
  if (status === "discarded") return plan && unlessEmpty(withoutDiscarded(pending, plan, stores));
  const rest = withoutRejected(pending, new Set(JSON.parse(rejected ?? "[]")));
  return plan && successor ? withoutHunks(rest, plan, successor, stores) : rest;
}

/** Looking makes no new plan, so the workbench may have seen more than the `plan` that was rebased. */
function withLaterInputs(successor: Contents, plan: Contents, { reads, looks }: Contents): Contents {
  const [read, looked] = [new Set(plan.reads.map(([path]) => path)), new Set(plan.looks.map(lookKey))];
  return {
    ...successor,
    reads: [...reads.filter(([path]) => !read.has(path)), ...successor.reads],
    looks: [...looks.filter((look) => !looked.has(lookKey(look))), ...successor.looks],
  };
}

/** The same when that plan is gone. It drops the reads of pending files, which may predate a commit or a merge. */
export function withLaterReads(waiting: Contents, { changes, reads }: Contents): Contents {
  const changed = new Set(changes.map(({ path }) => path));
  return { ...waiting, reads: [...reads.filter(([path]) => !changed.has(path)), ...waiting.reads] };
}

function unlessEmpty(contents: Contents): Contents | undefined {
  return contents.changes.length + contents.effects.length > 0 ? contents : undefined;
}
