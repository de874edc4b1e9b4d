import { NO_RULE } from "./governance.ts";
import type { Table } from "./rules.ts";
import type { Decision } from "./types.ts";

/** The actor `boss > kid` is `kid` at work for `boss`. */
export const DELEGATION = " > ";

export type Decider = Pick<Table, "decide" | "bestAnswer">;

/** The parent's grant, less what rules take from the child. The child needs no grant of its own. */
export function delegated(parent: Decider, child: Decider): Decider {
  return {
    decide: (resource) => stricter(parent.decide(resource), child.decide(resource)),
    bestAnswer: () => stricter(parent.bestAnswer(), child.bestAnswer()),
  };
}

function stricter(granted: Decision, own: Decision): Decision {
  return granted.verdict === "deny" || own.verdict === "allow" || own.rule === NO_RULE ? granted : own;
}
